/*
 * libdw splits a CFI section into entries, but does not reveal which addresses an entry covers. So
 * the start and the length at the beginning of each FDE are decoded here.
 */
#include "lib/object/fde_index.h"

#include <dwarf.h>

#include "lib/object/frame_screen.h"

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

bool fde_header_target(struct cursor header, uint64_t here, bool is_64_bit, uint64_t *address)
{
	uint8_t version = cursor_u8(&header);
	uint8_t encoding = cursor_u8(&header);
	cursor_u16(&header);
	*address = read_address(&header, encoding, is_64_bit, here + 4);
	return version == HEADER_VERSION && !header.failed;
}

static bool is_64_bit(const struct fde_index *index)
{
	return index->section.identity[EI_CLASS] == ELFCLASS64;
}

/* As dwarf_next_cfi(): 0 for an entry, 1 at the end, -1 for a damaged entry. */
static int read_entry(const struct fde_index *index, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	if (offset >= index->section.entries->d_size)
		return 1;
	return dwarf_next_cfi(index->section.identity, index->section.entries,
			      index->section.is_eh_frame, offset, next, entry);
}

static uint8_t address_encoding(const struct fde_index *index, const Dwarf_CIE *cie)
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
			read_encoded(&data, cursor_u8(&data), is_64_bit(index));
	}
	return DW_EH_PE_absptr;
}

static struct cursor between(const uint8_t *start, const uint8_t *end)
{
	return cursor_over(start, start < end ? (size_t)(end - start) : 0);
}

static bool entry_extent(const struct fde_index *index, const Dwarf_CFI_Entry *entry,
			 struct object_extent *extent)
{
	Dwarf_CFI_Entry common;
	Dwarf_Off next;
	if (dwarf_cfi_cie_p(entry) || read_entry(index, entry->fde.CIE_pointer, &next, &common) ||
	    !dwarf_cfi_cie_p(&common))
		return false;
	uint8_t encoding = address_encoding(index, &common.cie);
	const uint8_t *start = entry->fde.start;
	struct cursor fields = between(start, entry->fde.end);
	uint64_t offset = (uint64_t)(start - (const uint8_t *)index->section.entries->d_buf);
	extent->start = read_address(&fields, encoding, is_64_bit(index),
				     index->section.entries_address + offset);
	extent->end = extent->start + read_encoded(&fields, encoding, is_64_bit(index));
	return !fields.failed && extent->start < extent->end;
}

/* The header's sorted table, or NULL if it has none that we can search. */
static const uint8_t *header_entries(const struct fde_index *index, size_t *count)
{
	if (!index->section.header)
		return NULL;
	struct cursor header =
		cursor_over(index->section.header->d_buf, index->section.header->d_size);
	cursor_u8(&header);
	uint8_t target_encoding = cursor_u8(&header);
	uint8_t count_encoding = cursor_u8(&header);
	if (cursor_u8(&header) != HEADER_TABLE_ENCODING)
		return NULL;
	read_encoded(&header, target_encoding, is_64_bit(index));
	*count = read_encoded(&header, count_encoding, is_64_bit(index));
	const uint8_t *entries = cursor_array(&header, *count, sizeof(struct header_entry));
	return header.failed ? NULL : entries;
}

static struct header_entry header_entry_at(const uint8_t *entries, size_t at)
{
	struct header_entry entry;
	memcpy(&entry, entries + at * sizeof(entry), sizeof(entry));
	return entry;
}

/*
 * The header holds signed offsets. They are shifted to start at 0, so that they sort as unsigned.
 */
static uint64_t start_in_header(const void *entries, size_t at)
{
	return (uint64_t)((int64_t)header_entry_at(entries, at).function - INT32_MIN);
}

static uint64_t start_in_list(const void *functions, size_t at)
{
	return ((const struct listed_fde *)functions)[at].extent.start;
}

static int compare_starts(const void *left, const void *right)
{
	const struct listed_fde *a = left;
	const struct listed_fde *b = right;
	return COMPARE(a->extent.start, b->extent.start);
}

