#include "lib/object/go_table.h"

#include <gelf.h>

#include "base/cursor.h"
#include "lib/object/file_string.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The words of the header, after its first eight bytes. */
enum {
	WORD_FUNCTION_COUNT = 0,
	WORD_TEXT = 2,
	WORD_NAMES = 3,
	WORD_FUNCTIONS = 7,
	WORD_COUNT,
};

/* The layout of a row in the index of functions, and also of the start of a function's record. */
struct go_row {
	uint32_t entry;	 /* from the start of the text */
	uint32_t offset; /* of the record, or of the name */
};

void go_table_init(struct go_table *table, const struct object *object)
{
	*table = (struct go_table){0};
	GElf_Shdr section;
	if (!gelf_getshdr(object_section(object, ".gopclntab"), &section) &&
	    !gelf_getshdr(object_section(object, ".data.rel.ro.gopclntab"), &section))
		return;
	uint8_t bytes[8 + 8 * WORD_COUNT];
	struct cursor header =
		cursor_over(bytes, object_read_at(object, section.sh_offset, bytes, sizeof(bytes)));
	uint32_t magic = cursor_u32(&header);
	cursor_bytes(&header, 4);
	uint64_t words[WORD_COUNT];
	for (size_t i = 0; i < WORD_COUNT; i++)
		words[i] = cursor_fixed(&header, object_info(object)->is_64_bit ? 8 : 4);
	if (header.failed || section.sh_type == SHT_NOBITS ||
	    (magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    words[WORD_FUNCTION_COUNT] >= section.sh_size / sizeof(struct go_row))
		return;

	/*
	 * Where the header lacks the start of Go's text, it is the start of .text unless C code was
	 * linked in, which brings an .init section.
	 */
	GElf_Shdr text;
	if (!words[WORD_TEXT] && !object_section(object, ".init") &&
	    gelf_getshdr(object_section(object, ".text"), &text))
		words[WORD_TEXT] = text.sh_addr;
	if (words[WORD_TEXT])
		*table = (struct go_table){
			.text = words[WORD_TEXT],
			.function_count = words[WORD_FUNCTION_COUNT],
			.functions = section.sh_offset + words[WORD_FUNCTIONS],
			.names = section.sh_offset + words[WORD_NAMES],
			.end = section.sh_offset + section.sh_size,
		};
}

static struct go_row read_row(const struct go_table *table, const struct object *object,
			      uint64_t offset)
{
	struct go_row row = {0};
	object_read_at(object, table->functions + offset, &row, sizeof(row));
	return row;
}

bool go_table_find(const struct go_table *table, const struct object *object, uint64_t address,
		   struct object_extent *function, struct buffer *name)
{
	if (!table->function_count || address < table->text)
		return false;
	uint64_t wanted = address - table->text;
	uint64_t low = 0;
	for (uint64_t high = table->function_count; high - low > 1;) {
		uint64_t middle = low + (high - low) / 2;
		if (read_row(table, object, middle * sizeof(struct go_row)).entry <= wanted)
			low = middle;
		else
			high = middle;
	}
	/* One more row follows the last function's, to mark its end. */
	struct go_row row = read_row(table, object, low * sizeof(row));
	struct go_row next = read_row(table, object, (low + 1) * sizeof(row));
	struct go_row record = read_row(table, object, row.offset);
	if (wanted < row.entry || wanted >= next.entry || record.entry != row.entry)
		return false;
	*function = (struct object_extent){table->text + row.entry, table->text + next.entry};
	file_string_read(object, table->names + record.offset, table->end, name);
	return true;
}
