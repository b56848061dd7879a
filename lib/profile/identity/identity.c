/* Collects the copies of functions from profiles, and hands those of each name to the steps. */
#include "lib/profile/identity/namesakes.h"

typedef VECTOR(struct function_copy) copy_list;

static struct function_copy copy_at(const struct profile *profile, uint32_t frame, uint32_t level)
{
	static const struct event_module no_module = {.path = ""};
	uint32_t id = profile->frame_labels.items[profile->frame_names.items[frame].first + level];
	const struct profile_label *label = &profile->labels.items[id];
	return (struct function_copy){
		.name = label->function,
		.profile = profile,
		.module = label->module ? recording_module(profile->recording, label->module)
					: &no_module,
		.compared.name = recording_module_name(profile->recording, label->module),
		.label = id,
		.frame = frame,
		.level = level,
		.facts = {.raw = label->raw,
			  .parameters = "",
			  .definition.file = "",
			  .start = label->start},
	};
}

/*
 * Adds a copy for each label. An inlined label has no address, so it may stand for several static
 * functions. With `every_call`, such a label gets a copy for each frame that has it.
 */
static int collect_copies(const struct profile *profile, bool every_call, copy_list *copies)
{
	AUTO_FREE bool *done = calloc(profile->labels.count + 1, sizeof(*done));
	if (!done)
		return -ENOMEM;
	for (uint32_t frame = 1; frame < profile->frame_names.count; frame++) {
		struct profile_frame_names names = profile->frame_names.items[frame];
		for (uint32_t level = 0; level < names.count; level++) {
			uint32_t id = profile->frame_labels.items[names.first + level];
			const struct profile_label *label = &profile->labels.items[id];
			if (done[id])
				continue;
			done[id] =
				!(every_call && label->inlined && copies_may_be_static(label->raw));
			TRY(vector_append(copies, copy_at(profile, frame, level)));
		}
	}
	return 0;
}

/* If one build has several static functions, only their files say which of them another has. */
static int define_static_rivals(built_function_list *functions)
{
	size_t builds = 0;
	vector_for_each(function, functions)
		builds += function->index == function->build;
	if (builds == 1 || builds == functions->count)
		return 0;
	vector_for_each(function, functions)
		if (!*function->facts.parameters || function->facts.may_be_static)
			TRY(copies_find_definition(function->copy, &function->facts));
	return 0;
}

static int identify_namesakes(struct function_copy *copies, size_t count, identity_list *identities)
{
	/* A copy in no known module could belong to any of the functions. */
	for (size_t i = 0; i < count; i++)
		if (copies[i].module->kind == MODULE_UNKNOWN || !*namesake_program(&copies[i]))
			return 0;
	AUTO_VECTOR built_function_list functions = {0};
	TRY(copies_group(copies, count, &functions));
	TRY(define_static_rivals(&functions));
	uint32_t pairings = builds_pair(&functions);
	if (pairings == 1)
		return 0;
	size_t first = identities->count;
	TRY(details_make_identities(&functions, pairings, identities));
	AUTO_VECTOR id_list pairing_of = {0};
	TRY(vector_resize(&pairing_of, functions.count));
	vector_for_each(function, &functions)
		pairing_of.items[function->index] = function->pairing;
	for (size_t i = 0; i < count; i++)
		copies[i].identity =
			identities->items[first + pairing_of.items[copies[i].function]];
	return 0;
}

static int compare_names(const void *first, const void *second)
{
	const struct function_copy *a = first, *b = second;
	return a->name == b->name ? COMPARE(a->frame, b->frame) : strcmp(a->name, b->name);
}

static int identify_copies(copy_list *copies, identity_list *identities)
{
	vector_sort(copies, compare_names);
	for (size_t first = 0, end; first < copies->count; first = end) {
		for (end = first;
		     end < copies->count && copies->items[end].name == copies->items[first].name;)
			end++;
		if (end - first > 1)
			TRY(identify_namesakes(copies->items + first, end - first, identities));
	}
	return 0;
}

/* Gives the copy's label its identity. If the label has another, the frame gets a new label. */
static int apply_identity(struct profile *profile, const struct function_copy *copy,
			  struct hash_index *added)
{
	struct profile_label label = profile->labels.items[copy->label];
	if (!label.identity || label.identity == copy->identity) {
		profile->labels.items[copy->label].identity = copy->identity;
		return 0;
	}
	uint32_t *id = &profile->frame_labels
				.items[profile->frame_names.items[copy->frame].first + copy->level];
	uint64_t hash = hash_pair((uintptr_t)label.name, (uintptr_t)copy->identity);
	hash_index_for_each(probe, added, hash) {
		const struct profile_label *known = &profile->labels.items[probe.id];
		*id = probe.id;
		if (known->name == label.name && known->identity == copy->identity &&
		    known->module == label.module)
			return 0;
	}
	label.identity = copy->identity;
	*id = (uint32_t)profile->labels.count;
	TRY(vector_append(&profile->labels, label));
	return hash_index_add(added, hash, *id);
}

int profile_identify(struct profile *profile)
{
	AUTO_VECTOR copy_list copies = {0};
	CLEANUP(hash_index_deinit) struct hash_index added = {0};
	TRY(collect_copies(profile, true, &copies));
	TRY(identify_copies(&copies, &profile->identities));
	vector_for_each(copy, &copies)
		TRY(apply_identity(profile, copy, &added));
	return 0;
}

static int collect_side(const struct compared_side *side, bool is_base, copy_list *copies)
{
	size_t first = copies->count;
	TRY(collect_copies(side->profile, false, copies));
	for (size_t i = first; i < copies->count; i++) {
		struct function_copy *copy = &copies->items[i];
		copy->name = side->names[copy->label];
		copy->compared = side->modules[copy->module->id];
		copy->in_base = is_base;
	}
	return 0;
}

int profile_identify_across(const struct compared_side *before, const struct compared_side *after,
			    identity_list *identities)
{
	AUTO_VECTOR copy_list copies = {0};
	TRY(collect_side(after, false, &copies));
	TRY(collect_side(before, true, &copies));
	TRY(identify_copies(&copies, identities));
	vector_for_each(copy, &copies)
		(copy->in_base ? before : after)->found[copy->label] = copy->identity;
	return 0;
}
