#include "symbol/symbolizer.h"

#include <inttypes.h>

#include "lib/symbol/demangle.h"
#include "lib/symbol/files_of.h"
#include "lib/symbol/known_names.h"

struct named_module {
	struct event_module identity;
	uint8_t build_id[EVENT_BUILD_ID_MAX];
	struct known_names names;
	bool recorded_names;	   /* a recording has given symbols for it */
	struct module_files files; /* used only if may_have_files() */
};

struct symbolizer {
	struct symbolizer_options options;
	struct file_sources sources;
	VECTOR(struct named_module *) modules; /* by id */
	struct string_pool strings;
	VECTOR(uint32_t) demangled; /* from a raw name's id to the shown one's; 0 until needed */
	struct buffer text;
	uint32_t pack_segment; /* counts from 1, so that a new symbol has been sent to none */
	struct event_line lines[EVENT_LINES_MAX];
	struct symbol_level levels[EVENT_LINES_MAX];
};

/* The function that a frame is in, as opposed to those that were inlined into it. */
struct function {
	const char *raw; /* "" if it has no name */
	uint64_t start;
	struct known_symbol *symbol; /* NULL if no symbol covers the frame */
};

struct symbolizer *symbolizer_create(const struct symbolizer_options *options)
{
	struct symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));
	if (!symbolizer)
		return NULL;
	symbolizer->options = *options;
	symbolizer->sources.search = (struct debug_search){
		.root = options->symfs,
		.folders = options->debug_dirs,
		.folder_count = options->debug_dir_count,
		.checksum_max = (uint64_t)4 << 30,
	};
	symbolizer->pack_segment = 1;
	return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vector_for_each(module, &symbolizer->modules) {
		if (!*module)
			continue;
		known_names_deinit(&(*module)->names);
		module_files_deinit(&(*module)->files);
		free(*module);
	}
	vector_deinit(&symbolizer->modules);
	debuginfod_deinit(&symbolizer->sources.servers);
	string_pool_deinit(&symbolizer->sources.warnings);
	string_pool_deinit(&symbolizer->strings);
	vector_deinit(&symbolizer->demangled);
	buffer_deinit(&symbolizer->text);
	free(symbolizer);
}

static struct named_module *module_by_id(const struct symbolizer *symbolizer, uint32_t id)
{
	return id < symbolizer->modules.count ? symbolizer->modules.items[id] : NULL;
}

/*
 * If a copy has lines for a module, then its maker had the debug info. It is read again only when
 * the user points at files, since those may hold more.
 */
static bool may_have_files(const struct symbolizer *symbolizer, const struct named_module *module)
{
	const struct event_module *identity = &module->identity;
	if (identity->kind == MODULE_UNKNOWN || identity->kind == MODULE_JIT ||
	    identity->flags & MODULE_NAMES_FINAL)
		return false;
	return !(identity->flags & MODULE_PACKED) || !module->names.levels.count ||
	       symbolizer->options.symfs || symbolizer->options.debug_dir_count;
}

int symbolizer_add_module(struct symbolizer *symbolizer, const struct event_module *module)
{
	if (!module->id || module_by_id(symbolizer, module->id))
		return 0;
	if (module->id >= symbolizer->modules.count)
		TRY(vector_resize(&symbolizer->modules, (size_t)module->id + 1));
	AUTO_FREE struct named_module *added = calloc(1, sizeof(*added));
	if (!added)
		return -ENOMEM;
	struct event_module *identity = &added->identity;
	*identity = *module;
	identity->path = string_pool_copy(&symbolizer->strings, module->path ? module->path : "");
	identity->build_id = added->build_id;
	identity->build_id_size = MIN(module->build_id_size, EVENT_BUILD_ID_MAX);
	if (identity->build_id_size)
		memcpy(added->build_id, module->build_id, identity->build_id_size);
	if (!identity->path)
		return -ENOMEM;
	added->files = (struct module_files){.sources = &symbolizer->sources, .module = identity};
	symbolizer->modules.items[module->id] = TAKE(added);
	return 0;
}

