#include "report/formats/pprof/pprof_code.h"

#include "report/views/parts.h"

/* pprof's ids start at 1. Place 0, which stands for a missing stack, needs one too. */
static uint64_t location_id(uint32_t place)
{
	return (uint64_t)place + 1;
}

/*
 * Gives each label the id of its function. A pprof function has no address, so labels that differ
 * only in `start` share one, unless they are different functions. The label after the profile's
 * last is that of a missing stack.
 */
static int number_functions(struct pprof_code *code)
{
	CLEANUP(string_pool_deinit) struct string_pool keys = {0};
	CLEANUP(buffer_deinit) struct buffer key = {0};
	vector_for_each(label, &code->profile->labels) {
		uint32_t id;
		buffer_clear(&key);
		buffer_printf(&key, "%s\n%s\n%u %u %d %p", label->name, label->file, label->line,
			      label->module, label->inlined, (const void *)label->identity);
		TRY(buffer_status(&key));
		TRY(string_pool_add(&keys, (const char *)key.bytes, key.size, &id));
		TRY(vector_append(&code->function_ids, id));
	}
	TRY(vector_append(&code->function_ids, (uint32_t)string_pool_count(&keys)));
	return vector_resize(&code->functions_written, string_pool_count(&keys) + 1);
}

static void write_function(struct pprof_code *code, uint32_t id, const struct profile_label *label)
{
	if (code->functions_written.items[id])
		return;
	code->functions_written.items[id] = true;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.id = id;
	function.name = pprof_text(code->writer, label->function);
	if (label->identity)
		function.raw_name = pprof_text(code->writer, label->raw);
	function.file = pprof_text(code->writer, label->file);
	pprof_add_item(code->writer, functions, &function);
}

/* `index` is that of a label, or the one after the last for a missing stack. */
static Pprof__Line line_of(struct pprof_code *code, size_t index)
{
	const struct profile *profile = code->profile;
	struct profile_label label = index < profile->labels.count
					     ? profile->labels.items[index]
					     : label_of_marker(LABEL_MARKER_NO_STACK);
	write_function(code, code->function_ids.items[index], &label);
	Pprof__Line line = PPROF__LINE__INIT;
	line.function = code->function_ids.items[index];
	line.line = label.line;
	return line;
}

/* What a location is made from. */
struct place {
	uint32_t
		number; /* its frame's id or, where stacks are reshaped, its label's index plus 1 */
	uint32_t module;
	uint64_t address;
	const uint32_t *labels; /* outermost first */
	uint32_t label_count;
};

static void place_in_module(struct pprof_code *code, const struct place *place,
			    Pprof__Location *location)
{
	if (!place->module)
		return;
	struct pprof_module_use *use = &code->modules.items[place->module];
	location->mapping = place->module;
	location->address = place->address;
	use->limit = MAX(use->limit, MIN(place->address, UINT64_MAX - 1) + 1);
	use->frames++;
}

static int add_location(struct pprof_code *code, struct place place)
{
	TRY(vector_append(&code->locations, location_id(place.number)));
	if (code->places_written.items[place.number])
		return 0;
	code->places_written.items[place.number] = true;
	AUTO_VECTOR VECTOR(Pprof__Line) lines = {0};
	AUTO_VECTOR VECTOR(Pprof__Line *) pointers = {0};
	for (uint32_t level = place.label_count; level--;)
		TRY(vector_append(&lines, line_of(code, place.labels[level])));
	vector_for_each(line, &lines)
		TRY(vector_append(&pointers, line));

	Pprof__Location location = PPROF__LOCATION__INIT;
	location.id = location_id(place.number);
	location.n_lines = pointers.count;
	location.lines = pointers.items;
	place_in_module(code, &place, &location);
	pprof_add_item(code->writer, locations, &location);
	return 0;
}

static int add_frame(struct pprof_code *code, uint32_t id)
{
	const struct profile *profile = code->profile;
	const struct table_frame *frame = stack_table_frame(&profile->recording->stacks, id);
	struct profile_frame_names names = profile->frame_names.items[id];
	return add_location(code,
			    (struct place){id, frame->module, frame->address,
					   profile->frame_labels.items + names.first, names.count});
}

/* Reshaping may keep only some of a frame's functions, so each function is a location. */
static int add_reshaped_stack(struct pprof_code *code, uint32_t stack)
{
	TRY(profile_stack_path(code->profile, stack, &code->path));
	for (size_t depth = code->path.labels.count; depth--;) {
		const uint32_t *index = &code->path.labels.items[depth];
		const struct profile_label *label = &code->profile->labels.items[*index];
		TRY(add_location(
			code, (struct place){*index + 1, label->module, label->start, index, 1}));
	}
	return 0;
}

int pprof_code_locate(struct pprof_code *code, uint32_t stack)
{
	const struct profile *profile = code->profile;
	uint32_t missing = (uint32_t)profile->labels.count;
	TRY(vector_resize(&code->places_written,
			  MAX(profile->recording->stacks.frames.count, missing) + 1));
	if (!code->function_ids.count)
		TRY(number_functions(code));
	TRY(vector_resize(&code->modules, profile->recording->modules.count + 1));
	code->locations.count = 0;
	if (!stack)
		return add_location(code, (struct place){.labels = &missing, .label_count = 1});
	if (profile->reshaper)
		return add_reshaped_stack(code, stack);
	for (; stack; stack = profile_stack(profile, stack)->parent)
		TRY(add_frame(code, profile_stack(profile, stack)->frame));
	return 0;
}

/* Our addresses are those within the module's file, so every mapping starts at 0. */
static void write_mapping(struct pprof_code *code, uint32_t id)
{
	const struct event_module *module = recording_module(code->profile->recording, id);
	const struct naming *naming = code->profile->naming;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	mapping.id = id;
	mapping.limit = code->modules.items[id].limit;
	mapping.path = pprof_text(code->writer, module->path);
	mapping.build_id = pprof_text(code->writer, parts_build_id(module).text);
	mapping.has_functions = true;
	mapping.has_files = naming->lines || (module->flags & MODULE_PYTHON);
	mapping.has_lines = naming->lines;
	mapping.has_inline_frames = !naming->no_inline;
	pprof_add_item(code->writer, mappings, &mapping);
}

void pprof_code_write_mappings(struct pprof_code *code)
{
	/* Readers take the first mapping for the main program. */
	uint32_t first = 0;
	for (uint32_t id = 1; id < code->modules.count; id++)
		if (recording_module(code->profile->recording, id)->kind == MODULE_PROGRAM &&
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
	profile_path_deinit(&code->path);
	vector_deinit(&code->places_written);
	vector_deinit(&code->function_ids);
	vector_deinit(&code->functions_written);
	vector_deinit(&code->modules);
}
