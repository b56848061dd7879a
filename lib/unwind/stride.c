/*
 * Nearly all frames are of one kind: reached by a return, and left by a rule that finds both the
 * return address and the CFA on the stack. This takes such frames with sp and fp in registers, and
 * leaves any other to the steps of walk.h. It must agree with step_by_rule().
 */
#include "lib/unwind/stride.h"

enum {
	SITE_BITS = 7
};

/* Recursion comes back to the same few return addresses, for a thousand frames or more. */
struct site_memory {
	uint64_t addresses[1 << SITE_BITS]; /* 0 for none */
	struct unwind_site sites[1 << SITE_BITS];
};

static inline const struct unwind_site *
find_site(struct site_memory *memory, const struct unwind_input *input, uint64_t address)
{
	size_t slot = address * 0x9e3779b97f4a7c15ULL >> (64 - SITE_BITS);
	struct unwind_site *site = &memory->sites[slot];
	if (memory->addresses[slot] == address)
		return site;
	memory->addresses[slot] = address;
	*site = (struct unwind_site){.address = address};
	return input->find(input->context, address, site) ? site : NULL;
}

static inline uint64_t word_at(const uint8_t *stack, uint64_t offset)
{
	uint64_t word;
	memcpy(&word, stack + offset, sizeof(word));
	return word;
}

void stride_on(struct walk *walk, struct frame_list *list)
{
	const size_t word = sizeof(uint64_t);
	if (walk->interrupted || walk->sp_is_too_low || walk->abi.word_size != word ||
	    !walk_knows(walk, walk->abi.fp) || walk->stack_size < word)
		return;
	struct site_memory memory;
	memset(memory.addresses, 0, sizeof(memory.addresses));
	const uint8_t *stack = walk->input->stack;
	const uint64_t start = walk->stack_start, last = walk->stack_size - word;
	const uint64_t mask = walk->cpu->code_address_mask;
	uint64_t pc = walk->pc, sp = walk_sp(walk), fp = walk->values[walk->abi.fp];
	struct unwind_frame *frame = list->frames + list->count, *end = list->frames + list->most;
	while (frame < end && pc != 1) {
		const struct unwind_site *site = find_site(&memory, walk->input, pc - 1);
		if (!site || !cfi_rule_is_plain(site->rule) || !site->rule.return_offset)
			break;
		struct cfi_rule rule = site->rule;
		uint64_t cfa =
			(rule.kind == CFI_FROM_FP ? fp : sp) + (uint64_t)(int64_t)rule.cfa_offset;
		uint64_t return_slot = cfa + (uint64_t)rule.return_offset;
		uint64_t fp_slot = rule.fp_offset ? cfa + (uint64_t)rule.fp_offset : return_slot;
		if (cfa <= sp || return_slot < sp || fp_slot < sp || return_slot - start > last ||
		    fp_slot - start > last)
			break;
		*frame++ = (struct unwind_frame){pc - 1, site->address, site->tag};
		uint64_t saved_fp = word_at(stack, fp_slot - start);
		fp = rule.fp_offset ? saved_fp : fp;
		pc = word_at(stack, return_slot - start) & mask;
		sp = cfa;
	}
	if (frame == list->frames + list->count)
		return;
	list->count = (uint32_t)(frame - list->frames);
	walk_set(walk, walk->abi.fp, fp);
	walk_return(walk, pc, sp);
	walk->skipped_saves = true;
}
