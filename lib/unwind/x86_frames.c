#include "lib/unwind/x86_frames.h"

#include "base/cursor.h"

enum {
	WORD = 8,
	SP = 4, /* as numbered in instructions */
	FP = 5,
	REX_B = 1,
	REX_R = 4,
	REX_W = 8,
	INSTRUCTION_SIZE_MAX = 15,
	STEPS_MAX = 64,
	EPILOGUE_STEPS_MAX = 4,
	DEPTH_MAX = 4096, /* bytes */
};

/* What an instruction does, as far as frames are concerned. */
enum effect {
	EFFECT_UNKNOWN,	      /* includes calls */
	EFFECT_NONE,	      /* includes conditional jumps, which are never taken */
	EFFECT_CHANGES_FRAME, /* changes sp or fp in some other way than the following */
	EFFECT_LOWERS_SP,     /* by `amount`, which may be negative */
	EFFECT_SETS_FP,	      /* to sp plus `amount` */
	EFFECT_RAISES_FP,     /* by `amount` */
	EFFECT_JUMPS,	      /* by `amount` */
	EFFECT_LEAVES,	      /* by a jump that may be a tail call */
	EFFECT_RETURNS,
};

struct instruction {
	enum effect effect;
	int64_t amount;
};

/* What comes after an opcode. */
struct operands {
	uint8_t rex;
	uint8_t modrm;
	uint8_t sib;
	int64_t displacement;
	int64_t immediate;
};

size_t x86_operand_size(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6;
	bool has_sib = (modrm & 7) == 4;
	if (mode == 3)
		return 1;
	bool absolute = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
	return 1 + (has_sib ? 1 : 0) + (mode == 1 ? 1 : 0) + (mode == 2 || absolute ? 4 : 0);
}

static int64_t read_signed(struct cursor *code, size_t size)
{
	unsigned unused_bits = 64 - 8 * (unsigned)size;
	return size ? (int64_t)(cursor_fixed(code, size) << unused_bits) >> unused_bits : 0;
}

static struct operands read_operands(struct cursor *code, uint8_t rex, size_t immediate_size)
{
	struct operands operands = {.rex = rex, .modrm = cursor_u8(code)};
	bool has_sib = operands.modrm >> 6 != 3 && (operands.modrm & 7) == 4;
	operands.sib = has_sib ? cursor_u8(code) : 0;
	operands.displacement =
		read_signed(code, x86_operand_size(operands.modrm, operands.sib) - 1 - has_sib);
	operands.immediate = read_signed(code, immediate_size);
	return operands;
}

/* In some instructions this is a part of the opcode rather than a register. */
static unsigned middle_field(struct operands operands)
{
	return operands.modrm >> 3 & 7;
}

static int first_register(struct operands operands)
{
	return (int)middle_field(operands) + (operands.rex & REX_R ? 8 : 0);
}

/* Returns -1 if the operand is in memory. */
static int second_register(struct operands operands)
{
	return operands.modrm >> 6 == 3 ? (operands.modrm & 7) + (operands.rex & REX_B ? 8 : 0)
					: -1;
}

static struct instruction effect(enum effect effect, int64_t amount)
{
	return (struct instruction){effect, amount};
}

static struct instruction writing(int target)
{
	return effect(target == SP || target == FP ? EFFECT_CHANGES_FRAME : EFFECT_NONE, 0);
}

static struct instruction skipping(struct cursor *code, size_t size)
{
	cursor_bytes(code, size);
	return effect(EFFECT_NONE, 0);
}

/* Arithmetic, test, mov and lea, between a register and a register or memory. */
static struct instruction decode_pair(uint8_t opcode, struct operands operands)
{
	bool to_first = opcode & 2 || opcode == 0x8d;
	int target = to_first ? first_register(operands) : second_register(operands);
	int source = to_first ? second_register(operands) : first_register(operands);
	bool is_move = opcode == 0x89 || opcode == 0x8b;
	if (target == FP && is_move && source == SP)
		return effect(EFFECT_SETS_FP, 0);
	if (target == FP && opcode == 0x8d && operands.sib == 0x24 && operands.rex == 0x48)
		return effect(EFFECT_SETS_FP, operands.displacement);
	bool only_compares = opcode >> 3 == 7 || opcode == 0x84 || opcode == 0x85;
	return writing(only_compares ? -1 : target);
}

