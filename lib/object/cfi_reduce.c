#include "lib/object/cfi_reduce.h"

#include <dwarf.h>

#include "base/macros.h"

enum {
	CFA_OFFSET_MAX = 1 << 22,
	BRANCH_SIZE = 3,
};

/* libdw's answer about one register. `operations` may point into `room`. */
struct location {
	enum cfi_recovery recovery;
	Dwarf_Op *operations;
	size_t count;
	Dwarf_Op room[3];
};

static bool names_register(uint8_t code)
{
	return code == DW_OP_regx || (code >= DW_OP_reg0 && code <= DW_OP_reg31);
}

static void locate(Dwarf_Frame *frame, int number, struct location *location)
{
	if (dwarf_frame_register(frame, number, location->room, &location->operations,
				 &location->count) < 0) {
		location->recovery = CFI_LOST;
		location->count = 0;
	} else if (!location->count) {
		location->recovery = location->operations ? CFI_LOST : CFI_UNCHANGED;
	} else {
		uint8_t last = location->operations[location->count - 1].atom;
		bool is_value = last == DW_OP_stack_value || names_register(last);
		location->recovery = is_value ? CFI_COMPUTED : CFI_SAVED_AT;
	}
}

/*
 * For a register that the CFI does not mention, libdw's defaults are not the ABI's: on x86-64 it
 * treats rax as preserved and rbx as lost.
 */
static void locate_register(Dwarf_Frame *frame, const struct abi *abi, int number,
			    struct location *location)
{
	locate(frame, number, location);
	if (!location->count)
		location->recovery = abi->callee_saved >> number & 1 ? CFI_UNCHANGED : CFI_LOST;
}

/* Whether the value is saved at a short, nonzero distance from the CFA. */
static bool saved_near_cfa(const struct location *location, int16_t *offset)
{
	if (location->recovery != CFI_SAVED_AT || location->count != 2 ||
	    location->operations[0].atom != DW_OP_call_frame_cfa ||
	    location->operations[1].atom != DW_OP_plus_uconst)
		return false;
	int64_t distance = (int64_t)location->operations[1].number;
	*offset = (int16_t)distance;
	return distance && *offset == distance;
}

/* Whether the caller's sp is the CFA. It is, except in the likes of longjmp() and swapcontext(). */
static bool sp_becomes_cfa(const struct location *sp)
{
	return !sp->count || (sp->count == 2 && sp->operations[0].atom == DW_OP_call_frame_cfa &&
			      sp->operations[1].atom == DW_OP_stack_value);
}

/*
 * The CFA of glibc's lazy-binding resolver on arm64 does not cover the two words that the PLT
 * pushed, one of which is the return address. This raises the CFA above them, so that the caller's
 * sp comes out right.
 */
static struct cfi_rule cover_return_address(struct cfi_rule rule, const struct abi *abi)
{
	if (abi->link != ABI_NO_REGISTER && rule.return_offset == abi->word_size &&
	    !rule.fp_offset) {
		rule.cfa_offset += 2 * abi->word_size;
		rule.return_offset = (int16_t)-abi->word_size;
	}
	return rule;
}

struct cfi_rule cfi_reduce_to_rule(Dwarf_Frame *frame, const struct abi *abi)
{
	const struct cfi_rule general = {.kind = CFI_GENERAL};
	bool signal_frame;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &signal_frame);
	if (return_column < 0 || return_column > CFI_REGISTERS)
		return (struct cfi_rule){.kind = CFI_NONE};
	struct location location;
	locate(frame, return_column, &location);
	if (location.recovery == CFI_LOST && !signal_frame)
		return (struct cfi_rule){.kind = CFI_OUTERMOST};

	struct cfi_rule rule = {0};
	bool in_link = location.recovery == CFI_UNCHANGED && return_column == abi->link;
	if (signal_frame || !(in_link || saved_near_cfa(&location, &rule.return_offset)))
		return general;
	locate_register(frame, abi, abi->fp, &location);
	if (location.recovery != CFI_UNCHANGED && !saved_near_cfa(&location, &rule.fp_offset))
		return general;
	locate(frame, abi->sp, &location);
	if (!sp_becomes_cfa(&location))
		return general;

	Dwarf_Op *cfa;
	size_t count;
	if (dwarf_frame_cfa(frame, &cfa, &count) < 0 || count != 1 || cfa->atom != DW_OP_bregx ||
	    cfa->number2 > CFA_OFFSET_MAX || (cfa->number != abi->sp && cfa->number != abi->fp))
		return general;
	rule.kind = cfa->number == abi->sp ? CFI_FROM_SP : CFI_FROM_FP;
	rule.cfa_offset = (int32_t)cfa->number2;
	return cover_return_address(rule, abi);
}

static struct cfi_operation register_operation(uint64_t number, uint64_t offset)
{
	return (struct cfi_operation){DW_OP_bregx, (uint8_t)MIN(number, UINT8_MAX), offset};
}

/* A branch that leaves the expression, or lands inside an operation, ends it. */
static size_t branch_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *branch)
{
	uint64_t target = branch->offset + BRANCH_SIZE + branch->number;
	size_t index = 0;
	while (index < count && operations[index].offset != target)
		index++;
	return index;
}

static struct cfi_operation translate(const Dwarf_Op *operations, size_t count, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return register_operation(op->atom - DW_OP_breg0, op->number);
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return register_operation(op->atom - DW_OP_reg0, 0);
	if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
		return register_operation(op->number, op->atom == DW_OP_bregx ? op->number2 : 0);
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return (struct cfi_operation){.code = DW_OP_constu,
					      .operand = op->atom - DW_OP_lit0};
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return (struct cfi_operation){.code = DW_OP_constu, .operand = op->number};
	if (op->atom == DW_OP_skip || op->atom == DW_OP_bra)
		return (struct cfi_operation){.code = op->atom,
					      .operand = branch_target(operations, count, op)};
	return (struct cfi_operation){.code = op->atom, .operand = op->number};
}

static struct cfi_value add_value(struct cfi_row *row, const struct location *location)
{
	if (location->count > (size_t)(CFI_OPERATIONS_MAX - row->operation_count))
		return (struct cfi_value){.recovery = CFI_LOST};
	struct cfi_value value = {location->recovery, row->operation_count,
				  (uint8_t)location->count};
	for (size_t i = 0; i < location->count; i++)
		row->operations[row->operation_count++] =
			translate(location->operations, location->count, &location->operations[i]);
	return value;
}

bool cfi_reduce_to_row(Dwarf_Frame *frame, const struct abi *abi, struct cfi_row *row)
{
	*row = (struct cfi_row){0};
	int return_column = dwarf_frame_info(frame, NULL, NULL, &row->signal_frame);
	struct location location = {.recovery = CFI_COMPUTED};
	if (return_column < 0 || return_column > CFI_REGISTERS ||
	    dwarf_frame_cfa(frame, &location.operations, &location.count) < 0 || !location.count)
		return false;
	row->cfa = add_value(row, &location);
	locate(frame, return_column, &location);
	row->return_address = add_value(row, &location);
	for (int number = 0; number < abi->register_count; number++) {
		locate_register(frame, abi, number, &location);
		row->registers[number] = add_value(row, &location);
	}
	return row->cfa.recovery == CFI_COMPUTED;
}
