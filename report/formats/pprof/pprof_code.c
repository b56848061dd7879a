#include "report/formats/pprof/pprof_code.h"

#include "report/views/parts.h"

/* pprof's ids start at 1. Frame 0, and the label after the last, stand for a missing stack. */
static uint64_t id_of(uint32_t index)
{
	return (uint64_t)index + 1;
}

static void write_function(struct pprof_code *code, uint32_t label, const char *name,
			   const char *file)
{
	if (code->labels_written.items[label])
		return;
	code->labels_written.items[label] = true;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.id = id_of(label);
	function.name = pprof_text(code->writer, name);
	function.file = pprof_text(code->writer, file);
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	piece.n_functions = 1;
	piece.functions = &(Pprof__Function *){&function};
	pprof_add(code->writer, &piece);
}

static Pprof__Line line_of(struct pprof_code *code, uint32_t frame, uint32_t level)
{
	const struct profile *profile = code->profile;
	Pprof__Line line = PPROF__LINE__INIT;
	uint32_t label = (uint32_t)profile->labels.count;
	if (frame) {
		label = profile->frame_labels
				.items[profile->frame_names.items[frame].first + level];
		write_function(code, label, profile->labels.items[label].function,
			       profile->labels.items[label].file);
		line.line = profile->labels.items[label].line;
	} else {
		write_function(code, label, PROFILE_NO_STACK, "");
	}
	line.function = id_of(label);
	return line;
}

static void place_in_module(struct pprof_code *code, uint32_t frame, Pprof__Location *location)
{
	const struct table_frame *place = stack_table_frame(&code->profile->stacks, frame);
	if (!place->module)
		return;
	struct pprof_module_use *use = &code->modules.items[place->module];
	location->mapping = place->module;
	location->address = place->address;
	use->limit = MAX(use->limit, MIN(place->address, UINT64_MAX - 1) + 1);
	use->frames++;
}

static int add_location(struct pprof_code *code, uint32_t frame)
{
	TRY(vector_append(&code->locations, id_of(frame)));
	if (code->frames_written.items[frame])
		return 0;
	code->frames_written.items[frame] = true;
	uint32_t levels = frame ? code->profile->frame_names.items[frame].count : 1;
	AUTO_VECTOR VECTOR(Pprof__Line) lines = {0};
	AUTO_VECTOR VECTOR(Pprof__Line *) pointers = {0};
	for (uint32_t level = levels; level--;)
		TRY(vector_append(&lines, line_of(code, frame, level)));
	vector_for_each(line, &lines)
		TRY(vector_append(&pointers, line));

	Pprof__Location location = PPROF__LOCATION__INIT;
	location.id = id_of(frame);
	location.n_lines = pointers.count;
	location.lines = pointers.items;
	if (frame)
		place_in_module(code, frame, &location);
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	piece.n_locations = 1;
	piece.locations = &(Pprof__Location *){&location};
	pprof_add(code->writer, &piece);
	return 0;
}

int pprof_code_locate(struct pprof_code *code, uint32_t stack)
{
	const struct profile *profile = code->profile;
	TRY(vector_resize(&code->frames_written, profile->stacks.frames.count + 1));
	TRY(vector_resize(&code->labels_written, profile->labels.count + 1));
	TRY(vector_resize(&code->modules, profile->modules.count + 1));
	code->locations.count = 0;
	if (!stack)
		return add_location(code, 0);
	for (; stack; stack = stack_table_stack(&profile->stacks, stack)->parent)
		TRY(add_location(code, stack_table_stack(&profile->stacks, stack)->frame));
	return 0;
}

/* Addresses are the file's own, so every mapping starts at 0. */
static void write_mapping(struct pprof_code *code, uint32_t id)
{
	const struct event_module *module = profile_module(code->profile, id);
	const struct profile_naming *naming = &code->profile->options->naming;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	mapping.id = id;
	mapping.limit = code->modules.items[id].limit;
	mapping.path = pprof_text(code->writer, module->path);
	mapping.build_id = pprof_text(code->writer, parts_build_id(module).text);
	mapping.has_functions = true;
	mapping.has_files = mapping.has_lines = naming->lines;
	mapping.has_inline_frames = !naming->no_inline;
	Pprof__Profile piece = PPROF__PROFILE__INIT;
	piece.n_mappings = 1;
	piece.mappings = &(Pprof__Mapping *){&mapping};
	pprof_add(code->writer, &piece);
}

void pprof_code_write_mappings(struct pprof_code *code)
{
	/* Readers take the first mapping for the main program. */
	uint32_t first = 0;
	for (uint32_t id = 1; id < code->modules.count; id++)
		if (profile_module(code->profile, id)->kind == MODULE_PROGRAM &&
		    code->modules.items[id].frames > code->modules.items[first].frames)
			first = id;
	if (first)
		write_mapping(code, first);
	for (uint32_t id = 1; id < code->modules.count; id++)
		if (id != first && code->modules.items[id].frames)
			write_mapping(code, id);
}

void pprof_code_deinit(struct pprof_code *code)
{
	vector_deinit(&code->locations);
	vector_deinit(&code->frames_written);
	vector_deinit(&code->labels_written);
	vector_deinit(&code->modules);
}
