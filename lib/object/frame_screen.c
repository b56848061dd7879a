#include "lib/object/frame_screen.h"

#include <dwarf.h>

enum {
	REGISTER_MAX = 255,
	REMEMBERED_MAX = 256,
	PRIMARY_MASK = 0xc0,
};

/*
 * The operands of each instruction, one letter each. r: a register; n: a LEB128 number; b: a block;
 * a: an address; a digit: that many bytes.
 */
static const char *const operands[UINT8_MAX - PRIMARY_MASK + 1] = {
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_GNU_args_size] = "n",
};

/* Skips a LEB128 number. A signed one may fill ten bytes, which cursor_varint() would refuse. */
static void skip_number(struct cursor *in)
{
	for (int size = 1; cursor_u8(in) & 0x80; size++)
		if (size == 10)
			cursor_fail(in);
}

static void skip_operand(struct cursor *in, char kind, size_t address_size)
{
	if (kind == 'r')
		cursor_varint_upto(in, REGISTER_MAX);
	else if (kind == 'b')
		cursor_bytes(in, cursor_varint(in));
	else if (kind == 'n' || (kind == 'a' && !address_size))
		skip_number(in);
	else
		cursor_bytes(in, kind == 'a' ? address_size : (size_t)(kind - '0'));
}

bool frame_instructions_are_safe(struct cursor instructions, size_t address_size)
{
	for (int remembered = 0; instructions.left;) {
		uint8_t code = cursor_u8(&instructions);
		const char *kinds = code & PRIMARY_MASK ? NULL : operands[code];
		if ((code & PRIMARY_MASK) == DW_CFA_offset)
			kinds = "n";
		for (; kinds && *kinds; kinds++)
			skip_operand(&instructions, *kinds, address_size);
		remembered += code == DW_CFA_remember_state;
		remembered -= code == DW_CFA_restore_state && remembered;
		if (remembered > REMEMBERED_MAX)
			return false;
	}
	return !instructions.failed;
}