int symbolizer_add_symbol(struct symbolizer *symbolizer, const struct event_symbol *symbol)
{
	struct named_module *module = module_by_id(symbolizer, symbol->module);
	if (!module)
		return 0;
	module->recorded_names = true;
	return known_names_add_symbol(&module->names, &symbolizer->strings, symbol, false);
}

int symbolizer_add_lines(struct symbolizer *symbolizer, const struct event_lines *lines)
{
	struct named_module *module = module_by_id(symbolizer, lines->module);
	return module ? known_names_add_lines(&module->names, &symbolizer->strings, lines) : 0;
}

/* Looks in the module's files only if the recording has no name for the address. */
static int find_symbol(struct symbolizer *symbolizer, struct named_module *module, uint64_t address,
		       struct known_symbol **symbol)
{
	*symbol = known_names_symbol(&module->names, address);
	if (!may_have_files(symbolizer, module) || (*symbol && (*symbol)->raw))
		return 0;
	struct event_symbol in_file = {0};
	struct other_names others;
	int found = module_files_function(&module->files, address, module->recorded_names, &in_file,
					  &others);
	if (found <= 0 || (*symbol && !*in_file.name))
		return found;
	TRY(known_names_add_symbol(&module->names, &symbolizer->strings, &in_file, true));
	for (uint32_t i = 0; i < others.count; i++) {
		const struct event_symbol other = {.start = in_file.start, .name = others.names[i]};
		TRY(known_names_add_symbol(&module->names, &symbolizer->strings, &other, true));
	}
	*symbol = known_names_symbol(&module->names, address);
	return 0;
}

/*
 * Fills `symbolizer->lines` with the inline levels at `address`, innermost first, and returns their
 * number or -ENOMEM. The outermost level's name is left empty if the symbol table has one for it
 * (`function`), so that a function has the same name with debug info as without.
 */
static int find_lines(struct symbolizer *symbolizer, struct named_module *module, uint64_t address,
		      const char *function, enum level_detail detail)
{
	if (module->identity.flags & MODULE_PYTHON)
		return (int)known_names_python_line(&module->names, address, symbolizer->lines);
	int known = (int)known_names_lines(&module->names, address, symbolizer->lines);
	/* The first release made copies that do not say where functions are defined. */
	bool lacks_decls = known && detail == DETAIL_DECL && !symbolizer->lines[0].decl_line;
	/* A single level may be all that could be read of split DWARF when a copy was made. */
	if ((known > 1 && !lacks_decls) || !may_have_files(symbolizer, module))
		return known;
	int count =
		module_files_lines(&module->files, address, function, detail, symbolizer->lines);
	TRY(count);
	if (count < known || (count == known && !lacks_decls))
		return (int)known_names_lines(&module->names, address, symbolizer->lines);
	if (count > 0 && *function)
		symbolizer->lines[count - 1].function = "";
	return count;
}

/* Unless the module's names are final, each distinct name is demangled once. */
static int set_name(struct symbolizer *symbolizer, const char *raw,
		    const struct named_module *module, struct symbol_level *level)
{
	struct string_pool *strings = &symbolizer->strings;
	uint32_t id;
	TRY(string_pool_add(strings, raw, strlen(raw), &id));
	level->name = level->raw = string_pool_text(strings, id);
	if (module->identity.flags & MODULE_NAMES_FINAL || symbolizer->options.no_demangle)
		return 0;
	if (id >= symbolizer->demangled.count)
		TRY(vector_resize(&symbolizer->demangled, string_pool_count(strings)));
	uint32_t *shown = &symbolizer->demangled.items[id];
	if (!*shown) {
		struct buffer *text = &symbolizer->text;
		*shown = id;
		buffer_clear(text);
		if (demangle(raw, text) && !text->failed)
			TRY(string_pool_add(strings, (const char *)text->bytes, text->size, shown));
		TRY(buffer_status(text));
	}
	level->name = string_pool_text(strings, *shown);
	return 0;
}

