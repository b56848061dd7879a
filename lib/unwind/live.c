#include "unwind/live.h"

#include "lib/unwind/evidence.h"

enum {
	/* A step without a plain rule may look this far above sp. */
	SEARCH_SIZE = 8 << 10,
	STEPS_MAX = 1 << 20, /* 8 MiB of the smallest frames is half of this */
};

void live_stack_begin(struct live_stack *live, live_read_fn *read, void *context, uint32_t tid,
		      const struct unwind_input *sample)
{
	live->read = read;
	live->context = context;
	live->tid = tid;
	live->sample = sample;
	live->window_size = 0;
}

/* Moves the window, unless it has the `size` bytes at `address`. It may still lack them. */
static struct stack_copy cover(struct live_stack *live, uint64_t address, size_t size)
{
	if (live->window_size < size || address - live->window_start > live->window_size - size) {
		live->window_start = address;
		live->window_size = live->read(live->context, live->tid, address, live->window,
					       sizeof(live->window));
	}
	return (struct stack_copy){live->window, live->window_start, live->window_size};
}

bool live_stack_has_call(struct live_stack *live, const struct unwind_frame *caller,
			 const struct unwind_frame *callee)
{
	const struct unwind_input *sample = live->sample;
	const struct unwind_cpu *cpu = sample->registers->cpu;
	size_t word = cpu->abi->word_size;
	uint64_t slot = caller->sp - word;
	if (!cpu->record_ends_frame) {
		struct unwind_site site = {.address = callee->pc};
		if (!sample->find(sample->context, callee->pc, &site) ||
		    !cfi_rule_is_plain(site.rule) || !site.rule.return_offset)
			return false;
		slot = caller->sp + (uint64_t)site.rule.return_offset;
	}
	uint64_t return_address;
	return stack_copy_read(cover(live, slot, word), slot, word, &return_address) &&
	       (return_address & cpu->code_address_mask) == caller->pc + 1;
}

/* Steps to the caller, with the window on the part of the frame that the step will read. */
static enum unwind_stop step(struct live_stack *live, struct walk *walk)
{
	struct cfi_rule rule = walk->site.rule;
	if (walk->sp_is_too_low)
		return UNWIND_LOST_REGISTER;
	if (rule.kind == CFI_OUTERMOST)
		return UNWIND_COMPLETE;
	if (cfi_rule_is_plain(rule)) {
		int lowest = MIN(MIN(rule.return_offset, rule.fp_offset), 0);
		unsigned base = rule.kind == CFI_FROM_FP ? walk->abi.fp : walk->abi.sp;
		uint64_t cfa = walk->values[base] + (uint64_t)(int64_t)rule.cfa_offset;
		walk->stack = cover(live, cfa + (uint64_t)lowest, (size_t)-lowest);
		return step_by_cfi(walk);
	}
	walk->stack = cover(live, walk_sp(walk), SEARCH_SIZE);
	enum unwind_stop stop = rule.kind == CFI_NONE ? step_without_cfi(walk) : step_by_cfi(walk);
	if (stop != UNWIND_STACK_ENDED || !walk_knows(walk, walk->abi.fp))
		return stop;
	/* A huge frame that realigns the stack keeps what it has saved around its frame pointer. */
	walk->stack = cover(live, walk->values[walk->abi.fp] - SEARCH_SIZE / 2, SEARCH_SIZE);
	return step_by_cfi(walk);
}

/*
 * If the thread has left a frame and made other calls since, a new return address lies above stale
 * ones. It then follows a call to some other function, and so that is never accepted.
 */
static bool step_is_plausible(const struct walk *callee, const struct walk *caller,
			      enum evidence minimum)
{
	return caller->interrupted || evidence_for_return(callee, caller->pc) >= minimum;
}

enum live_outcome live_stack_unwind(struct live_stack *live,
				    const struct unwind_registers *registers,
				    const struct unwind_frame *callee, struct unwind_frame *frames,
				    uint32_t capacity, uint32_t *count)
{
	struct unwind_input input = *live->sample;
	input.chain_length = 0;
	struct walk walk = {
		.input = &input,
		.cpu = registers->cpu,
		.abi = *registers->cpu->abi,
		.pc = registers->pc + (callee != NULL),
		.interrupted = !callee,
		.known = registers->known,
	};
	memcpy(walk.values, registers->values, sizeof(walk.values));
	/*
	 * If the live stack no longer agrees with the copy about this frame, it may be another
	 * function's by now. Only a direct call to the right function shows that it is not.
	 */
	struct unwind_frame first = {registers->pc, walk_sp(&walk), 0};
	enum evidence minimum = !callee || live_stack_has_call(live, &first, callee)
					? EVIDENCE_SOME_CALL
					: EVIDENCE_THIS_CALL;
	enum live_outcome outcome = LIVE_WHOLE;
	*count = 0;
	if (!walk_locate(&walk))
		return LIVE_BROKEN;
	for (uint64_t steps = 0, judged_pc = 0; steps < STEPS_MAX; steps++) {
		struct walk left = walk;
		enum unwind_stop stop = step(live, &walk);
		if (stop != STEP_TAKEN)
			return stop == UNWIND_COMPLETE ? outcome : LIVE_BROKEN;
		/* Recursion takes the same step again and again, and it is judged only once. */
		bool is_repeat = walk.pc == left.pc && walk.pc == judged_pc;
		if (!walk_locate(&walk) || walk_sp(&walk) <= walk_sp(&left) ||
		    (!is_repeat && !step_is_plausible(&left, &walk, minimum)))
			return LIVE_BROKEN;
		judged_pc = walk.pc == left.pc ? walk.pc : 0;
		minimum = EVIDENCE_SOME_CALL;
		if (*count == capacity) {
			*count = capacity / 2;
			memmove(frames, frames + capacity - *count, *count * sizeof(*frames));
			outcome = LIVE_ROOT_ONLY;
		}
		frames[(*count)++] =
			(struct unwind_frame){walk_lookup_address(&walk), walk_sp(&walk), 0};
	}
	return LIVE_BROKEN;
}
