#include "lib/import/pprof/locations.h"

#include "base/budget.h"
#include "lib/import/text/names.h"

static int index_id(struct id_map *map, uint64_t id, size_t index, struct error *error)
{
	if (id_map_find(map, id))
		return pprof_malformed(
			error, "it uses an id twice; give joined profiles as separate files");
	return id_map_set(map, id, (uint32_t)index);
}

static int name_of(struct pprof_locations *locations, const Pprof__Function *function,
		   struct span *name, struct error *error)
{
	return pprof_message_text(locations->message, function->name ?: function->raw_name, name,
				  error);
}

int pprof_locations_index(struct pprof_locations *locations, struct error *error)
{
	const Pprof__Profile *profile = locations->message->profile;
	for (size_t i = 0; i < profile->n_mappings; i++)
		TRY(index_id(&locations->mappings, profile->mappings[i]->id, i, error));
	for (size_t i = 0; i < profile->n_locations; i++)
		TRY(index_id(&locations->locations, profile->locations[i]->id, i, error));
	for (size_t i = 0; i < profile->n_functions; i++) {
		struct span name;
		TRY(index_id(&locations->functions, profile->functions[i]->id, i, error));
		TRY(name_of(locations, profile->functions[i], &name, error));
		locations->has_mangled_names |= name_is_mangled(name);
	}
	return vector_resize(&locations->frames, profile->n_locations);
}

/* Gives NULL for a line that has no function. */
static int find_function(const struct pprof_locations *locations, const Pprof__Line *line,
			 const Pprof__Function **function, struct error *error)
{
	const uint32_t *index = id_map_find(&locations->functions, line->function);
	*function = index ? locations->message->profile->functions[*index] : NULL;
	return index || !line->function
		       ? 0
		       : pprof_malformed(error, "it uses a function that it does not define");
}

/* Returns the number of bytes, or 0 if the text is not hexadecimal, as Go's own ids are not. */
static uint32_t read_build_id(struct span text, uint8_t bytes[EVENT_BUILD_ID_MAX])
{
	if (text.size % 2 || text.size / 2 > EVENT_BUILD_ID_MAX)
		return 0;
	for (size_t i = 0; i < text.size / 2; i++) {
		int high = hex_digit(text.at[2 * i]), low = hex_digit(text.at[2 * i + 1]);
		if (high < 0 || low < 0)
			return 0;
		bytes[i] = (uint8_t)(high << 4 | low);
	}
	return (uint32_t)text.size / 2;
}

/* Finds the module of a location, and its address there if it is not `named`. */
static int find_module(struct pprof_locations *locations, const Pprof__Location *location,
		       bool named, uint32_t *id, uint64_t *address, struct error *error)
{
	static const Pprof__Mapping none = PPROF__MAPPING__INIT;
	/* pprof itself takes a mapping that is not defined for none. */
	const uint32_t *index = id_map_find(&locations->mappings, location->mapping);
	const Pprof__Mapping *mapping =
		index ? locations->message->profile->mappings[*index] : &none;
	struct span path, hex;
	TRY(pprof_message_text(locations->message, mapping->path, &path, error));
	TRY(pprof_message_text(locations->message, mapping->build_id, &hex, error));
	uint8_t build_id[EVENT_BUILD_ID_MAX];
	struct event_module module = {.kind = emitter_module_kind(path),
				      .build_id = build_id,
				      .build_id_size = read_build_id(hex, build_id)};
	if (span_is(path, "[vdso]"))
		module.kind = MODULE_VDSO;
	bool is_file = module.kind == MODULE_PROGRAM || module.kind == MODULE_LIBRARY;
	*address = location->address;
	if (named || !is_file || *address < mapping->start) {
		module.flags = emitter_named_flags(named && locations->has_mangled_names);
		/* Only final names keep readers from looking up made-up addresses in the file. */
		if (!(module.flags & MODULE_NAMES_FINAL))
			module.build_id_size = 0;
	} else if (mapping->start || mapping->offset) {
		module.flags = MODULE_FILE_OFFSETS;
		*address += mapping->offset - mapping->start;
	}
	return emitter_module(locations->emitter, module, path, id, error);
}

