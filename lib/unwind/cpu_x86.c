/* x86-64, and the 32-bit tasks that it runs. */
#include <string.h>

#include "base/cursor.h"
#include "lib/unwind/cpu.h"

enum {
	NO = ABI_NO_REGISTER,
	PC = PERF_REGISTER_PC,
	WINDOW = 16, /* bytes that are read on each side of an address */
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
	OPCODE_GROUP = 0xff, /* indirect calls and jumps, and pushes from memory */
	OPCODE_ESCAPE = 0x0f,
	OPCODE_PUSH_NUMBER = 0x68,
	OPCODE_PUSH_FP = 0x55,
	OPCODE_RETURN = 0xc3,
	PREFIX_BND = 0xf2,
	CALL_SIZE = 5,
};

/* In the order of perf: ax bx cx dx si di bp sp ip flags cs ss ds es fs gs, then r8 to r15. */
static const uint8_t perf_registers_64[] = {0,	3,  2,	1,  4, 5, 6,  7,  PC, NO, NO, NO,
					    NO, NO, NO, NO, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint8_t perf_registers_32[] = {0, 3, 1, 2, 6, 7, 5, 4, PC};

#define STARTS(code, literal) (!memcmp(code, literal, sizeof(literal) - 1))

/*
 * Reads the code on both sides of `address` into `window`, and returns a pointer to the byte at
 * `address`. Bytes outside the code read as zero.
 */
static const uint8_t *read_around(struct object *object, uint64_t address,
				  uint8_t window[2 * WINDOW])
{
	memset(window, 0, (size_t)2 * WINDOW);
	for (size_t skip = 0; skip <= WINDOW; skip++)
		if (object_read_code(object, address - WINDOW + skip, window + skip,
				     (size_t)2 * WINDOW - skip))
			break;
	return window + WINDOW;
}

static uint64_t relative_32(const uint8_t *bytes)
{
	int32_t distance;
	memcpy(&distance, bytes, sizeof(distance));
	return (uint64_t)distance;
}

/* The size of a ModRM byte with what follows it. `sib` is the next byte. */
static size_t operand_size(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6;
	bool has_sib = (modrm & 7) == 4;
	if (mode == 3)
		return 1;
	bool absolute = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
	return 1 + (has_sib ? 1 : 0) + (mode == 1 ? 1 : 0) + (mode == 2 || absolute ? 4 : 0);
}

static bool is_endbr(const uint8_t *code)
{
	return STARTS(code, "\xf3\x0f\x1e\xfa") || STARTS(code, "\xf3\x0f\x1e\xfb");
}

/* jmp *slot(%rip), or *slot(%ebx) */
static bool is_table_jump(const uint8_t *code)
{
	code += code[0] == PREFIX_BND;
	return STARTS(code, "\xff\x25") || STARTS(code, "\xff\xa3");
}

/* push slot(%rip), or slot(%ebx) */
static bool is_table_push(const uint8_t *code)
{
	return STARTS(code, "\xff\x35") || STARTS(code, "\xff\xb3");
}

static bool is_jump(const uint8_t *code)
{
	return code[code[0] == PREFIX_BND] == OPCODE_JUMP;
}

/* mold loads the symbol's index into r11 first. */
static bool is_plt_stub(const uint8_t *code)
{
	code += is_endbr(code) ? 4 : 0;
	return is_table_jump(STARTS(code, "\x41\xbb") ? code + 6 : code);
}

static enum call_kind call_before(struct object *object, uint64_t address, uint64_t *target)
{
	uint8_t window[2 * WINDOW];
	const uint8_t *end = read_around(object, address, window);
	if (end[-CALL_SIZE] == OPCODE_CALL) {
		uint8_t callee[WINDOW] = {0};
		*target = address + relative_32(end - 4);
		if (object_read_code(object, *target, callee, sizeof(callee)))
			return is_plt_stub(callee) ? CALL_INDIRECT : CALL_DIRECT;
	}
	for (size_t size = 2; size <= 7; size++) {
		const uint8_t *code = end - size;
		if (code[0] == OPCODE_GROUP && (code[1] >> 3 & 7) == 2 &&
		    1 + operand_size(code[1], code[2]) == size)
			return CALL_INDIRECT;
	}
	return CALL_NONE;
}

/* mov %rsp,%rbp, or its 32-bit form */
static bool is_frame_setup(const uint8_t *code)
{
	return STARTS(code + (code[0] == 0x48), "\x89\xe5");
}

/*
 * For code in a PLT, how many words lie between sp and the return address; otherwise -1. Lazy
 * binding pushes an index in the stub, then the library's handle in the PLT's first entry.
 */
static int plt_return_slot(const uint8_t *code)
{
	if (is_table_jump(code) && is_table_push(code - 6))
		return 2;
	if ((is_table_push(code) && is_table_jump(code + 6)) ||
	    (is_jump(code) && code[-5] == OPCODE_PUSH_NUMBER))
		return 1;
	bool pushes_index = code[0] == OPCODE_PUSH_NUMBER && is_jump(code + 5);
	bool pushes_r11 = STARTS(code, "\x41\x53") && is_table_push(code + 2);
	return is_plt_stub(code) || pushes_index || pushes_r11 ? 0 : -1;
}

static bool find_return_slot(struct object *object, uint64_t pc, int *slot)
{
	uint8_t window[2 * WINDOW];
	const uint8_t *code = read_around(object, pc, window);
	if (code[0] == OPCODE_RETURN || is_endbr(code) ||
	    (code[0] == OPCODE_PUSH_FP && is_frame_setup(code + 1)))
		*slot = 0;
	else if (is_frame_setup(code) && code[-1] == OPCODE_PUSH_FP)
		*slot = 1;
	else
		*slot = plt_return_slot(code);
	return *slot >= 0;
}

static bool sets_frame_pointer_64(const uint8_t *code, size_t size)
{
	/* Older Go has lea N(%rsp),%rbp. */
	return memmem(code, size, "\x48\x89\xe5", 3) || memmem(code, size, "\x48\x8d\x6c\x24", 4) ||
	       memmem(code, size, "\x48\x8d\xac\x24", 4) ||
	       memmem(code, size, "\x48\x8d\x2c\x24", 4);
}

static bool sets_frame_pointer_32(const uint8_t *code, size_t size)
{
	return memmem(code, size, "\x89\xe5", 2) != NULL;
}

static bool jumps_into(const uint8_t *code, size_t size, uint64_t address,
		       struct object_extent target)
{
	for (size_t at = 0; at + 2 <= size; at++) {
		bool conditional = at && code[at - 1] == OPCODE_ESCAPE && code[at] >> 4 == 8;
		uint64_t to;
		if ((code[at] == OPCODE_JUMP || conditional) && at + CALL_SIZE <= size)
			to = address + at + CALL_SIZE + relative_32(code + at + 1);
		else if (code[at] == OPCODE_SHORT_JUMP)
			to = address + at + 2 + (uint64_t)(int8_t)code[at + 1];
		else
			continue;
		if (to >= target.start && to < target.end)
			return true;
	}
	return false;
}

static bool jumps_indirectly(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at + 2 <= size; at++)
		if (code[at] == OPCODE_GROUP && (code[at + 1] >> 3 & 7) == 4)
			return true;
	return false;
}

