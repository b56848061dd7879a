/*
 * Nearly all frames are of one kind: they are reached by a return, and their rule finds the CFA
 * from sp or fp and the return address on the stack. This loop keeps sp and fp in local variables,
 * and leaves any other frame to the steps of walk.h. Its results must be those of step_by_rule(),
 * which tests/unit/unwind_fast_path_test.c checks.
 *
 * Every stack is walked to its root. In a compiler only a third of the frames are shared with the
 * thread's previous stack, and their rules are the likeliest to be in the CPU's cache.
 */
#include "lib/unwind/fast_path.h"

enum {
	SITE_BITS = 7
};

/*
 * A direct-mapped cache of the callback's answers, for one walk. Recursion comes back to the same
 * few return addresses for a thousand frames or more.
 */
struct site_cache {
	uint64_t addresses[1 << SITE_BITS]; /* 0 for none */
	struct unwind_site sites[1 << SITE_BITS];
};

static inline const struct unwind_site *
find_site(struct site_cache *cache, const struct unwind_input *input, uint64_t address)
{
	size_t slot = address * 0x9e3779b97f4a7c15ULL >> (64 - SITE_BITS);
	struct unwind_site *site = &cache->sites[slot];
	if (cache->addresses[slot] == address)
		return site;
	cache->addresses[slot] = address;
	*site = (struct unwind_site){.address = address};
	return input->find(input->context, address, site) ? site : NULL;
}

void fast_path_walk(struct walk *walk, struct frame_list *list)
{
	const size_t word = sizeof(uint64_t);
	if (walk->interrupted || walk->sp_is_too_low || walk->abi.word_size != word ||
	    !walk_knows(walk, walk->abi.fp) || walk->stack.size < word)
		return;
	struct site_cache cache;
	memset(cache.addresses, 0, sizeof(cache.addresses));
	const struct stack_copy stack = walk->stack;
	const uint64_t mask = walk->cpu->code_address_mask;
	uint64_t pc = walk->pc, sp = walk_sp(walk), fp = walk->values[walk->abi.fp];
	struct unwind_frame *frame = list->frames + list->count,
			    *end = list->frames + list->capacity;
	while (frame < end && pc != 1) {
		const struct unwind_site *site = find_site(&cache, walk->input, pc - 1);
		if (!site || !cfi_rule_is_plain(site->rule) || !site->rule.return_offset)
			break;
		struct cfi_rule rule = site->rule;
		uint64_t cfa =
			(rule.kind == CFI_FROM_FP ? fp : sp) + (uint64_t)(int64_t)rule.cfa_offset;
		uint64_t return_slot = cfa + (uint64_t)rule.return_offset;
		uint64_t fp_slot = rule.fp_offset ? cfa + (uint64_t)rule.fp_offset : return_slot;
		uint64_t return_address, saved_fp;
		if (cfa <= sp || return_slot < sp || fp_slot < sp ||
		    !stack_copy_read(stack, return_slot, word, &return_address) ||
		    !stack_copy_read(stack, fp_slot, word, &saved_fp))
			break;
		*frame++ = (struct unwind_frame){pc - 1, sp, site->tag};
		fp = rule.fp_offset ? saved_fp : fp;
		pc = return_address & mask;
		sp = cfa;
	}
	if (frame == list->frames + list->count)
		return;
	list->count = (uint32_t)(frame - list->frames);
	walk_set(walk, walk->abi.fp, fp);
	walk_return(walk, pc, sp);
	walk->skipped_saves = true;
}
