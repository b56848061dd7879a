/*
 * A position in a stack, and the steps that move it from a frame to its caller. A walk is a plain
 * value: a copy can try a step and be thrown away. A step that fails does not move it.
 */
#pragma once

#include <string.h>

#include "lib/unwind/cpu.h"
#include "unwind/rule_cache.h"

/* A step returns a reason to stop, or this if it has moved to the caller. */
#define STEP_TAKEN UNWIND_STOP_COUNT

/* The bytes of a stack that were copied from the thread. */
struct stack_copy {
	const uint8_t *bytes;
	uint64_t start; /* the address that the first byte had */
	size_t size;
};

/* Reads a word of 4 or 8 bytes. Returns false unless all of it is in the copy. */
static inline bool stack_copy_read(struct stack_copy copy, uint64_t address, size_t word_size,
				   uint64_t *value)
{
	uint64_t offset = address - copy.start;
	if (unlikely(copy.size < word_size || offset > copy.size - word_size))
		return false;
	*value = 0; /* we run on little-endian CPUs only */
	if (likely(word_size == 8))
		memcpy(value, copy.bytes + offset, 8);
	else
		memcpy(value, copy.bytes + offset, 4);
	return true;
}

struct walk {
	const struct unwind_input *input;
	const struct unwind_cpu *cpu;
	struct abi abi;
	struct stack_copy stack;

	uint64_t pc;
	bool interrupted; /* `pc` is the next instruction, rather than a return address */
	/* The last step gave only a lower bound for sp, as a frame record does on arm64. */
	bool sp_is_too_low;
	/* A step by rule has dropped callee-saved registers that a row would have restored. */
	bool skipped_saves;
	uint32_t guesses;
	struct unwind_site site; /* of `pc`, once walk_locate() has found it */
	uint32_t known;
	uint64_t values[CFI_REGISTERS];
};

static inline bool walk_knows(const struct walk *walk, unsigned number)
{
	return number < CFI_REGISTERS && (walk->known >> number & 1);
}

/* Reads a register. Returns false if its value is not known. */
static inline bool walk_get(const struct walk *walk, unsigned number, uint64_t *value)
{
	if (!walk_knows(walk, number))
		return false;
	*value = walk->values[number];
	return true;
}

static inline void walk_set(struct walk *walk, unsigned number, uint64_t value)
{
	walk->values[number] = value;
	walk->known |= 1U << number;
}

static inline uint64_t walk_sp(const struct walk *walk)
{
	return walk->values[walk->abi.sp];
}

/* Reads a word from the copy of the stack. */
static inline bool walk_read(const struct walk *walk, uint64_t address, uint64_t *value)
{
	return stack_copy_read(walk->stack, address, walk->abi.word_size, value);
}

static inline uint64_t walk_lookup_address(const struct walk *walk)
{
	return walk->pc - !walk->interrupted;
}

static inline bool walk_is_in_go(const struct walk *walk)
{
	return walk->site.object && object_info(walk->site.object)->is_go;
}

/* Fills `site`. False if the pc is in no executable mapping. */
static inline bool walk_locate(struct walk *walk)
{
	uint64_t address = walk_lookup_address(walk);
	walk->site = (struct unwind_site){.address = address};
	return walk->input->find(walk->input->context, address, &walk->site);
}

/* Moves to the caller. Of its registers, only sp is known, and fp if that was known before. */
static inline void walk_return(struct walk *walk, uint64_t return_address, uint64_t sp)
{
	walk->pc = return_address & walk->cpu->code_address_mask;
	walk->interrupted = false;
	walk->sp_is_too_low = false;
	walk->known &= 1U << walk->abi.fp;
	walk_set(walk, walk->abi.sp, sp);
}

/*
 * Steps by a CFI_FROM_SP or CFI_FROM_FP rule, which restores only sp and fp. fast_path.c does the
 * common case of this, and the two must agree.
 */
static inline enum unwind_stop step_by_rule(struct walk *walk, struct cfi_rule rule)
{
	unsigned base = rule.kind == CFI_FROM_FP ? walk->abi.fp : walk->abi.sp;
	int64_t distance = rule.cfa_offset;
	if (unlikely(walk->sp_is_too_low) && rule.kind == CFI_FROM_SP && rule.fp_offset) {
		base = walk->abi.fp;
		distance = -rule.fp_offset;
	}
	if (unlikely(!walk_knows(walk, base)))
		return UNWIND_LOST_REGISTER;
	uint64_t cfa = walk->values[base] + (uint64_t)distance;
	if (unlikely(cfa < walk_sp(walk) + !walk->interrupted))
		return UNWIND_BAD_RULE;

	/* In an epilogue, a register whose slot is below sp has already been popped. */
	uint64_t return_slot = cfa + (uint64_t)rule.return_offset;
	uint64_t fp_slot = cfa + (uint64_t)rule.fp_offset;
	uint64_t return_address;
	if (likely(rule.return_offset && return_slot >= walk_sp(walk))) {
		if (unlikely(!walk_read(walk, return_slot, &return_address)))
			return UNWIND_STACK_ENDED;
	} else if (!walk_get(walk, walk->abi.link, &return_address)) {
		return UNWIND_LOST_REGISTER;
	}
	if (rule.fp_offset && likely(fp_slot >= walk_sp(walk))) {
		uint64_t fp;
		if (unlikely(!walk_read(walk, fp_slot, &fp)))
			return UNWIND_STACK_ENDED;
		walk_set(walk, walk->abi.fp, fp);
	}
	walk_return(walk, return_address, cfa);
	walk->skipped_saves = true;
	return STEP_TAKEN;
}

/* Steps by the site's full CFI row, and restores every register that it can. */
enum unwind_stop step_by_row(struct walk *walk);

/* Steps by rule or by row, as the site needs. Returns UNWIND_NO_RULE for code with no CFI. */
enum unwind_stop step_by_cfi(struct walk *walk);

/* Steps out of code with no CFI, by its instructions, its frame pointer or a scan of the stack. */
enum unwind_stop step_without_cfi(struct walk *walk);

/* Steps out of code with the rule CFI_OTHER_STACK, by its frame pointer. */
enum unwind_stop step_to_other_stack(struct walk *walk);

/* Guesses the frame pointer that the site's CFI needs. False if nothing fits. */
bool guess_frame_pointer(struct walk *walk);

/*
 * Where sp is only a lower bound, searches for a value from which the site's CFI leads to callers.
 */
void guess_stack_pointer(struct walk *walk);

/* Guesses the link register of a function that has not saved it. False if nothing fits. */
bool guess_link_register(struct walk *walk);
