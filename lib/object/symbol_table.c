#include "lib/object/symbol_table.h"

#include "lib/object/alias.h"
#include "lib/object/file_string.h"

enum {
	TABLE_BYTES_MAX = 256 << 20,
	SYMBOL_SIZE_MAX = (1 << 27) - 1,
	ALIASES_MAX = 64, /* identical code folding can give one address thousands */
	NESTED_MAX = 64,  /* How many symbols inside another one a search steps back over. */
	COPY_BYTES_MAX = 4 << 20,
	DIGIT_BITS = 11,
};

GElf_Sym symbol_table_decode(struct cursor *bytes, bool wide)
{
	GElf_Sym symbol = {.st_name = cursor_u32(bytes)};
	if (!wide) {
		symbol.st_value = cursor_u32(bytes);
		symbol.st_size = cursor_u32(bytes);
	}
	symbol.st_info = cursor_u8(bytes);
	symbol.st_other = cursor_u8(bytes);
	symbol.st_shndx = cursor_u16(bytes);
	if (wide) {
		symbol.st_value = cursor_u64(bytes);
		symbol.st_size = cursor_u64(bytes);
	}
	return symbol;
}

/* How much code lies between the symbol and the end of its section. */
static uint64_t code_after(const struct object *object, const GElf_Sym *symbol)
{
	GElf_Shdr section;
	if (!gelf_getshdr(elf_getscn(object_elf(object), symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return 0;
	uint64_t within = symbol->st_value - section.sh_addr;
	return within < section.sh_size ? section.sh_size - within : 0;
}

/* Whether a symbol is a tool's mark and not a function, such as ".L3", ".annobin_x" or "$x". */
static bool is_mark(const struct symbol_source *source, const GElf_Sym *symbol)
{
	char first = 0;
	object_read_at(source->object, source->strings.start + symbol->st_name, &first, 1);
	return first == '.' || first == '$';
}

static int add_symbol(struct symbol_table *table, const GElf_Sym *symbol)
{
	const struct symbol_source *source = &table->sources[table->source_count - 1];
	int type = GELF_ST_TYPE(symbol->st_info);
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !symbol->st_name ||
	    symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return 0;
	uint64_t size = symbol->st_size;
	if (!size || type == STT_NOTYPE) {
		uint64_t room = code_after(source->object, symbol);
		if (!room || (type == STT_NOTYPE && is_mark(source, symbol)))
			return 0;
		size = size ? size : room;
	}
	return vector_append(&table->symbols,
			     (struct table_symbol){
				     .start = symbol->st_value,
				     .name = symbol->st_name,
				     .size = MIN(size, SYMBOL_SIZE_MAX),
				     .source = table->source_count - 1,
				     .local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
				     .weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
				     .unsized = !symbol->st_size,
			     });
}

static int add_symbols(struct symbol_table *table, const struct object *object,
		       const GElf_Shdr *section)
{
	bool wide = object_info(object)->is_64_bit;
	uint8_t bytes[2048 * sizeof(Elf64_Sym)];
	_Static_assert(sizeof(bytes) % sizeof(Elf32_Sym) == 0, "no symbol spans two reads");
	uint64_t size = MIN(section->sh_size, TABLE_BYTES_MAX);
	for (uint64_t done = 0; done < size; done += sizeof(bytes)) {
		size_t got = object_read_at(object, section->sh_offset + done, bytes,
					    MIN(sizeof(bytes), size - done));
		for (struct cursor symbols = cursor_over(bytes, got); symbols.left;) {
			GElf_Sym symbol = symbol_table_decode(&symbols, wide);
			if (!symbols.failed)
				TRY(add_symbol(table, &symbol));
		}
	}
	return 0;
}

int symbol_table_add(struct symbol_table *table, const struct object *object, uint32_t type)
{
	Elf *elf = object_elf(object);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr symbols;
		GElf_Shdr strings;
		if (!gelf_getshdr(section, &symbols) || symbols.sh_type != type)
			continue;
		if (table->source_count == SYMBOL_SOURCES_MAX ||
		    !gelf_getshdr(elf_getscn(elf, symbols.sh_link), &strings) ||
		    strings.sh_type != SHT_STRTAB ||
		    (symbols.sh_flags | strings.sh_flags) & SHF_COMPRESSED)
			return 0;
		table->sources[table->source_count++] = (struct symbol_source){
			object, {strings.sh_offset, strings.sh_offset + strings.sh_size}, NULL};
		return add_symbols(table, object, &symbols);
	}
	return 0;
}

/* A radix sort: the recorder does this while samples queue, and qsort takes ten times as long. */
static int sort_by_start(struct symbol_table *table)
{
	size_t count = table->symbols.count;
	AUTO_FREE struct table_symbol *spare = reallocarray(NULL, count, sizeof(*spare));
	if (!spare)
		return -ENOMEM;
	uint64_t varying = 0;
	vector_for_each(symbol, &table->symbols)
		varying |= symbol->start ^ table->symbols.items[0].start;

	const uint64_t mask = (1 << DIGIT_BITS) - 1;
	for (unsigned shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
		uint32_t places[(1 << DIGIT_BITS) + 1] = {0};
		struct table_symbol *from = table->symbols.items;
		for (size_t i = 0; i < count; i++)
			places[(from[i].start >> shift & mask) + 1]++;
		for (size_t digit = 1; digit < ARRAY_LENGTH(places); digit++)
			places[digit] += places[digit - 1];
		for (size_t i = 0; i < count; i++)
			spare[places[from[i].start >> shift & mask]++] = from[i];
		table->symbols.items = spare;
		table->symbols.capacity = count;
		spare = from;
	}
	return 0;
}

/*
 * Drops the symbols with no size that lie at the start of a sized function or inside it, and ends
 * the others at the next symbol. Aliases all get the size of the largest.
 */
static void settle_sizes(struct symbol_table *table)
{
	struct table_symbol *symbols = table->symbols.items;
	size_t count = table->symbols.count;
	size_t kept = 0;
	uint64_t covered = 0;
	for (size_t first = 0, end; first < count; first = end) {
		uint64_t start = symbols[first].start;
		for (end = first; end < count && symbols[end].start == start; end++)
			if (!symbols[end].unsized)
				covered = MAX(covered, start + symbols[end].size);
		size_t aliases = kept;
		uint64_t size = 0;
		for (size_t i = first; i < end; i++) {
			if (symbols[i].unsized && start < covered)
				continue;
			size = MAX(size, symbols[i].size);
			symbols[kept++] = symbols[i];
		}
		if (symbols[aliases].unsized && end < count)
			size = MIN(size, symbols[end].start - start);
		while (aliases < kept)
			symbols[aliases++].size = size;
	}
	table->symbols.count = kept;
}

static uint64_t start_of(const void *symbols, size_t at)
{
	return ((const struct table_symbol *)symbols)[at].start;
}

int symbol_table_finish(struct symbol_table *table)
{
	if (!table->symbols.count)
		return 0;
	TRY(sort_by_start(table));
	settle_sizes(table);
	return start_index_build(&table->index, table->symbols.items, table->symbols.count,
				 start_of);
}

const struct table_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct table_symbol *symbols = table->symbols.items;
	size_t end = start_index_count_up_to(&table->index, address);
	for (size_t i = end; i > 0 && end - i < NESTED_MAX; i--) {
		uint64_t start = symbols[i - 1].start;
		if (address - start >= symbols[i - 1].size)
			continue;
		if (i > 1 && symbols[i - 2].start == start)
			return &symbols[start ? start_index_count_up_to(&table->index, start - 1)
					      : 0];
		return &symbols[i - 1];
	}
	return NULL;
}

static uint64_t strings_size(const struct symbol_source *source)
{
	return source->strings.end - source->strings.start;
}

void symbol_table_copy_names(struct symbol_table *table)
{
	for (uint32_t i = 0; i < table->source_count; i++) {
		struct symbol_source *source = &table->sources[i];
		uint64_t size = strings_size(source);
		AUTO_FREE char *copy =
			source->copy || size > COPY_BYTES_MAX ? NULL : malloc(size + 1);
		if (!copy ||
		    object_read_at(source->object, source->strings.start, copy, size) != size ||
		    object_has_changed(source->object))
			continue;
		copy[size] = 0;
		source->copy = TAKE(copy);
	}
}

bool symbol_table_has_copies(const struct symbol_table *table)
{
	for (uint32_t i = 0; i < table->source_count; i++)
		if (!table->sources[i].copy)
			return false;
	return true;
}

size_t symbol_table_count_names(const struct symbol_table *table, const struct table_symbol *symbol)
{
	size_t left = table->symbols.count - (size_t)(symbol - table->symbols.items);
	size_t count = 1;
	while (count < MIN(left, ALIASES_MAX) && symbol[count].start == symbol->start)
		count++;
	return count;
}

const char *symbol_table_read_name(const struct symbol_table *table,
				   const struct table_symbol *symbol, struct buffer *text)
{
	const struct symbol_source *source = &table->sources[symbol->source];
	uint32_t offset = symbol->name;
	if (!source->copy)
		return file_string_read_symbol(source->object, source->strings.start + offset,
					       source->strings.end, text);
	const char *name = source->copy + MIN(offset, strings_size(source));
	size_t length = strnlen(name, FILE_STRING_LENGTH_MAX);
	const char *version = memchr(name, '@', length);
	buffer_clear(text);
	buffer_add(text, name, version ? (size_t)(version - name) : length);
	return buffer_text(text);
}

int symbol_table_name(const struct symbol_table *table, const struct table_symbol *symbol,
		      struct buffer *name)
{
	CLEANUP(buffer_deinit) struct buffer other = {0};
	bool local = false;
	for (size_t i = 0, count = symbol_table_count_names(table, symbol); i < count; i++) {
		struct buffer *text = i ? &other : name;
		struct alias alias = {symbol_table_read_name(table, &symbol[i], text),
				      symbol[i].local};
		TRY(buffer_status(text));
		if (i) {
			if (!*alias.name ||
			    !alias_is_better(alias, (struct alias){buffer_text(name), local}))
				continue;
			buffer_clear(name);
			buffer_add_text(name, alias.name);
		}
		local = alias.local;
	}
	return buffer_status(name);
}

size_t symbol_table_memory(const struct symbol_table *table)
{
	size_t bytes = table->symbols.capacity * sizeof(struct table_symbol) +
		       table->index.buckets * sizeof(*table->index.before);
	for (uint32_t i = 0; i < table->source_count; i++)
		bytes += table->sources[i].copy ? strings_size(&table->sources[i]) : 0;
	return bytes;
}

void symbol_table_deinit(struct symbol_table *table)
{
	for (uint32_t i = 0; i < table->source_count; i++)
		free(table->sources[i].copy);
	vector_deinit(&table->symbols);
	start_index_deinit(&table->index);
	table->source_count = 0;
}