static int list_functions(struct fde_index *index)
{
	for (Dwarf_Off offset = 0, next = 0;; offset = next) {
		Dwarf_CFI_Entry entry;
		struct object_extent extent;
		int result = read_entry(index, offset, &next, &entry);
		if (result > 0 || next <= offset)
			break;
		/* The linker leaves the entries of discarded functions at address 0. */
		if (!result && entry_extent(index, &entry, &extent) && extent.start)
			TRY(vector_append(&index->listed, (struct listed_fde){extent, offset}));
	}
	vector_sort(&index->listed, compare_starts);
	index->count = index->listed.count;
	return start_index_build(&index->starts, index->listed.items, index->listed.count,
				 start_in_list);
}

static int compare_header_entries(const void *left, const void *right)
{
	return COMPARE(start_in_header(left, 0), start_in_header(right, 0));
}

/*
 * lld can leave the table unsorted: it puts last the functions that lie before the header. Sorting
 * our copy also mends libdw's search, which reads the same bytes.
 */
static int index_header(struct fde_index *index)
{
	int result =
		start_index_build(&index->starts, index->sorted, index->count, start_in_header);
	if (result != -EINVAL)
		return result;
	qsort((uint8_t *)index->sorted, index->count, sizeof(struct header_entry),
	      compare_header_entries);
	return start_index_build(&index->starts, index->sorted, index->count, start_in_header);
}

int fde_index_build(struct fde_index *index, struct fde_section section)
{
	index->section = section;
	index->sorted = header_entries(index, &index->count);
	return index->sorted ? index_header(index) : list_functions(index);
}

void fde_index_deinit(struct fde_index *index)
{
	vector_deinit(&index->listed);
	start_index_deinit(&index->starts);
}

size_t fde_index_find(const struct fde_index *index, uint64_t address)
{
	if (index->sorted)
		address -= index->section.header_address + (uint64_t)INT32_MIN;
	return start_index_count_up_to(&index->starts, address);
}

void fde_index_prefetch_search(const struct fde_index *index, size_t number)
{
	for (size_t low = 0, high = index->sorted ? index->count : 0; low < high;) {
		size_t middle = (low + high) / 2;
		__builtin_prefetch(index->sorted + middle * sizeof(struct header_entry));
		low = middle < number ? middle + 1 : low;
		high = middle < number ? high : middle;
	}
}

bool fde_index_read(const struct fde_index *index, size_t number, uint64_t address,
		    Dwarf_CFI_Entry *entry, struct object_extent *extent)
{
	if (!number)
		return false;
	Dwarf_Off offset =
		index->sorted ? index->section.header_address - index->section.entries_address +
					(uint64_t)header_entry_at(index->sorted, number - 1).entry
			      : index->listed.items[number - 1].offset;
	return !read_entry(index, offset, &offset, entry) && entry_extent(index, entry, extent) &&
	       extent->start <= address && address < extent->end;
}

bool fde_index_is_safe(const struct fde_index *index, const Dwarf_FDE *fde)
{
	Dwarf_CFI_Entry common;
	Dwarf_Off next;
	if (read_entry(index, fde->CIE_pointer, &next, &common))
		return false;
	const Dwarf_CIE *cie = &common.cie;
	uint8_t encoding = address_encoding(index, cie);
	struct cursor rest = between(fde->start, fde->end);
	read_encoded(&rest, encoding, is_64_bit(index));
	size_t size = (encoding & 7) == DW_EH_PE_uleb128 ? 0 : (size_t)(rest.at - fde->start);
	read_encoded(&rest, encoding, is_64_bit(index));
	cursor_bytes(&rest, cie->augmentation[0] == 'z' ? cursor_varint(&rest)
							: cie->fde_augmentation_data_size);
	return frame_instructions_are_safe(rest, size) &&
	       frame_instructions_are_safe(
		       between(cie->initial_instructions, cie->initial_instructions_end), size);
}
