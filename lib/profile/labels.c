#include "lib/profile/labels.h"

#include <inttypes.h>

#include "base/id_map.h"
#include "base/text.h"

/*
 * What a label is made from. Frames with the same origin share a label. The symbolizer interns its
 * names, so they are compared by pointer.
 */
struct label_origin {
	const char *name;
	const char *raw;
	const char *file;
	uint64_t start;
	uint64_t address; /* 0 unless --addrs names unnamed code by its address */
	uint32_t line;
	uint32_t module;
	bool inlined;
};

struct labeller {
	struct profile *profile;
	VECTOR(struct label_origin) origins; /* by label */
	struct hash_index index;	     /* of the origins */
	struct buffer text;
};

static void labeller_deinit(struct labeller *labeller)
{
	vector_deinit(&labeller->origins);
	hash_index_deinit(&labeller->index);
	buffer_deinit(&labeller->text);
}

static enum label_kind kind_of(const struct profile *profile, const struct event_frame *frame)
{
	if (!frame->module && *frame->name)
		return LABEL_UNKNOWN;
	if (!frame->module)
		return frame->address == MARKER_KERNEL ? LABEL_KERNEL : LABEL_MARKER;
	const struct event_module *module = recording_module(profile->recording, frame->module);
	switch (module->kind) {
	case MODULE_PROGRAM:
		return LABEL_PROGRAM;
	case MODULE_LIBRARY:
	case MODULE_VDSO:
		return LABEL_LIBRARY;
	case MODULE_KERNEL:
		return LABEL_KERNEL;
	case MODULE_JIT:
		return module->flags & MODULE_PYTHON ? LABEL_PYTHON : LABEL_JIT;
	default:
		return LABEL_UNKNOWN;
	}
}

/* Interns the text that has been put together, and points `*text` at the copy. */
static int keep_text(struct labeller *labeller, const char **text)
{
	*text = string_pool_copy(&labeller->profile->recording->strings,
				 buffer_text(&labeller->text));
	return *text ? buffer_status(&labeller->text) : -ENOMEM;
}

/* Appends "[module <address>]", as stackcollapse-perf.pl --addrs does. */
static void add_address(struct labeller *labeller, const struct profile_label *label,
			uint64_t address)
{
	const char *module = recording_module_name(labeller->profile->recording, label->module);
	if (label->kind == LABEL_UNKNOWN || !*module)
		module = "unknown";
	buffer_add_u8(&labeller->text, '[');
	text_add_frame_name(&labeller->text, module);
	buffer_printf(&labeller->text, " <%" PRIx64 ">]", address);
}

/* Appends " (file.c:12)", or without a line " (file.c)". */
static void add_place(struct buffer *text, const char *file, uint32_t line)
{
	buffer_add_text(text, " (");
	text_add_frame_name(text, basename(file));
	if (line)
		buffer_printf(text, ":%" PRIu32, line);
	buffer_add_u8(text, ')');
}

static int spell_python(struct labeller *labeller, const struct label_origin *origin, uint32_t line,
			const char **name)
{
	buffer_clear(&labeller->text);
	text_add_frame_name(&labeller->text, origin->name);
	add_place(&labeller->text, origin->file, line);
	return keep_text(labeller, name);
}

/* Sets the label's `file`, `function` and `name`. */
static int spell(struct labeller *labeller, struct profile_label *label,
		 const struct label_origin *origin)
{
	const struct naming *naming = labeller->profile->naming;
	struct buffer *text = &labeller->text;
	buffer_clear(text);
	if (*origin->file) {
		text_add_printable(text, origin->file);
		TRY(keep_text(labeller, &label->file));
		buffer_clear(text);
	}
	if (label->kind == LABEL_PYTHON && *origin->file) {
		TRY(spell_python(labeller, origin, 0, &label->function));
		return spell_python(labeller, origin, origin->line, &label->name);
	}
	if (naming->addresses && label->unnamed)
		add_address(labeller, label, origin->address);
	else
		text_add_frame_name(text, origin->name);
	TRY(keep_text(labeller, &label->function));

	size_t plain_size = text->size;
	if (*origin->file)
		add_place(text, origin->file, origin->line);
	if (label->kind == LABEL_KERNEL && naming->mark_kernel && !strstr(label->function, "_[k]"))
		buffer_add_text(text, "_[k]");
	if (label->kind == LABEL_JIT && naming->mark_jit && !strstr(label->function, "_[j]"))
		buffer_add_text(text, "_[j]");
	label->name = label->function;
	return text->size == plain_size ? buffer_status(text) : keep_text(labeller, &label->name);
}

/* In folded lines, ours and those of bcc's offwaketime alike, a waker's stack follows a "--". */
static bool is_imported_separator(const struct profile_label *label,
				  const struct event_frame *frame)
{
	return label->kind == LABEL_UNKNOWN &&
	       !strcmp(frame->name, label_of_marker(LABEL_MARKER_SEPARATOR).name);
}

