#include "lib/symbol/line_header.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/cursor.h"

/* libdw has already decompressed the section in place. */
static struct cursor line_section(Dwarf_Die *unit)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
	size_t names = 0;
	(void)elf_getshdrstrndx(elf, &names);
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; gelf_getshdr(section = elf_nextscn(elf, section), &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name);
		const Elf_Data *data =
			name && !strcmp(name, ".debug_line") ? elf_getdata(section, NULL) : NULL;
		if (data && data->d_buf)
			return cursor_over(data->d_buf, data->d_size);
	}
	return cursor_over("", 0);
}

static void skip_value(struct cursor *in, uint64_t form, size_t offset_size)
{
	if (form == DW_FORM_string)
		cursor_string(in);
	else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
		cursor_bytes(in, offset_size);
	else if (form == DW_FORM_udata)
		cursor_varint(in);
	else if (form == DW_FORM_data1 || form == DW_FORM_data2)
		cursor_bytes(in, form == DW_FORM_data1 ? 1 : 2);
	else if (form == DW_FORM_data16)
		cursor_bytes(in, SOURCE_MD5_SIZE);
	else
		cursor_fail(in);
}

/*
 * Reads the table of folders or that of files. Each begins with the type and form of its columns.
 * Returns the MD5 in the row numbered `wanted`, or NULL after reading the whole table.
 */
static const void *read_table(struct cursor *in, size_t offset_size, uint64_t wanted)
{
	uint8_t column_count = cursor_u8(in);
	const struct cursor first_column = *in;
	for (int i = 0; i < 2 * column_count; i++)
		cursor_varint(in);
	uint64_t row_count = cursor_varint(in);
	for (uint64_t row = 0; row < row_count && column_count && !in->failed; row++) {
		struct cursor columns = first_column;
		for (int i = 0; i < column_count; i++) {
			uint64_t type = cursor_varint(&columns);
			uint64_t form = cursor_varint(&columns);
			if (row == wanted && type == DW_LNCT_MD5 && form == DW_FORM_data16)
				return cursor_bytes(in, SOURCE_MD5_SIZE);
			skip_value(in, form, offset_size);
		}
	}
	return NULL;
}

bool line_header_md5(Dwarf_Die *unit, size_t index, uint8_t md5[SOURCE_MD5_SIZE])
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		return false;
	struct cursor in = line_section(unit);
	cursor_bytes(&in, offset);
	size_t offset_size = cursor_u32(&in) == DWARF3_LENGTH_64_BIT ? 8 : 4;
	cursor_bytes(&in, offset_size == 8 ? 8 : 0);
	if (cursor_u16(&in) != 5)
		return false;
	/* Two sizes, the header's length, and five parameters of the line program. */
	cursor_bytes(&in, 2 + offset_size + 5);
	uint8_t opcode_base = cursor_u8(&in);
	cursor_bytes(&in, MAX(opcode_base, 1) - 1);
	read_table(&in, offset_size, UINT64_MAX);
	const void *found = read_table(&in, offset_size, index);
	/* An assembler fills in zeros for a file that it has no sum for. */
	static const uint8_t none[SOURCE_MD5_SIZE];
	if (in.failed || !found || !memcmp(found, none, sizeof(none)))
		return false;
	memcpy(md5, found, SOURCE_MD5_SIZE);
	return true;
}