static void skip_operand(struct cursor *code, size_t immediate_size)
{
	uint8_t modrm = code->left ? code->at[0] : 0;
	uint8_t sib = code->left > 1 ? code->at[1] : 0;
	cursor_bytes(code, operand_size(modrm, sib) + immediate_size);
}

static void skip_escaped(struct cursor *code)
{
	uint8_t opcode = cursor_u8(code);
	unsigned row = opcode >> 4;
	/* Vector moves and arithmetic, cmov, setcc; imul, pxor, movq, movzx and movsx. */
	bool has_operand = row == 1 || row == 2 || (row >= 4 && row <= 6) || row == 9 ||
			   opcode == 0xaf || opcode == 0xef || opcode == 0xd6 ||
			   (opcode & 0xf6) == 0xb6;
	if (row == 8) /* jcc */
		cursor_u32(code);
	else if (has_operand)
		skip_operand(code, 0);
	else
		cursor_fail(code);
}

/* Skips one of the instructions that compilers mix into a prologue. Any other fails the cursor. */
static void skip_instruction(struct cursor *code, uint8_t opcode, bool wide)
{
	if (opcode == OPCODE_ESCAPE)
		skip_escaped(code);
	else if ((opcode < 0x40 && (opcode & 7) < 4) || opcode == 0x63 ||
		 (opcode >= 0x84 && opcode <= 0x8d)) /* arithmetic, test, mov, lea */
		skip_operand(code, 0);
	else if (opcode == 0x80 || opcode == 0x83 || opcode == 0xc1 || opcode == 0xc6)
		skip_operand(code, 1);
	else if (opcode == 0x81 || opcode == 0xc7)
		skip_operand(code, 4);
	else if (opcode >= 0xb8 && opcode <= 0xbf) /* mov $N,%reg */
		cursor_bytes(code, wide ? 8 : 4);
	else if (opcode >> 4 == 7) /* jcc */
		cursor_u8(code);
	else
		cursor_fail(code);
}