static struct instruction decode_arithmetic_with_number(struct operands operands)
{
	const unsigned add = 0, subtract = 5, compare = 7;
	unsigned operation = middle_field(operands);
	int target = second_register(operands);
	if (target == SP && (operation == add || operation == subtract))
		return effect(EFFECT_LOWERS_SP,
			      operation == add ? -operands.immediate : operands.immediate);
	if (target == FP && operation == add)
		return effect(EFFECT_RAISES_FP, operands.immediate);
	return writing(operation == compare ? -1 : target);
}

/* inc, dec, call, jmp and push. A jump through an indexed table is a switch, and stays inside. */
static struct instruction decode_group(struct operands operands)
{
	const unsigned jump = 4, push = 6;
	unsigned operation = middle_field(operands);
	if (operation < 2)
		return writing(second_register(operands));
	if (operation == push)
		return effect(EFFECT_LOWERS_SP, WORD);
	return effect(operation == jump && operands.sib >> 6 == 0 ? EFFECT_LEAVES : EFFECT_UNKNOWN,
		      0);
}

static struct instruction decode_escaped(struct cursor *code, uint8_t rex)
{
	uint8_t opcode = cursor_u8(code);
	unsigned row = opcode >> 4;
	if (row == 8) /* jcc */
		return skipping(code, 4);
	if (row == 4 || opcode == 0xaf || (opcode & 0xf6) == 0xb6) /* cmov, imul, movzx, movsx */
		return writing(first_register(read_operands(code, rex, 0)));
	/* Vector moves and arithmetic, nop, setcc, pxor and movq. */
	if (row != 1 && row != 2 && row != 5 && row != 6 && row != 9 && opcode != 0xef &&
	    opcode != 0xd6)
		return effect(EFFECT_UNKNOWN, 0);
	read_operands(code, rex, 0);
	return effect(EFFECT_NONE, 0);
}

/* `full` is the size of a full immediate: 4, or 2 after a prefix. */
static struct instruction decode_single(struct cursor *code, uint8_t opcode, uint8_t rex,
					size_t full)
{
	size_t number = opcode & 1 ? full : 1;
	switch (opcode) {
	case 0x0f:
		return decode_escaped(code, rex);
	case 0x69: /* imul */
	case 0x6b:
		return writing(first_register(read_operands(code, rex, opcode == 0x69 ? full : 1)));
	case 0x80:
	case 0x81:
	case 0x83:
		return decode_arithmetic_with_number(
			read_operands(code, rex, opcode == 0x81 ? full : 1));
	case 0x90: /* nop, cltq, cltd */
	case 0x98:
	case 0x99:
		return effect(EFFECT_NONE, 0);
	case 0xa8: /* test */
	case 0xa9:
		return skipping(code, number);
	case 0xc1: /* shifts */
	case 0xd1:
	case 0xd3:
		return writing(second_register(read_operands(code, rex, opcode == 0xc1)));
	case 0xc2:
	case 0xc3:
		return effect(EFFECT_RETURNS, 0);
	case 0xc6: /* mov */
	case 0xc7:
		return writing(second_register(read_operands(code, rex, number)));
	case 0xe9:
	case 0xeb:
		return effect(EFFECT_JUMPS, read_signed(code, opcode == 0xe9 ? 4 : 1));
	case 0xf6: /* test, not, neg, mul, div */
	case 0xf7: {
		struct operands operands = read_operands(code, rex, 0);
		return middle_field(operands) ? writing(second_register(operands))
					      : skipping(code, number);
	}
	case 0xff:
		return decode_group(read_operands(code, rex, 0));
	default:
		return effect(EFFECT_UNKNOWN, 0);
	}
}

