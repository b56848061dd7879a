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
	WORD_VALUES = 6,
	WORD_FUNCTIONS = 7,
	WORD_COUNT,
};

enum {
	MODULE_TEXT_WORD = 22, /* in the runtime's struct moduledata */
	/* Offsets in a function's record. */
	RECORD_FRAME_SIZES = 16,
	RECORD_FLAGS_1_18 = 37,
	RECORD_FLAGS_1_20 = 41,
	FLAG_MOVES_SP = 2,
	FRAME_SIZES_MAX = 4096, /* bytes of a function's table that are read */
};

/* The layout of a row in the index of functions, and also of the start of a function's record. */
struct go_row {
	uint32_t entry;	 /* from the start of the text */
	uint32_t offset; /* of the record, or of the name */
};

/*
 * Where the header lacks the start of Go's text, Go 1.26 and later have it in a section of its own.
 * Otherwise it is the start of .text, unless C code was linked in, which brings an .init section.
 */
static uint64_t find_text(const struct object *object)
{
	size_t word = object_info(object)->is_64_bit ? 8 : 4;
	uint64_t text = 0;
	GElf_Shdr section;
	if (gelf_getshdr(object_section(object, ".go.module"), &section))
		object_read_at(object, section.sh_offset + MODULE_TEXT_WORD * word, &text, word);
	if (!text && !object_section(object, ".init") &&
	    gelf_getshdr(object_section(object, ".text"), &section))
		text = section.sh_addr;
	return text;
}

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
	cursor_bytes(&header, 2);
	uint8_t instruction_size = cursor_u8(&header);
	cursor_u8(&header);
	uint64_t words[WORD_COUNT];
	for (size_t i = 0; i < WORD_COUNT; i++)
		words[i] = cursor_fixed(&header, object_info(object)->is_64_bit ? 8 : 4);
	if (header.failed || section.sh_type == SHT_NOBITS ||
	    (magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    words[WORD_FUNCTION_COUNT] >= section.sh_size / sizeof(struct go_row))
		return;

	words[WORD_TEXT] = words[WORD_TEXT] ?: find_text(object);
	if (words[WORD_TEXT])
		*table = (struct go_table){
			.text = words[WORD_TEXT],
			.function_count = words[WORD_FUNCTION_COUNT],
			.instruction_size = instruction_size,
			.flags_at = magic == MAGIC_1_18 ? RECORD_FLAGS_1_18 : RECORD_FLAGS_1_20,
			.functions = section.sh_offset + words[WORD_FUNCTIONS],
			.names = section.sh_offset + words[WORD_NAMES],
			.values = section.sh_offset + words[WORD_VALUES],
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

/* Also gives the offset of the function's record, from the start of the index. */
static bool find_function(const struct go_table *table, const struct object *object,
			  uint64_t address, struct object_extent *function, uint32_t *record)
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
	if (wanted < row.entry || wanted >= next.entry ||
	    read_row(table, object, row.offset).entry != row.entry)
		return false;
	*function = (struct object_extent){table->text + row.entry, table->text + next.entry};
	*record = row.offset;
	return true;
}

bool go_table_find(const struct go_table *table, const struct object *object, uint64_t address,
		   struct object_extent *function, struct buffer *name)
{
	uint32_t record;
	if (!find_function(table, object, address, function, &record))
		return false;
	file_string_read(object, table->names + read_row(table, object, record).offset, table->end,
			 name);
	return true;
}

/* The table of frame sizes is pairs of a change in the size and the instructions that it lasts. */
bool go_table_frame(const struct go_table *table, const struct object *object, uint64_t address,
		    struct go_frame *frame)
{
	struct object_extent function;
	uint32_t record, sizes = 0;
	uint8_t flags = 0, bytes[FRAME_SIZES_MAX];
	if (!find_function(table, object, address, &function, &record))
		return false;
	object_read_at(object, table->functions + record + RECORD_FRAME_SIZES, &sizes,
		       sizeof(sizes));
	object_read_at(object, table->functions + record + table->flags_at, &flags, sizeof(flags));
	struct cursor pairs = cursor_over(
		bytes, object_read_at(object, table->values + sizes, bytes, sizeof(bytes)));
	*frame = (struct go_frame){.size = UINT32_MAX, .moves_sp = flags & FLAG_MOVES_SP};
	for (uint64_t end = function.start; end <= address;) {
		int64_t change = cursor_zigzag(&pairs);
		end += cursor_varint(&pairs) * table->instruction_size;
		if (!sizes || !change || pairs.failed)
			return false;
		frame->size += (uint32_t)change;
	}
	return true;
}
