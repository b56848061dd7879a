#include "object/functions.h"

#include <gelf.h>

#include "lib/object/alias.h"
#include "lib/object/folded.h"
#include "lib/object/forwarder.h"
#include "lib/object/go_table.h"
#include "lib/object/mini_debug.h"
#include "lib/object/plt.h"
#include "lib/object/symbol_table.h"

enum {
	VDSO_SYMBOLS_MAX = 64,
	/*
	 * After this many names, reading each by itself has cost as much as copying a string table.
	 */
	NAMES_READ_SINGLY = 200,
};

struct function_finder {
	struct object *object; /* the debug file, if there is nothing else */
	struct object *debug;
	struct object *mini_debug; /* owned */
	struct symbol_table table;
	struct plt plt;
	struct go_table go;
	bool is_vdso;
	bool may_be_folded;
	const struct table_symbol *named_by; /* NULL if `name` is not a symbol's */
	struct buffer name;
	struct buffer other_names;
	struct id_map sent; /* the size of each function sent, by its start */
	uint64_t names_sent;
};

/* A function whose name, if it is a symbol's, has not been read yet. */
struct match {
	struct object_extent code;
	const struct table_symbol *symbol;
	bool is_stub;
};

bool function_finder_has_all_names(const struct object *object)
{
	GElf_Shdr header;
	return gelf_getshdr(object_section(object, ".symtab"), &header) &&
	       header.sh_type == SHT_SYMTAB;
}

static int load_symbols(struct function_finder *finder)
{
	struct symbol_table *table = &finder->table;
	/*
	 * A .symtab may lack names that .dynsym has: `strip -K` and MiniDebugInfo keep only some.
	 */
	TRY(symbol_table_add(table, finder->object, SHT_DYNSYM));
	if (finder->debug && function_finder_has_all_names(finder->debug)) {
		TRY(symbol_table_add(table, finder->debug, SHT_SYMTAB));
	} else if (function_finder_has_all_names(finder->object)) {
		TRY(symbol_table_add(table, finder->object, SHT_SYMTAB));
	} else {
		TRY(mini_debug_open(finder->object, &finder->mini_debug));
		if (finder->mini_debug)
			TRY(symbol_table_add(table, finder->mini_debug, SHT_SYMTAB));
	}
	return symbol_table_finish(table);
}

static bool is_vdso(struct function_finder *finder)
{
	const struct symbol_table *table = &finder->table;
	for (size_t i = 0; table->symbols.count <= VDSO_SYMBOLS_MAX && i < table->symbols.count;
	     i++)
		if (!symbol_table_name(table, &table->symbols.items[i], &finder->name) &&
		    alias_is_of_vdso(buffer_text(&finder->name)))
			return true;
	return false;
}

struct function_finder *function_finder_create(struct object *object, struct object *debug)
{
	CLEANUP(function_finder_destroyp)
	struct function_finder *finder = calloc(1, sizeof(*finder));
	if (!finder)
		return NULL;
	finder->object = object ? object : debug;
	finder->debug = debug;
	if (load_symbols(finder) < 0)
		return NULL;
	finder->is_vdso = is_vdso(finder);
	finder->may_be_folded = folded_code_is_possible(object) || folded_code_is_possible(debug);
	plt_init(&finder->plt, finder->object);
	go_table_init(&finder->go, finder->object);
	return TAKE(finder);
}

void function_finder_destroy(struct function_finder *finder)
{
	if (!finder)
		return;
	symbol_table_deinit(&finder->table);
	object_destroy(finder->mini_debug);
	buffer_deinit(&finder->name);
	buffer_deinit(&finder->other_names);
	id_map_deinit(&finder->sent);
	free(finder);
}

static struct match match_symbol(const struct table_symbol *symbol)
{
	return (struct match){{symbol->start, symbol->start + symbol->size}, symbol, false};
}

static bool match_stub(struct function_finder *finder, uint64_t address, struct match *match)
{
	struct plt_stub stub;
	if (!plt_find(&finder->plt, finder->object, address, &stub, &finder->name))
		return false;
	const struct table_symbol *resolver =
		stub.resolver ? symbol_table_find(&finder->table, stub.resolver) : NULL;
	*match = (struct match){.code = stub.code, .is_stub = true};
	if (resolver && resolver->start == stub.resolver)
		match->symbol = resolver;
	return true;
}