/* An offset names code only in a file. The kernel gives an address of 0 when it hides the real one.
 */
static bool is_named_by_offset(const struct event_module *module, uint64_t start)
{
	return module->kind != MODULE_UNKNOWN && module->kind != MODULE_JIT && *module->path &&
	       !(module->flags & MODULE_NAMES_FINAL) && (start || module->kind != MODULE_KERNEL);
}

/* Returns the name of code that no symbol names, or NULL when memory runs out. */
static const char *make_up_name(struct symbolizer *symbolizer, const struct event_module *module,
				uint64_t start)
{
	struct buffer *text = &symbolizer->text;
	buffer_clear(text);
	bool is_known = module->kind != MODULE_UNKNOWN;
	if (is_named_by_offset(module, start))
		buffer_printf(text, "%s+0x%" PRIx64, basename(module->path), start);
	else if (is_known && module->flags & MODULE_NAMES_FINAL)
		buffer_printf(text, "[%s]", basename(module->path));
	else if (module->kind == MODULE_JIT)
		buffer_add_text(text, "[jit]");
	else
		buffer_add_text(text, is_known && *module->path ? module->path : "[unknown]");
	const char *name = string_pool_copy(&symbolizer->strings, buffer_text(text));
	return text->failed ? NULL : name;
}

static int name_function(struct symbolizer *symbolizer, const struct named_module *module,
			 struct function function, struct symbol_level *level)
{
	if (*function.raw)
		return set_name(symbolizer, function.raw, module, level);
	/* A stripped program has many frames in each nameless function: format its name once. */
	struct known_symbol *symbol = function.symbol;
	level->name = symbol && symbol->made_up
			      ? symbol->made_up
			      : make_up_name(symbolizer, &module->identity, function.start);
	level->raw = "";
	level->unnamed = true;
	level->by_offset = is_named_by_offset(&module->identity, function.start);
	if (symbol)
		symbol->made_up = level->name;
	return level->name ? 0 : -ENOMEM;
}

/* Names the `count` levels in `symbolizer->lines`, and reverses them to put the outermost first. */
static int fill_levels(struct symbolizer *symbolizer, const struct named_module *module,
		       struct function function, uint32_t count,
		       struct symbol_resolution *resolution)
{
	const struct symbolizer_options *options = &symbolizer->options;
	if (!count)
		symbolizer->lines[count++] = (struct event_line){.function = "", .file = ""};
	resolution->start = function.start;
	resolution->levels = symbolizer->levels;
	for (uint32_t i = 0; i < (options->no_inline ? 1 : count); i++) {
		const struct event_line *line = &symbolizer->lines[count - 1 - i];
		if (i && !*line->function)
			continue;
		struct symbol_level *level = &symbolizer->levels[resolution->count++];
		*level = (struct symbol_level){.file = "", .inlined = i > 0};
		TRY(*line->function ? set_name(symbolizer, line->function, module, level)
				    : name_function(symbolizer, module, function, level));
		if (!options->lines && !(module->identity.flags & MODULE_PYTHON))
			continue;
		level->line = options->lines ? line->line : 0;
		level->file = string_pool_copy(&symbolizer->strings, line->file);
		if (!level->file)
			return -ENOMEM;
	}
	return 0;
}

/* The name of a marker, or the name that an imported frame brought with it; otherwise "". */
static const char *own_name(const struct event_frame *frame)
{
	static const char *const markers[MARKER_COUNT] = {
		[MARKER_TRUNCATED] = "[truncated]",
		[MARKER_KERNEL] = "[kernel]",
		[MARKER_FILTERED] = "[filtered out]",
		[MARKER_GAP] = "[gap]",
	};
	if (frame->name && *frame->name)
		return frame->name;
	return !frame->module && frame->address < MARKER_COUNT ? markers[frame->address] : "";
}