static enum label_marker exit_marker_of(const struct profile *profile, uint32_t frame)
{
	if (!profile->exit_stacks.certain)
		return LABEL_MARKER_NONE;
	if (frame == profile_stack(profile, profile->exit_stacks.certain)->frame)
		return LABEL_MARKER_EXIT;
	return frame == profile_stack(profile, profile->exit_stacks.guessed)->frame
		       ? LABEL_MARKER_GUESSED_EXIT
		       : LABEL_MARKER_NONE;
}

static int find_label(struct labeller *labeller, const struct event_frame *frame,
		      const struct symbol_level *level, uint64_t start, uint32_t *id)
{
	struct profile *profile = labeller->profile;
	bool by_address = profile->naming->addresses && level->unnamed && frame->module;
	bool has_symbol = frame->module && !*frame->name && !level->unnamed && !level->inlined;
	struct label_origin origin = {
		.name = level->name,
		.raw = level->raw,
		.file = level->file ? level->file : "",
		.start = has_symbol ? start : 0,
		.address = by_address ? frame->address : 0,
		.line = level->line,
		.module = frame->module,
		.inlined = level->inlined,
	};
	uint64_t hash = hash_pair((uintptr_t)origin.name, id_map_key(origin.module, origin.line) +
								  origin.address + origin.start);
	hash_index_for_each(probe, &labeller->index, hash) {
		const struct label_origin *known = &labeller->origins.items[probe.id];
		*id = probe.id;
		if (known->name == origin.name && known->raw == origin.raw &&
		    known->start == origin.start && known->address == origin.address &&
		    known->line == origin.line && known->module == origin.module &&
		    known->inlined == origin.inlined && strcmp(known->file, origin.file) == 0)
			return 0;
	}
	struct profile_label label = {
		.file = "",
		.raw = level->raw,
		.start = origin.start,
		.line = level->line,
		.module = frame->module,
		.kind = kind_of(profile, frame),
		.inlined = level->inlined,
		.unnamed = level->unnamed && frame->module,
		.by_offset = level->by_offset && !by_address,
	};
	if (is_imported_separator(&label, frame)) {
		label.kind = LABEL_MARKER;
		label.marker = LABEL_MARKER_SEPARATOR;
	} else if (exit_marker_of(profile, frame->id)) {
		label.kind = LABEL_MARKER;
		label.marker = exit_marker_of(profile, frame->id);
	} else if (label.kind == LABEL_MARKER && frame->address == MARKER_TRUNCATED) {
		label.marker = LABEL_MARKER_TRUNCATED;
	} else if (label.kind == LABEL_MARKER && frame->address == MARKER_GAP) {
		label.marker = LABEL_MARKER_GAP;
	}
	TRY(spell(labeller, &label, &origin));
	*id = (uint32_t)profile->labels.count;
	TRY(vector_append(&profile->labels, label));
	TRY(vector_append(&labeller->origins, origin));
	return hash_index_add(&labeller->index, hash, *id);
}

/* Finds the frames that need names, and marks each by giving it a count of 1 in `frame_names`. */
static int mark_used_frames(struct profile *profile, const id_list *extra_stacks)
{
	AUTO_FREE bool *used = calloc(profile->stack_count + 1, sizeof(*used));
	if (!used)
		return -ENOMEM;
	TRY(vector_resize(&profile->frame_names, profile->recording->stacks.frames.count + 1));
	vector_for_each(entry, &profile->entries)
		used[entry->stack] = used[entry->waker.stack] = true;
	used[profile->exit_stacks.certain] = used[profile->exit_stacks.guessed] = true;
	vector_for_each(stack, extra_stacks)
		used[*stack] = true;
	for (uint32_t id = profile->stack_count; id; id--) {
		const struct table_stack *stack = profile_stack(profile, id);
		if (used[id]) {
			used[stack->parent] = true;
			profile->frame_names.items[stack->frame].count = 1;
		}
	}
	return 0;
}

int labels_name_frames(struct profile *profile, const id_list *extra_stacks)
{
	struct symbolizer *symbolizer = profile->recording->symbolizer;
	CLEANUP(labeller_deinit) struct labeller labeller = {.profile = profile};
	TRY(mark_used_frames(profile, extra_stacks));
	TRY(vector_reserve(&labeller.origins, profile->frame_names.count));
	for (uint32_t id = 1; id < profile->frame_names.count; id++) {
		struct profile_frame_names *names = &profile->frame_names.items[id];
		if (!names->count)
			continue;
		struct event_frame frame;
		struct symbol_resolution resolution;
		uint64_t time = profile_frame(profile, id, &frame);
		TRY(symbolizer_resolve(symbolizer, &frame, time, &resolution));
		names->first = (uint32_t)profile->frame_labels.count;
		names->count = resolution.count;
		for (uint32_t level = 0; level < resolution.count; level++) {
			uint32_t label;
			TRY(find_label(&labeller, &frame, &resolution.levels[level],
				       resolution.start, &label));
			TRY(vector_append(&profile->frame_labels, label));
		}
	}
	const char *warning;
	for (size_t i = 0; (warning = symbolizer_warning(symbolizer, i)); i++)
		TRY(vector_append(&profile->naming_notes, warning));
	return 0;
}
