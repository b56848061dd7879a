/*
 * The extents of functions. libdw splits a CFI section into entries but does not reveal the range
 * that one covers, so its two leading addresses are decoded here.
 */
#include <dwarf.h>

#include "base/cursor.h"
#include "lib/object/frame_screen.h"
#include "lib/object/frame_table.h"
#include "lib/object/object_private.h"

enum {
	ENCODING_FORMAT = 0x0f,
	ENCODING_BASE = 0xf0,
	HEADER_VERSION = 1,
	/* What every linker writes: pairs of 32-bit offsets from the header. */
	HEADER_TABLE_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4,
};

struct header_entry {
	int32_t function;
	int32_t entry;
};

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding, bool is_64_bit)
{
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
		return cursor_fixed(cursor, is_64_bit ? 8 : 4);
	case DW_EH_PE_uleb128:
		return cursor_varint(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

/* `here` is the address of the bytes being read. */
static uint64_t read_address(struct cursor *cursor, uint8_t encoding, bool is_64_bit, uint64_t here)
{
	uint64_t value = read_encoded(cursor, encoding, is_64_bit);
	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		value += here;
	else if (encoding & ENCODING_BASE)
		cursor_fail(cursor);
	return is_64_bit ? value : (uint32_t)value;
}

bool frame_header_target(const struct object *object, uint64_t *address)
{
	const struct object_segment *place = &object->eh_frame_header;
	uint8_t bytes[12];
	struct cursor header =
		cursor_over(bytes, object_read_at(object, place->offset, bytes,
						  MIN(place->file_size, sizeof(bytes))));
	uint8_t version = cursor_u8(&header);
	uint8_t encoding = cursor_u8(&header);
	cursor_u16(&header);
	*address = read_address(&header, encoding, object->is_64_bit, place->address + 4);
	return version == HEADER_VERSION && !header.failed;
}

static const unsigned char *identity(const struct frame_table *table)
{
	return (const unsigned char *)elf_getident(table->elf, NULL);
}

static bool is_64_bit(const struct frame_table *table)
{
	return identity(table)[EI_CLASS] == ELFCLASS64;
}

/* As dwarf_next_cfi(): 0 for an entry, 1 at the end, -1 for a damaged entry. */
static int read_entry(const struct frame_table *table, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	if (offset >= table->entries->d_size)
		return 1;
	return dwarf_next_cfi(identity(table), table->entries, !table->dwarf, offset, next, entry);
}

static uint8_t address_encoding(const struct frame_table *table, const Dwarf_CIE *cie)
{
	if (cie->augmentation[0] != 'z')
		return DW_EH_PE_absptr;
	struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&data);
		if (*letter == 'L')
			cursor_u8(&data);
		else if (*letter == 'P')
			read_encoded(&data, cursor_u8(&data), is_64_bit(table));
	}
	return DW_EH_PE_absptr;
}

static bool entry_extent(const struct frame_table *table, const Dwarf_CFI_Entry *entry,
			 struct object_extent *extent)
{
	Dwarf_CFI_Entry common;
	Dwarf_Off next;
	if (dwarf_cfi_cie_p(entry) || read_entry(table, entry->fde.CIE_pointer, &next, &common) ||
	    !dwarf_cfi_cie_p(&common) || entry->fde.end < entry->fde.start)
		return false;
	uint8_t encoding = address_encoding(table, &common.cie);
	const uint8_t *start = entry->fde.start;
	struct cursor fields = cursor_over(start, (size_t)(entry->fde.end - start));
	uint64_t offset = (uint64_t)(start - (const uint8_t *)table->entries->d_buf);
	extent->start =
		read_address(&fields, encoding, is_64_bit(table), table->entries_address + offset);
	extent->end = extent->start + read_encoded(&fields, encoding, is_64_bit(table));
	return !fields.failed && extent->start < extent->end;
}

/* The header's sorted table, or NULL if it has none that we can search. */
static const uint8_t *header_entries(const struct frame_table *table, size_t *count)
{
	if (!table->header)
		return NULL;
	struct cursor header = cursor_over(table->header->d_buf, table->header->d_size);
	cursor_u8(&header);
	uint8_t target_encoding = cursor_u8(&header);
	uint8_t count_encoding = cursor_u8(&header);
	if (cursor_u8(&header) != HEADER_TABLE_ENCODING)
		return NULL;
	read_encoded(&header, target_encoding, is_64_bit(table));
	*count = read_encoded(&header, count_encoding, is_64_bit(table));
	const uint8_t *entries = cursor_array(&header, *count, sizeof(struct header_entry));
	return header.failed ? NULL : entries;
}

static struct header_entry header_entry_at(const uint8_t *entries, size_t at)
{
	struct header_entry entry;
	memcpy(&entry, entries + at * sizeof(entry), sizeof(entry));
	return entry;
}

/* Counted from the lowest address that the header could hold, so that nothing wraps. */
static uint64_t start_in_header(const void *entries, size_t at)
{
	return (uint64_t)((int64_t)header_entry_at(entries, at).function - INT32_MIN);
}

