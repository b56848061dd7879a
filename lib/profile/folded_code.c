#include "lib/profile/folded_code.h"

#include "lib/profile/runtimes.h"

enum {
	FUNCTIONS_SHOWN = 3,
	NAMES_LENGTH = 60, /* no more names are added to a list that has reached this */
};

/* The share of a result, with its callees, from which a folded function deserves a warning. */
#define SHARE_MIN 0.01

struct folded_function {
	const struct profile_label *label;
	double share;
};

struct folded_functions {
	VECTOR(struct folded_function) all;
	struct id_map by_frame; /* to indexes in `all` */
	struct id_map by_place; /* the same, from a hash of the module and the start */
};

static void folded_functions_deinit(struct folded_functions *functions)
{
	vector_deinit(&functions->all);
	id_map_deinit(&functions->by_frame);
	id_map_deinit(&functions->by_place);
}

static int add_frame(struct folded_functions *functions, uint32_t frame,
		     const struct profile_label *label)
{
	uint64_t place = hash_pair(label->module, label->start);
	if (!id_map_find(&functions->by_place, place)) {
		TRY(id_map_set(&functions->by_place, place, (uint32_t)functions->all.count));
		TRY(vector_append(&functions->all, (struct folded_function){.label = label}));
	}
	return id_map_set(&functions->by_frame, frame, *id_map_find(&functions->by_place, place));
}

static int find_functions(const struct profile *profile, struct folded_functions *functions)
{
	struct symbolizer *symbolizer = profile->recording->symbolizer;
	bool has_any = false;
	vector_for_each(module, &profile->recording->modules)
		has_any |= symbolizer_has_other_names(symbolizer, module->id);
	for (uint32_t frame = 1; has_any && frame < profile->frame_names.count; frame++) {
		if (!profile->frame_names.items[frame].count)
			continue;
		const struct profile_label *label = profile_frame_label(profile, frame, 0);
		struct other_names others;
		TRY(symbolizer_other_names(symbolizer, label->module, label->start, &others));
		if (others.count)
			TRY(add_frame(functions, frame, label));
	}
	return 0;
}

/* A recursive function counts once for each of its calls, which is good enough to rank them. */
static int weigh_functions(const struct profile *profile, const struct profile_weights *weights,
			   struct folded_functions *functions)
{
	AUTO_FREE float *shares = calloc(profile->stack_count + 1, sizeof(*shares));
	if (!shares)
		return -ENOMEM;
	vector_for_each(weighed, &weights->entries)
		shares[profile->entries.items[weighed->entry].stack] +=
			(float)weighed->amount / (float)weights->total;
	for (uint32_t id = profile->stack_count; id; id--) {
		const struct table_stack *stack = profile_stack(profile, id);
		shares[stack->parent] += shares[id];
		const uint32_t *index = id_map_find(&functions->by_frame, stack->frame);
		if (index)
			functions->all.items[*index].share += shares[id];
	}
	return 0;
}

static int compare_shares(const void *first, const void *second)
{
	const struct folded_function *a = first;
	const struct folded_function *b = second;
	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->label, b->label);
}

static void add_names(struct buffer *list, const struct other_names *others)
{
	size_t start = list->size;
	uint32_t shown = 0;
	for (uint32_t i = 0; i < others->count && list->size - start < NAMES_LENGTH; i++)
		if (*others->names[i])
			buffer_printf(list, "%s%s", shown++ ? ", " : "", others->names[i]);
	if (shown < others->count)
		buffer_add_text(list, shown ? " and others" : "other functions");
}

static int warn_of_function(struct profile_warnings *warnings, const struct profile *profile,
			    const struct profile_label *label)
{
	struct other_names others;
	TRY(symbolizer_other_names(profile->recording->symbolizer, label->module, label->start,
				   &others));
	CLEANUP(buffer_deinit) struct buffer problem = {0};
	buffer_printf(&problem, "%s has other names: its code was folded with that of ",
		      label->function);
	add_names(&problem, &others);
	buffer_add_text(&problem, ", so its share may be theirs");
	/* The Rust compiler merges functions by itself, whatever the linker is told. */
	const char *remedy =
		runtime_label_is_rust(label) ? "" : "to tell them apart, link with -Wl,--icf=none";
	TRY(buffer_status(&problem));
	return profile_warnings_advise(warnings, remedy, "%s", buffer_text(&problem));
}

int folded_code_warn(struct profile_warnings *warnings, const struct profile *profile,
		     const struct profile_weights *weights)
{
	CLEANUP(folded_functions_deinit) struct folded_functions functions = {0};
	TRY(find_functions(profile, &functions));
	if (!functions.all.count)
		return 0;
	TRY(weigh_functions(profile, weights, &functions));
	vector_sort(&functions.all, compare_shares);
	size_t count = 0;
	vector_for_each(function, &functions.all)
		if (function->share >= SHARE_MIN && count++ < FUNCTIONS_SHOWN)
			TRY(warn_of_function(warnings, profile, function->label));
	if (count <= FUNCTIONS_SHOWN)
		return 0;
	return profile_warnings_add(warnings, "more functions than those have other names");
}