static const char *raw_name(const struct symbolizer *symbolizer, const struct known_symbol *symbol)
{
	return string_pool_text(&symbolizer->strings, symbol ? symbol->raw : 0);
}

int symbolizer_resolve(struct symbolizer *symbolizer, const struct event_frame *frame,
		       uint64_t time, struct symbol_resolution *resolution)
{
	*resolution = (struct symbol_resolution){.until = UINT64_MAX};
	struct function function = {own_name(frame), frame->address, NULL};
	struct named_module *module = module_by_id(symbolizer, frame->module);
	if (!module || *function.raw) {
		/* A frame with a name but no module was imported from text: do not demangle it. */
		static const struct named_module from_text = {.identity.flags = MODULE_NAMES_FINAL};
		return fill_levels(symbolizer, module ? module : &from_text, function, 0,
				   resolution);
	}

	struct known_symbol *symbol;
	if (module->identity.kind == MODULE_JIT)
		symbol = known_names_symbol_at(&module->names, frame->address, time,
					       &resolution->since, &resolution->until);
	else
		TRY(find_symbol(symbolizer, module, frame->address, &symbol));
	if (symbol)
		function = (struct function){raw_name(symbolizer, symbol), symbol->start, symbol};
	const struct symbolizer_options *options = &symbolizer->options;
	/* Only the lines have an imported frame's name, and the file that is part of Python's. */
	bool is_in_lines = (symbol && !symbol->raw && !symbol->start) ||
			   (module->identity.flags & MODULE_PYTHON);
	int count = options->no_inline && !options->lines && !is_in_lines
			    ? 0
			    : find_lines(symbolizer, module, frame->address, function.raw,
					 options->lines ? DETAIL_LINE : DETAIL_NAME);
	TRY(count);
	return fill_levels(symbolizer, module, function, (uint32_t)count, resolution);
}

int symbolizer_locate(struct symbolizer *symbolizer, const struct event_frame *frame, uint64_t time,
		      struct symbol_resolution *resolution)
{
	bool lines = symbolizer->options.lines;
	symbolizer->options.lines = true;
	int result = symbolizer_resolve(symbolizer, frame, time, resolution);
	symbolizer->options.lines = lines;
	return result;
}

struct module_files *symbolizer_files_of(struct symbolizer *symbolizer, uint32_t id)
{
	struct named_module *module = module_by_id(symbolizer, id);
	return module ? &module->files : NULL;
}

bool symbolizer_demangles(const struct symbolizer *symbolizer)
{
	return !symbolizer->options.no_demangle;
}

void symbolizer_narrow_span(const struct symbolizer *symbolizer, uint32_t module, uint64_t address,
			    uint64_t time, uint64_t *since, uint64_t *until)
{
	uint64_t first, end;
	known_names_symbol_at(&module_by_id(symbolizer, module)->names, address, time, &first,
			      &end);
	*since = MAX(*since, first);
	*until = MIN(*until, end);
}

int symbolizer_find_definition(struct symbolizer *symbolizer, const struct event_frame *frame,
			       const char *raw, uint32_t level,
			       struct symbol_definition *definition)
{
	*definition = (struct symbol_definition){.file = ""};
	struct named_module *module = module_by_id(symbolizer, frame->module);
	if (!module || *own_name(frame))
		return 0;
	int count = find_lines(symbolizer, module, frame->address, raw, DETAIL_DECL);
	TRY(count);
	/* A resolution leaves out the inlined levels that have no name, and so does this count. */
	for (int i = count - 1; i >= 0; i--) {
		const struct event_line *line = &symbolizer->lines[i];
		if ((i < count - 1 && !*line->function) || level--)
			continue;
		definition->line = line->decl_line;
		definition->file = string_pool_copy(&symbolizer->strings, line->decl_file ?: "");
		break;
	}
	return definition->file ? 0 : -ENOMEM;
}

