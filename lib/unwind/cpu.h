/*
 * All that the unwinder knows about a CPU type beyond its ABI: how perf numbers its registers, and
 * enough of its instructions to get through code that has no CFI.
 */
#pragma once

#include "lib/unwind/code.h"
#include "object/abi.h"

enum {
	PERF_REGISTER_PC = 0xfe, /* in `perf_registers` */
	SYSCALL_RESULT = 0,	 /* the DWARF number of that register, on every CPU type here */
	RETURN_IN_LINK = -1,	 /* in struct return_slot */
};

enum call_kind {
	CALL_NONE,
	CALL_DIRECT,
	CALL_INDIRECT, /* includes a direct call to a PLT stub */
};

/* Where the return address is, in code that has no frame set up. */
struct return_slot {
	int16_t index;	 /* in words from sp, or RETURN_IN_LINK */
	bool follows_fp; /* fp has been changed, and the caller's is in the word before */
};

struct unwind_cpu {
	const struct abi *abi;
	uint64_t code_address_mask; /* clears a pointer authentication code */
	/* The DWARF number for each bit of perf's mask, or ABI_NO_REGISTER. */
	const uint8_t *perf_registers;
	size_t perf_register_count;
	uint8_t syscall_arguments[UNWIND_SYSCALL_ARGUMENTS];
	/* Whether a frame record always ends at the CFA, so that it also gives the caller's sp. */
	bool record_ends_frame;

	/* What kind of call, if any, ends at `address`. A direct call also sets `target`. */
	enum call_kind (*call_before)(struct object *object, uint64_t address, uint64_t *target);
	/*
	 * Whether the instructions at `pc` show that no frame is set up, as in a stub, a prologue
	 * or an epilogue. Unless `interrupted`, `pc` is a return address.
	 */
	bool (*find_return_slot)(struct code code, uint64_t pc, bool interrupted,
				 struct return_slot *slot);
	/* Whether these instructions include one that sets the frame pointer from sp. */
	bool (*sets_frame_pointer)(const uint8_t *code, size_t size);
	/* Whether these bytes end with the filling between two functions. It may be NULL. */
	bool (*ends_in_filling)(const uint8_t *code, size_t size);
	/* Whether a direct jump may lie at offset `at`. Its target is an offset from `code` too. */
	bool (*jump_at)(const uint8_t *code, size_t size, size_t at, uint64_t *target);
	/* Whether these instructions may jump through a register or memory. */
	bool (*jumps_indirectly)(const uint8_t *code, size_t size);
	/* Finds how far below fp the prologue at the start of `code` leaves sp. May be NULL. */
	bool (*measure_frame)(const uint8_t *code, size_t size, uint64_t *frame_size);
};

extern const struct unwind_cpu cpu_x86_64;
extern const struct unwind_cpu cpu_i386;
extern const struct unwind_cpu cpu_aarch64;

/* The CPU type of a 64-bit or 32-bit task on `machine`, or NULL if we cannot unwind it. */
const struct unwind_cpu *cpu_of_task(uint16_t machine, bool is_64_bit);