/* Some of the vdso's exported functions only jump to the nameless one that does their work. */
static const struct table_symbol *find_forwarder(const struct function_finder *finder,
						 uint64_t target)
{
	if (!finder->is_vdso)
		return NULL;
	vector_for_each(symbol, &finder->table.symbols)
		if (forwarder_target(finder->object, symbol->start) == target)
			return symbol;
	return NULL;
}

static bool match_address(struct function_finder *finder, uint64_t address, struct match *match)
{
	buffer_clear(&finder->name);
	*match = (struct match){0};
	const struct table_symbol *symbol = symbol_table_find(&finder->table, address);
	if (symbol && !symbol->unsized) {
		*match = match_symbol(symbol);
		return true;
	}
	if (match_stub(finder, address, match) ||
	    go_table_find(&finder->go, finder->object, address, &match->code, &finder->name))
		return true;

	bool has_extent = object_function(finder->object, address, &match->code);
	/* A symbol with no size does not name a function that, by its CFI, starts after it. */
	if (!symbol || (has_extent && match->code.start > symbol->start)) {
		if (has_extent)
			match->symbol = find_forwarder(finder, match->code.start);
		return has_extent;
	}
	uint64_t end = match->code.end;
	*match = match_symbol(symbol);
	if (has_extent)
		match->code.end = MIN(match->code.end, end);
	return true;
}

static int name_match(struct function_finder *finder, const struct match *match,
		      struct event_symbol *symbol)
{
	finder->named_by = match->is_stub ? NULL : match->symbol;
	if (match->symbol)
		TRY(symbol_table_name(&finder->table, match->symbol, &finder->name));
	if (match->is_stub && finder->name.size)
		buffer_add_text(&finder->name, "@plt");
	symbol->start = match->code.start;
	symbol->size = match->code.end - match->code.start;
	symbol->name = buffer_text(&finder->name);
	return buffer_status(&finder->name);
}

int function_finder_find(struct function_finder *finder, uint64_t address,
			 struct event_symbol *symbol)
{
	struct match match;
	if (!match_address(finder, address, &match))
		return 0;
	TRY(name_match(finder, &match, symbol));
	return 1;
}

int function_finder_other_names(struct function_finder *finder, struct other_names *others)
{
	others->count = 0;
	if (!finder->may_be_folded || !finder->named_by)
		return 0;
	return folded_find_names(&finder->table, finder->named_by, buffer_text(&finder->name),
				 &finder->other_names, others);
}

static bool files_have_changed(const struct function_finder *finder)
{
	return object_has_changed(finder->object) ||
	       (finder->debug && object_has_changed(finder->debug));
}

int function_finder_send(struct function_finder *finder, uint32_t module, uint64_t address,
			 const struct event_sink *sink, struct error *error)
{
	struct match match;
	if (!match_address(finder, address, &match))
		return 0;
	uint32_t size = (uint32_t)MIN(match.code.end - match.code.start, UINT32_MAX);
	const uint32_t *sent = id_map_find(&finder->sent, match.code.start);
	if (sent && *sent >= size)
		return 0;
	if (match.symbol && ++finder->names_sent == NAMES_READ_SINGLY)
		symbol_table_copy_names(&finder->table);
	struct event event = {.type = EVENT_SYMBOL, .symbol.module = module};
	struct other_names others;
	if (name_match(finder, &match, &event.symbol) < 0 ||
	    function_finder_other_names(finder, &others) < 0 ||
	    id_map_set(&finder->sent, match.code.start, size) < 0)
		return error_no_memory(error);
	/* A name that was read from a file after it was rewritten would be another program's. */
	bool was_read = match.is_stub || !match.symbol || !symbol_table_has_copies(&finder->table);
	if (was_read && *event.symbol.name && files_have_changed(finder))
		event.symbol.name = "";
	if (!*event.symbol.name)
		others.count = 0;
	TRY(event_send(sink, &event, error));
	event.symbol.size = 0;
	for (uint32_t i = 0; i < others.count; i++) {
		event.symbol.name = others.names[i];
		TRY(event_send(sink, &event, error));
	}
	return 0;
}

void function_finder_restart(struct function_finder *finder)
{
	id_map_clear(&finder->sent);
}

size_t function_finder_memory(const struct function_finder *finder)
{
	return symbol_table_memory(&finder->table) +
	       finder->sent.capacity * sizeof(struct id_map_entry) +
	       (finder->mini_debug ? finder->table.symbols.count * MINI_DEBUG_BYTES_PER_SYMBOL : 0);
}