int symbolizer_find_parameters(struct symbolizer *symbolizer, const char *raw,
			       const char **parameters)
{
	struct buffer *text = &symbolizer->text;
	buffer_clear(text);
	bool found = demangle_parameters(raw, text);
	*parameters = string_pool_copy(&symbolizer->strings, found ? buffer_text(text) : "");
	return *parameters ? buffer_status(text) : -ENOMEM;
}

bool symbolizer_has_other_names(const struct symbolizer *symbolizer, uint32_t module_id)
{
	const struct named_module *module = module_by_id(symbolizer, module_id);
	return module && module->names.others.count;
}

int symbolizer_other_names(struct symbolizer *symbolizer, uint32_t module_id, uint64_t start,
			   struct other_names *shown)
{
	const struct named_module *module = module_by_id(symbolizer, module_id);
	const struct other_names *raw = module ? known_names_others(&module->names, start) : NULL;
	shown->count = raw ? raw->count : 0;
	if (!raw)
		return 0;
	struct symbol_level own;
	struct symbol_level other;
	TRY(set_name(symbolizer, raw_name(symbolizer, known_names_symbol(&module->names, start)),
		     module, &own));
	for (uint32_t i = 0; i < raw->count; i++) {
		TRY(set_name(symbolizer, raw->names[i], module, &other));
		/* Overloads differ only in what demangling leaves out. */
		shown->names[i] = other.name == own.name ? other.raw : other.name;
	}
	return 0;
}

const char *symbolizer_warning(const struct symbolizer *symbolizer, size_t index)
{
	const struct string_pool *warnings = &symbolizer->sources.warnings;
	return index + 1 < string_pool_count(warnings)
		       ? string_pool_text(warnings, (uint32_t)index + 1)
		       : NULL;
}

static int pack_symbol(struct symbolizer *symbolizer, const struct known_names *names,
		       struct known_symbol *symbol, uint32_t module, const struct event_sink *sink,
		       struct error *error)
{
	if (!symbol || symbol->pack_segment == symbolizer->pack_segment)
		return 0;
	symbol->pack_segment = symbolizer->pack_segment;
	struct event event = {
		.type = EVENT_SYMBOL,
		.symbol = {module, symbol->start, symbol->size, raw_name(symbolizer, symbol),
			   symbol->born, symbol->died == UINT64_MAX ? 0 : symbol->died},
	};
	TRY(event_send(sink, &event, error));
	const struct other_names *others = known_names_others(names, symbol->start);
	for (uint32_t i = 0; others && i < others->count; i++) {
		event.symbol =
			(struct event_symbol){module, symbol->start, .name = others->names[i]};
		TRY(event_send(sink, &event, error));
	}
	return 0;
}

int symbolizer_pack_frame(struct symbolizer *symbolizer, const struct event_frame *frame,
			  uint32_t packed_module, const struct event_sink *sink,
			  struct error *error)
{
	struct named_module *module = module_by_id(symbolizer, frame->module);
	if (!module || *own_name(frame))
		return 0;
	struct known_symbol *symbol = NULL;
	if (module->identity.kind == MODULE_JIT) {
		range_index_for_each(probe, &module->names.ranges, frame->address)
			TRY(pack_symbol(symbolizer, &module->names,
					&module->names.symbols.items[probe.id], packed_module, sink,
					error));
	} else if (find_symbol(symbolizer, module, frame->address, &symbol) < 0) {
		return error_no_memory(error);
	}
	TRY(pack_symbol(symbolizer, &module->names, symbol, packed_module, sink, error));

	int count = find_lines(symbolizer, module, frame->address, raw_name(symbolizer, symbol),
			       DETAIL_DECL);
	if (count < 0)
		return error_no_memory(error);
	struct event event = {
		.type = EVENT_LINES,
		.lines = {packed_module, frame->address, (uint32_t)count, symbolizer->lines},
	};
	return count ? event_send(sink, &event, error) : 0;
}

void symbolizer_pack_restart(struct symbolizer *symbolizer)
{
	symbolizer->pack_segment++;
}
