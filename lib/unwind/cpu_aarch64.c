/* arm64. Its 32-bit tasks describe their frames in another format, and are not unwound. */
#include <string.h>

#include "lib/unwind/cpu.h"

enum {
	INSTRUCTION_SIZE = 4,
	/*
	 * A program gets wider addresses only if it asks. Pointer authentication uses the bits
	 * above.
	 */
	ADDRESS_BITS = 48,
	PC = PERF_REGISTER_PC,
};

static const uint8_t perf_registers[] = {0,  1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10,
					 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC};

struct encoding {
	uint32_t mask;
	uint32_t bits;
};

static const struct encoding branch = {0xfc000000, 0x14000000};		 /* b */
static const struct encoding indirect_branch = {0xfefff000, 0xd61f0000}; /* br, braa... */
static const struct encoding direct_call = {0xfc000000, 0x94000000};	 /* bl */
static const struct encoding indirect_call = {0xfefff000, 0xd63f0000};	 /* blr, blraa... */
static const struct encoding landing_pad = {0xffffff3f, 0xd503241f};	 /* bti */
static const struct encoding stub_start = {0x9f00001f, 0x90000010};	 /* adrp x16 */
static const struct encoding frame_setup = {0xffc003ff, 0x910003fd};	 /* add x29, sp, #N */
static const struct encoding go_frame_setup = {0xffffffff, 0xd10023fd};	 /* sub x29, sp, #8 */

/* Instructions at which the link register holds the return address, and fp is the caller's. */
static const struct encoding frameless[] = {
	{0x9f00001f, 0x90000010}, /* adrp x16: this and the next three are a PLT stub */
	{0xffc003ff, 0xf9400211}, /* ldr x17, [x16, #N] */
	{0xffc003ff, 0x91000210}, /* add x16, x16, #N */
	{0xffffffff, 0xd61f0220}, /* br x17 */
	{0xffffffff, 0xd503245f}, /* bti c */
	{0xffffff3f, 0xd503233f}, /* paciasp, pacibsp, autiasp, autibsp */
	{0xffc07fff, 0xa9807bfd}, /* stp x29, x30, [sp, #-N]! */
	{0xffc003ff, 0x910003fd}, /* add x29, sp, #N */
	{0xffffffff, 0xf81f83fd}, /* stur x29, [sp, #-8]: this and the next end Go's prologue */
	{0xffffffff, 0xd10023fd}, /* sub x29, sp, #8 */
	{0xffffffff, 0xd65f03c0}, /* ret */
};

static bool is(uint32_t instruction, struct encoding encoding)
{
	return (instruction & encoding.mask) == encoding.bits;
}

/* Returns 0, which is not a valid instruction, where there is no code. */
static uint32_t instruction_at(struct object *object, uint64_t address)
{
	uint32_t instruction = 0;
	if (address % INSTRUCTION_SIZE == 0)
		object_read_code(object, address, &instruction, sizeof(instruction));
	return instruction;
}

static uint64_t branch_target(uint32_t instruction, uint64_t address)
{
	return address + (uint64_t)((int32_t)(instruction << 6) >> 4);
}

static enum call_kind call_before(struct object *object, uint64_t address, uint64_t *target)
{
	uint32_t call = instruction_at(object, address - INSTRUCTION_SIZE);
	if (!is(call, direct_call))
		return is(call, indirect_call) ? CALL_INDIRECT : CALL_NONE;
	*target = branch_target(call, address - INSTRUCTION_SIZE);
	uint32_t first = instruction_at(object, *target);
	if (is(first, landing_pad))
		first = instruction_at(object, *target + INSTRUCTION_SIZE);
	return is(first, stub_start) ? CALL_INDIRECT : CALL_DIRECT;
}

static bool find_return_slot(struct code code, uint64_t pc, bool interrupted,
			     struct return_slot *slot)
{
	if (!interrupted)
		return false;
	uint8_t window[UNWIND_CODE_WINDOW];
	uint32_t instruction;
	memcpy(&instruction, code_around(code, pc, window), sizeof(instruction));
	*slot = (struct return_slot){.index = RETURN_IN_LINK};
	for (size_t i = 0; i < ARRAY_LENGTH(frameless); i++)
		if (is(instruction, frameless[i]))
			return true;
	return false;
}

static bool includes(const uint8_t *code, size_t size, struct encoding encoding)
{
	for (size_t at = 0; at + INSTRUCTION_SIZE <= size; at += INSTRUCTION_SIZE) {
		uint32_t instruction;
		memcpy(&instruction, code + at, sizeof(instruction));
		if (is(instruction, encoding))
			return true;
	}
	return false;
}

static bool sets_frame_pointer(const uint8_t *code, size_t size)
{
	return includes(code, size, frame_setup) || includes(code, size, go_frame_setup);
}

static bool jumps_indirectly(const uint8_t *code, size_t size)
{
	return includes(code, size, indirect_branch);
}

static bool jump_at(const uint8_t *code, size_t size, size_t at, uint64_t *target)
{
	uint32_t instruction;
	if (at % INSTRUCTION_SIZE || at + INSTRUCTION_SIZE > size)
		return false;
	memcpy(&instruction, code + at, sizeof(instruction));
	*target = branch_target(instruction, at);
	return is(instruction, branch);
}

const struct unwind_cpu cpu_aarch64 = {
	.abi = &abi_aarch64,
	.code_address_mask = (1ULL << ADDRESS_BITS) - 1,
	.perf_registers = perf_registers,
	.perf_register_count = ARRAY_LENGTH(perf_registers),
	.syscall_arguments = {0, 1, 2, 3, 4, 5},
	.call_before = call_before,
	.find_return_slot = find_return_slot,
	.sets_frame_pointer = sets_frame_pointer,
	.jump_at = jump_at,
	.jumps_indirectly = jumps_indirectly,
};