static struct instruction decode(struct cursor *code)
{
	size_t full = 4;
	uint8_t opcode = cursor_u8(code);
	for (;
	     opcode == 0x2e || opcode == 0x64 || opcode == 0x66 || opcode == 0xf2 || opcode == 0xf3;
	     opcode = cursor_u8(code))
		full = opcode == 0x66 ? 2 : full;
	uint8_t rex = opcode >> 4 == 4 ? opcode : 0;
	opcode = rex ? cursor_u8(code) : opcode;
	int in_opcode = (opcode & 7) + (rex & REX_B ? 8 : 0);
	if (!opcode) /* Real code hardly ever has this, but code that could not be read does. */
		return effect(EFFECT_UNKNOWN, 0);
	if ((opcode < 0x40 && (opcode & 7) < 4) || opcode == 0x63 ||
	    (opcode >= 0x84 && opcode <= 0x8d))
		return decode_pair(opcode, read_operands(code, rex, 0));
	if (opcode < 0x40 && (opcode & 6) == 4) /* arithmetic on rax */
		return skipping(code, opcode & 1 ? full : 1);
	if (opcode >= 0x50 && opcode <= 0x57) /* push */
		return effect(EFFECT_LOWERS_SP, WORD);
	if (opcode >= 0x58 && opcode <= 0x5f && in_opcode != SP && in_opcode != FP) /* pop */
		return effect(EFFECT_LOWERS_SP, -WORD);
	if (opcode >> 4 == 7) /* jcc */
		return skipping(code, 1);
	if (opcode >= 0xb8 && opcode <= 0xbf) { /* mov $N,%reg */
		cursor_bytes(code, rex & REX_W ? 8 : full);
		return writing(in_opcode);
	}
	return decode_single(code, opcode, rex, full);
}

bool x86_measure_frame(const uint8_t *bytes, size_t size, uint64_t *frame_size)
{
	struct cursor code = cursor_over(bytes, size);
	bool has_frame = false;
	*frame_size = 0;
	while (code.left) {
		struct instruction next = decode(&code);
		if (next.effect == EFFECT_SETS_FP) {
			has_frame = true;
			*frame_size = (uint64_t)next.amount;
		} else if (next.effect == EFFECT_LOWERS_SP && next.amount > 0) {
			*frame_size += (uint64_t)next.amount;
		} else if (next.effect != EFFECT_NONE && next.effect != EFFECT_CHANGES_FRAME) {
			break;
		}
	}
	return has_frame;
}

static bool take_slot(int64_t offset, bool follows_record, struct return_slot *slot)
{
	if (offset < 0 || offset > DEPTH_MAX || offset % WORD)
		return false;
	*slot = (struct return_slot){(int16_t)(offset / WORD), follows_record};
	return true;
}

/* In position-independent code, a switch adds the table's address to an entry and jumps there. */
static bool follows_addition(const uint8_t *jump)
{
	return (jump[-3] & 0xf8) == 0x48 && jump[-2] == 0x01 && jump[-1] >> 6 == 3;
}

/*
 * After a call, only a short epilogue counts: a call that never returns may be followed by another
 * function. HotSpot sets fp in two steps, `mov %rsp,%rbp` and then `add $N,%rbp`.
 */
bool x86_look_ahead(struct code code, uint64_t pc, bool interrupted, struct return_slot *slot)
{
	uint8_t window[UNWIND_CODE_WINDOW];
	const uint8_t *start = code_around(code, pc, window);
	struct cursor ahead = cursor_over(start, CODE_AFTER);
	int64_t lowered = 0;
	for (int steps = 0; steps < (interrupted ? STEPS_MAX : EPILOGUE_STEPS_MAX); steps++) {
		const uint8_t *at = ahead.at;
		struct instruction next = decode(&ahead);
		if (ahead.failed)
			return false;
		if (next.effect == EFFECT_RETURNS)
			return take_slot(-lowered, false, slot);
		if (!interrupted && next.effect != EFFECT_LOWERS_SP)
			return false;
		switch (next.effect) {
		case EFFECT_LOWERS_SP:
			lowered += next.amount;
			break;
		case EFFECT_SETS_FP: {
			struct instruction after = decode(&ahead);
			next.amount += after.effect == EFFECT_RAISES_FP ? after.amount : 0;
			return take_slot(next.amount - lowered + WORD, false, slot);
		}
		case EFFECT_RAISES_FP:
			return !steps && !memcmp(at - 3, "\x48\x8b\xec", 3) &&
			       take_slot(next.amount + WORD, true, slot);
		case EFFECT_LEAVES:
			return !follows_addition(at) && take_slot(-lowered, false, slot);
		case EFFECT_NONE:
		case EFFECT_JUMPS:
			break;
		default:
			return false;
		}
		if (next.effect == EFFECT_JUMPS || ahead.left < (size_t)2 * INSTRUCTION_SIZE_MAX) {
			pc += (uint64_t)(ahead.at - start);
			pc += next.effect == EFFECT_JUMPS ? (uint64_t)next.amount : 0;
			ahead = cursor_over(code_around(code, pc, window), CODE_AFTER);
		}
	}
	return false;
}