static bool take(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);
	return code->left >= size && !memcmp(code->at, bytes, size) && cursor_bytes(code, size);
}

static bool take_prefix(struct cursor *code)
{
	return take(code, "\x64") || take(code, "\x66") || take(code, "\xf2") || take(code, "\xf3");
}

static bool measure_frame(const uint8_t *bytes, size_t size, uint64_t *frame_size)
{
	struct cursor code = cursor_over(bytes, size);
	bool has_frame = false;
	*frame_size = 0;
	while (code.left) {
		if (take(&code, "\x48\x89\xe5")) { /* mov %rsp,%rbp */
			has_frame = true;
			*frame_size = 0;
		} else if (take(&code, "\x48\x83\xec")) { /* sub $N,%rsp */
			*frame_size += cursor_u8(&code);
		} else if (take(&code, "\x48\x81\xec")) {
			*frame_size += cursor_u32(&code);
		} else if (take(&code, "\x48\x83\xc4\x80")) { /* add $-128,%rsp */
			*frame_size += 128;
		} else if (!take_prefix(&code)) {
			uint8_t opcode = cursor_u8(&code);
			uint8_t rex = opcode >> 4 == 4 ? opcode : 0;
			opcode = rex ? cursor_u8(&code) : opcode;
			if (opcode >= 0x50 && opcode <= 0x57) /* push */
				*frame_size += 8;
			else
				skip_instruction(&code, opcode, rex & 8);
		}
	}
	return has_frame;
}

const struct unwind_cpu cpu_x86_64 = {
	.abi = &abi_x86_64,
	.code_address_mask = UINT64_MAX,
	.perf_registers = perf_registers_64,
	.perf_register_count = ARRAY_LENGTH(perf_registers_64),
	.syscall_arguments = {5, 4, 1, 10, 8, 9},
	.record_ends_frame = true,
	.call_before = call_before,
	.find_return_slot = find_return_slot,
	.sets_frame_pointer = sets_frame_pointer_64,
	.jumps_into = jumps_into,
	.jumps_indirectly = jumps_indirectly,
	.measure_frame = measure_frame,
};

const struct unwind_cpu cpu_i386 = {
	.abi = &abi_i386,
	.code_address_mask = UINT32_MAX,
	.perf_registers = perf_registers_32,
	.perf_register_count = ARRAY_LENGTH(perf_registers_32),
	.syscall_arguments = {3, 1, 2, 6, 7, 5},
	.record_ends_frame = true,
	.call_before = call_before,
	.find_return_slot = find_return_slot,
	.sets_frame_pointer = sets_frame_pointer_32,
	.jumps_into = jumps_into,
	.jumps_indirectly = jumps_indirectly,
};