/* flamerec's own export writes a marker as a function that is in no mapping. */
static bool is_marker(struct span name, enum frame_marker *marker)
{
	static const char *const names[MARKER_COUNT] = {[MARKER_TRUNCATED] = "[truncated]",
							[MARKER_KERNEL] = "[kernel]",
							[MARKER_GAP] = "[gap]"};
	for (*marker = 0; *marker < MARKER_COUNT; ++*marker)
		if (names[*marker] && span_is(name, names[*marker]))
			return true;
	return false;
}

static int make_frame(struct pprof_locations *locations, const Pprof__Location *location,
		      uint32_t *frame, struct error *error)
{
	struct emitter *emitter = locations->emitter;
	struct emitter_level levels[EVENT_LINES_MAX];
	size_t count = 0;
	uint32_t module = 0;
	uint64_t address;
	if (location->n_lines > EVENT_LINES_MAX)
		return error_set(
			error, E2BIG,
			"a location in the pprof profile has more than the limit of %d inline levels",
			EVENT_LINES_MAX);
	for (size_t i = 0; i < location->n_lines; i++) {
		const Pprof__Function *function;
		struct span name = span_of(""), file;
		enum frame_marker marker;
		TRY(find_function(locations, location->lines[i], &function, error));
		if (function)
			TRY(name_of(locations, function, &name, error));
		if (!name.size)
			continue;
		if (!location->mapping && location->n_lines == 1 && is_marker(name, &marker))
			return emitter_frame(emitter, 0, span_of(""), marker, frame, error);
		if (!module)
			TRY(find_module(locations, location, true, &module, &address, error));
		struct emitter_level *level = &levels[count++];
		int64_t line = location->lines[i]->line;
		level->line = line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
		TRY(emitter_frame(emitter, module, name, 0, &level->frame, error));
		TRY(pprof_message_text(locations->message, function->file, &file, error));
		TRY(string_pool_add(&emitter->files, file.at, file.size, &level->file));
	}
	if (count)
		return emitter_nest(emitter, levels, count, frame, error);
	locations->has_addresses = true;
	TRY(find_module(locations, location, false, &module, &address, error));
	return emitter_frame(emitter, module, span_of(""), address, frame, error);
}

static int name_outermost(struct pprof_locations *locations, const Pprof__Location *location,
			  struct span *name, struct error *error)
{
	const Pprof__Function *function = NULL;
	*name = span_of("");
	if (location && location->n_lines)
		TRY(find_function(locations, location->lines[location->n_lines - 1], &function,
				  error));
	return function ? name_of(locations, function, name, error) : 0;
}

int pprof_locations_stack(struct pprof_locations *locations, const Pprof__Sample *sample,
			  uint32_t *stack, struct span *outermost, struct error *error)
{
	const Pprof__Location *location = NULL;
	if (sample->n_locations > EVENT_DEPTH_MAX && locations->message->stored != BUDGET_UNLIMITED)
		return error_set(
			error, E2BIG,
			"a stack in the pprof profile is deeper than the limit of %d frames" BUDGET_ADVICE,
			EVENT_DEPTH_MAX);
	locations->path.count = 0;
	for (size_t i = 0; i < sample->n_locations; i++) {
		const uint32_t *index = id_map_find(&locations->locations, sample->locations[i]);
		if (!index)
			return pprof_malformed(error, "it uses a location that it does not define");
		location = locations->message->profile->locations[*index];
		uint32_t *frame = &locations->frames.items[*index];
		if (!*frame)
			TRY(make_frame(locations, location, frame, error));
		TRY(vector_append(&locations->path, *frame));
	}
	TRY(name_outermost(locations, location, outermost, error));
	/* flamerec's export gives a missing stack this one frame. */
	if (sample->n_locations == 1 && !location->mapping && span_is(*outermost, "[no stack]"))
		locations->path.count = 0;
	return emitter_stack(locations->emitter, locations->path.items, locations->path.count,
			     stack, error);
}

void pprof_locations_deinit(struct pprof_locations *locations)
{
	id_map_deinit(&locations->mappings);
	id_map_deinit(&locations->functions);
	id_map_deinit(&locations->locations);
	vector_deinit(&locations->frames);
	vector_deinit(&locations->path);
}
