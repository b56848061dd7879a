/* x86-64, and the 32-bit tasks that it runs. */
#include <string.h>

#include "lib/unwind/x86_frames.h"

enum {
	NO = ABI_NO_REGISTER,
	PC = PERF_REGISTER_PC,
	STUB_SIZE = 16,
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

static uint64_t relative_32(const uint8_t *bytes)
{
	int32_t distance;
	memcpy(&distance, bytes, sizeof(distance));
	return (uint64_t)distance;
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
	uint8_t window[UNWIND_CODE_WINDOW];
	const uint8_t *end = code_around((struct code){.object = object}, address, window);
	if (end[-CALL_SIZE] == OPCODE_CALL) {
		uint8_t callee[STUB_SIZE] = {0};
		*target = address + relative_32(end - 4);
		if (object_read_code(object, *target, callee, sizeof(callee)))
			return is_plt_stub(callee) ? CALL_INDIRECT : CALL_DIRECT;
	}
	for (size_t size = 2; size <= 7; size++) {
		const uint8_t *code = end - size;
		if (code[0] == OPCODE_GROUP && (code[1] >> 3 & 7) == 2 &&
		    1 + x86_operand_size(code[1], code[2]) == size)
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

static bool find_return_slot_32(struct code source, uint64_t pc, bool interrupted,
				struct return_slot *slot)
{
	if (!interrupted)
		return false;
	uint8_t window[UNWIND_CODE_WINDOW];
	const uint8_t *code = code_around(source, pc, window);
	int index = plt_return_slot(code);
	if (code[0] == OPCODE_RETURN || is_endbr(code) ||
	    (code[0] == OPCODE_PUSH_FP && is_frame_setup(code + 1)))
		index = 0;
	else if (is_frame_setup(code) && code[-1] == OPCODE_PUSH_FP)
		index = 1;
	*slot = (struct return_slot){.index = (int16_t)index};
	return index >= 0;
}

/* The patterns for 32-bit code come first, since they know the PLT. */
static bool find_return_slot_64(struct code code, uint64_t pc, bool interrupted,
				struct return_slot *slot)
{
	return (code.object && find_return_slot_32(code, pc, interrupted, slot)) ||
	       x86_look_ahead(code, pc, interrupted, slot);
}

static bool sets_frame_pointer_64(const uint8_t *code, size_t size)
{
	/* The mov has two encodings, and older Go has lea N(%rsp),%rbp. */
	return memmem(code, size, "\x48\x89\xe5", 3) || memmem(code, size, "\x48\x8b\xec", 3) ||
	       memmem(code, size, "\x48\x8d\x6c\x24", 4) ||
	       memmem(code, size, "\x48\x8d\xac\x24", 4) ||
	       memmem(code, size, "\x48\x8d\x2c\x24", 4);
}

/*
 * lld fills the space between functions with int3. The same byte also ends the constants for a
 * division by 5 or 10, so a short run counts only after a return.
 */
static bool ends_in_filling(const uint8_t *code, size_t size)
{
	const uint8_t int3 = 0xcc, ret = 0xc3;
	size_t run = 0;
	while (run < size && code[size - 1 - run] == int3)
		run++;
	return run > sizeof(uint64_t) || (run > 1 && run < size && code[size - 1 - run] == ret);
}

static bool sets_frame_pointer_32(const uint8_t *code, size_t size)
{
	return memmem(code, size, "\x89\xe5", 2) != NULL;
}

static bool jump_at(const uint8_t *code, size_t size, size_t at, uint64_t *target)
{
	bool conditional = at && code[at - 1] == OPCODE_ESCAPE && code[at] >> 4 == 8;
	if ((code[at] == OPCODE_JUMP || conditional) && at + CALL_SIZE <= size)
		*target = at + CALL_SIZE + relative_32(code + at + 1);
	else if (code[at] == OPCODE_SHORT_JUMP && at + 2 <= size)
		*target = at + 2 + (uint64_t)(int8_t)code[at + 1];
	else
		return false;
	return true;
}

static bool jumps_indirectly(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at + 2 <= size; at++)
		if (code[at] == OPCODE_GROUP && (code[at + 1] >> 3 & 7) == 4)
			return true;
	return false;
}

const struct unwind_cpu cpu_x86_64 = {
	.abi = &abi_x86_64,
	.code_address_mask = UINT64_MAX,
	.perf_registers = perf_registers_64,
	.perf_register_count = ARRAY_LENGTH(perf_registers_64),
	.syscall_arguments = {5, 4, 1, 10, 8, 9},
	.record_ends_frame = true,
	.call_before = call_before,
	.find_return_slot = find_return_slot_64,
	.sets_frame_pointer = sets_frame_pointer_64,
	.ends_in_filling = ends_in_filling,
	.jump_at = jump_at,
	.jumps_indirectly = jumps_indirectly,
	.measure_frame = x86_measure_frame,
};

const struct unwind_cpu cpu_i386 = {
	.abi = &abi_i386,
	.code_address_mask = UINT32_MAX,
	.perf_registers = perf_registers_32,
	.perf_register_count = ARRAY_LENGTH(perf_registers_32),
	.syscall_arguments = {3, 1, 2, 6, 7, 5},
	.record_ends_frame = true,
	.call_before = call_before,
	.find_return_slot = find_return_slot_32,
	.sets_frame_pointer = sets_frame_pointer_32,
	.ends_in_filling = ends_in_filling,
	.jump_at = jump_at,
	.jumps_indirectly = jumps_indirectly,
};