static uint64_t start_in_list(const void *functions, size_t at)
{
	return ((const struct frame_function *)functions)[at].extent.start;
}

static int compare_starts(const void *left, const void *right)
{
	const struct frame_function *a = left;
	const struct frame_function *b = right;
	return COMPARE(a->extent.start, b->extent.start);
}

static int list_functions(struct frame_table *table)
{
	for (Dwarf_Off offset = 0, next = 0;; offset = next) {
		Dwarf_CFI_Entry entry;
		struct object_extent extent;
		int result = read_entry(table, offset, &next, &entry);
		if (result > 0 || next <= offset)
			break;
		/* The linker leaves the entries of discarded functions at address 0. */
		if (!result && entry_extent(table, &entry, &extent) && extent.start)
			TRY(vector_append(&table->listed, (struct frame_function){extent, offset}));
	}
	vector_sort(&table->listed, compare_starts);
	table->count = table->listed.count;
	return start_index_build(&table->index, table->listed.items, table->listed.count,
				 start_in_list);
}

static int compare_header_entries(const void *left, const void *right)
{
	return COMPARE(start_in_header(left, 0), start_in_header(right, 0));
}

/* lld puts code that lies before the header last. libdw searches the same copy, and gains too. */
static int index_header(struct frame_table *table)
{
	int result = start_index_build(&table->index, table->sorted, table->count, start_in_header);
	if (result != -EINVAL)
		return result;
	qsort((uint8_t *)table->sorted, table->count, sizeof(struct header_entry),
	      compare_header_entries);
	return start_index_build(&table->index, table->sorted, table->count, start_in_header);
}

bool frame_table_index(struct frame_table *table)
{
	table->sorted = header_entries(table, &table->count);
	if (table->sorted ? index_header(table) : list_functions(table))
		return false;
	table->first_spans = calloc(table->count + 1, sizeof(*table->first_spans));
	return table->first_spans;
}

size_t frame_table_find(const struct frame_table *table, uint64_t address)
{
	if (table->sorted)
		address -= table->header_address + (uint64_t)INT32_MIN;
	return start_index_count_up_to(&table->index, address);
}

void frame_table_prefetch_search(const struct frame_table *table, size_t number)
{
	for (size_t low = 0, high = table->sorted ? table->count : 0; low < high;) {
		size_t middle = (low + high) / 2;
		__builtin_prefetch(table->sorted + middle * sizeof(struct header_entry));
		low = middle < number ? middle + 1 : low;
		high = middle < number ? high : middle;
	}
}

/* False unless it covers `address`. */
static bool read_function(const struct frame_table *table, size_t number, uint64_t address,
			  Dwarf_CFI_Entry *entry, struct object_extent *extent)
{
	if (!number)
		return false;
	Dwarf_Off offset =
		table->sorted ? table->header_address - table->entries_address +
					(uint64_t)header_entry_at(table->sorted, number - 1).entry
			      : table->listed.items[number - 1].entry;
	return !read_entry(table, offset, &offset, entry) && entry_extent(table, entry, extent) &&
	       extent->start <= address && address < extent->end;
}

bool frame_table_function(const struct frame_table *table, uint64_t address,
			  struct object_extent *function)
{
	Dwarf_CFI_Entry entry;
	struct object_extent extent;
	if (!read_function(table, frame_table_find(table, address), address, &entry, &extent))
		return false;
	*function = extent;
	return true;
}

static struct cursor between(const uint8_t *start, const uint8_t *end)
{
	return cursor_over(start, start < end ? (size_t)(end - start) : 0);
}

static bool is_modest(const struct frame_table *table, const Dwarf_FDE *own)
{
	Dwarf_CFI_Entry common;
	Dwarf_Off next;
	if (read_entry(table, own->CIE_pointer, &next, &common))
		return false;
	const Dwarf_CIE *cie = &common.cie;
	uint8_t encoding = address_encoding(table, cie);
	struct cursor rest = between(own->start, own->end);
	read_encoded(&rest, encoding, is_64_bit(table));
	size_t size = (encoding & 7) == DW_EH_PE_uleb128 ? 0 : (size_t)(rest.at - own->start);
	read_encoded(&rest, encoding, is_64_bit(table));
	cursor_bytes(&rest, cie->augmentation[0] == 'z' ? cursor_varint(&rest)
							: cie->fde_augmentation_data_size);
	return frame_instructions_are_modest(rest, size) &&
	       frame_instructions_are_modest(
		       between(cie->initial_instructions, cie->initial_instructions_end), size);
}

bool frame_table_is_safe_at(const struct frame_table *table, size_t number, uint64_t address,
			    uint64_t *end)
{
	Dwarf_CFI_Entry entry;
	struct object_extent extent;
	if (!read_function(table, number, address, &entry, &extent))
		return false;
	*end = extent.end;
	return table->first_spans[number] || is_modest(table, &entry.fde);
}
