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
	live->steps = 0;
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
	/* A caller's pc is its return address less one, unless it made no call. */
	uint64_t return_address;
	return stack_copy_read(cover(live, slot, word), slot, word, &return_address) &&
	       (return_address & cpu->code_address_mask) - caller->pc <= 1;
}

/* Steps to the caller, with the window on the part of the frame that the step will read. */
static enum unwind_stop step(struct live_stack *live, struct walk *walk)
{
	struct cfi_rule rule = walk->site.rule;
	live->steps++;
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

/* A program calls only other objects through its PLT. */
static bool is_plt_call_to_itself(const struct walk *callee, const struct walk *caller)
{
	struct object *object = caller->site.object;
	uint64_t target = 0;
	if (!object || object != callee->site.object || !object_is_program(object) ||
	    !object_info(object)->needs_libraries ||
	    caller->cpu->call_before(object, caller->site.address + 1, &target) != CALL_INDIRECT)
		return false;
	struct object_extent plt = object_plt(object);
	return target >= plt.start && target < plt.end;
}

static enum evidence judge_step(const struct walk *callee, const struct walk *caller)
{
	if (caller->interrupted)
		return EVIDENCE_SOME_CALL;
	enum evidence evidence = evidence_for_return(callee, caller->pc);
	return evidence == EVIDENCE_SOME_CALL && is_plt_call_to_itself(callee, caller)
		       ? EVIDENCE_OTHER_CALL
		       : evidence;
}

struct live_result live_stack_unwind(struct live_stack *live,
				     const struct unwind_registers *registers,
				     const struct unwind_frame *callee, struct unwind_frame *frames,
				     uint32_t capacity)
{
	struct unwind_input input = *live->sample;
	input.chain_length = 0;
	struct walk walk = {
		.input = &input,
		.cpu = registers->cpu,
		.abi = *registers->cpu->abi,
		.pc = registers->pc + registers->is_caller,
		.interrupted = !registers->is_caller,
		.known = registers->known,
	};
	memcpy(walk.values, registers->values, sizeof(walk.values));
	/*
	 * If the thread has returned and made other calls since, a new return address lies above
	 * stale ones. So one that follows a call to some other function is never accepted. If even
	 * the first frame no longer agrees with the copy, it may be another function's by now, and
	 * only a direct call to the right one shows that it is not.
	 */
	struct unwind_frame first = {registers->pc, walk_sp(&walk), 0};
	bool agrees = !callee || !registers->is_caller || live_stack_has_call(live, &first, callee);
	const struct live_result broken = {.outcome = LIVE_BROKEN};
	struct live_result result = {.outcome = LIVE_WHOLE};
	enum evidence evidence = EVIDENCE_NO_CALL;
	if (!walk_locate(&walk))
		return broken;
	for (uint64_t steps = 0, previous_pc = 0; steps < STEPS_MAX; steps++) {
		struct walk left = walk;
		enum unwind_stop stop = step(live, &walk);
		/* Signal trampolines and fibers' entries make no call, so their pc is not reduced.
		 */
		bool made_no_call = walk.interrupted || left.site.rule.kind == CFI_FIBER_ENTRY;
		if (made_no_call && !left.interrupted && result.count)
			frames[result.count - 1].pc = left.pc;
		if (stop != STEP_TAKEN)
			return stop == UNWIND_COMPLETE ? result : broken;
		if (!walk_locate(&walk) || walk_sp(&walk) <= walk_sp(&left))
			return broken;
		/* Recursion takes the same step again and again, and it is judged only once. */
		if (walk.pc != left.pc || left.pc != previous_pc)
			evidence = judge_step(&left, &walk);
		previous_pc = left.pc;
		if (evidence < (steps || agrees ? EVIDENCE_SOME_CALL : EVIDENCE_THIS_CALL))
			return broken;
		result.direct += result.direct == steps && evidence == EVIDENCE_THIS_CALL;
		if (result.count == capacity) {
			result.count = capacity / 2;
			memmove(frames, frames + capacity - result.count,
				result.count * sizeof(*frames));
			result.outcome = LIVE_ROOT_ONLY;
		}
		frames[result.count++] =
			(struct unwind_frame){walk_lookup_address(&walk), walk_sp(&walk), 0};
	}
	return broken;
}
