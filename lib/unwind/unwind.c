#include "unwind/unwind.h"

#include "lib/unwind/fast_path.h"
#include "lib/unwind/other_stack.h"

enum {
	/* A guess may scan the whole copy, so their number is limited. A real stack needs one. */
	GUESSES_MAX = 4
};

static void start_walk(struct walk *walk, const struct unwind_input *input,
		       const struct unwind_cpu *cpu)
{
	*walk = (struct walk){.input = input, .cpu = cpu, .abi = *cpu->abi, .interrupted = true};
	const struct unwind_registers *registers = input->registers;
	if (!registers)
		return;
	walk->pc = registers->pc + registers->is_caller;
	walk->interrupted = !registers->is_caller;
	walk->known = registers->known;
	memcpy(walk->values, registers->values, sizeof(walk->values));
	walk->stack = (struct stack_copy){input->stack, walk_sp(walk),
					  walk_knows(walk, walk->abi.sp) ? input->stack_size : 0};
}

static enum unwind_stop step_slowly(struct walk *walk, bool by_rows)
{
	if (walk->site.rule.kind == CFI_NONE)
		return step_without_cfi(walk);
	if (walk->site.rule.kind == CFI_OTHER_STACK)
		return step_to_other_stack(walk);
	if (by_rows && cfi_rule_is_plain(walk->site.rule) && !walk->sp_is_too_low &&
	    walk->site.object)
		return step_by_row(walk);
	return step_by_cfi(walk);
}

static bool guess_register(struct walk *walk)
{
	struct cfi_rule rule = walk->site.rule;
	if (rule.kind == CFI_FROM_SP && !rule.return_offset)
		return walk->interrupted && guess_link_register(walk);
	return !walk_knows(walk, walk->abi.fp) && guess_frame_pointer(walk);
}

static bool step_to_hidden_caller(struct walk *walk, const struct frame_list *list)
{
	uint64_t outer_return;
	return chain_read_return(walk, &outer_return) &&
	       other_stack_guess_caller(walk, list, outer_return);
}

static void move_to_next_byte(const struct unwind_input *input, struct unwind_frame *frame)
{
	struct unwind_site site = {.address = ++frame->pc};
	input->find(input->context, frame->pc, &site);
	frame->tag = site.tag;
}

/* The first `row_frames` frames restore every register, and the rest only sp and fp. */
static enum unwind_stop walk_frames(struct walk *walk, struct frame_list *list, uint32_t row_frames)
{
	for (int guesses = 0;;) {
		if (list->count >= row_frames && !walk->input->without_fast_path)
			fast_path_walk(walk, list);
		bool mapped = walk_locate(walk);
		if (unlikely(!mapped) && list->count)
			return UNWIND_UNMAPPED;
		if (unlikely(!frame_list_add(list, walk)))
			return UNWIND_TOO_DEEP;
		if (unlikely(!mapped))
			return UNWIND_UNMAPPED;
		if (unlikely(walk->sp_is_too_low) && walk->site.rule.kind == CFI_FROM_SP)
			guess_stack_pointer(walk);
		bool by_rows = list->count <= row_frames;
		if (likely(cfi_rule_is_plain(walk->site.rule) && !by_rows &&
			   step_by_rule(walk, walk->site.rule) == STEP_TAKEN))
			continue;

		if (unlikely(other_stack_hides_caller(walk))) {
			if (!step_to_hidden_caller(walk, list))
				return UNWIND_OTHER_STACK;
			continue;
		}
		bool was_returned_to = !walk->interrupted;
		enum unwind_stop stop = step_slowly(walk, by_rows);
		if (stop == UNWIND_LOST_REGISTER && guesses++ < GUESSES_MAX && guess_register(walk))
			stop = step_slowly(walk, by_rows);
		if (stop != STEP_TAKEN)
			return stop;
		/*
		 * The frame just left was a signal trampoline. Its handler returned to its first
		 * byte, with no call before that, so its address must not be reduced by one.
		 */
		if (walk->interrupted && was_returned_to)
			move_to_next_byte(walk->input, &list->frames[list->count - 1]);
	}
}

static void save_registers(const struct walk *walk, struct unwind_registers *registers)
{
	*registers = (struct unwind_registers){
		.cpu = walk->cpu,
		.has_pc = true,
		.is_caller = !walk->interrupted,
		.known = walk->known,
		.pc = walk_lookup_address(walk),
	};
	memcpy(registers->values, walk->values, sizeof(walk->values));
}

/*
 * Hardly any frame needs a register other than sp and fp, so the first walk restores only those. If
 * a frame then lacks one, the walk is repeated with all registers as far as that frame. If a later
 * frame lacks one too, it is repeated with all registers throughout.
 */
static enum unwind_stop walk_stack(struct walk *walk, const struct unwind_input *input,
				   struct frame_list *list)
{
	for (uint32_t row_frames = 0;; row_frames = row_frames ? UINT32_MAX : list->count) {
		start_walk(walk, input, input->registers->cpu);
		list->count = 0;
		enum unwind_stop stop = walk_frames(walk, list, row_frames);
		if ((stop == UNWIND_STACK_ENDED || stop == UNWIND_NO_RULE) && input->last_registers)
			save_registers(walk, input->last_registers);
		size_t caller = stop == UNWIND_STACK_ENDED ? chain_find_caller(walk) : 0;
		if (caller)
			return chain_follow(walk, caller, list);
		if (stop != UNWIND_LOST_REGISTER || !walk->skipped_saves ||
		    row_frames >= list->count)
			return stop;
	}
}

/* On a CPU type that we cannot unwind, the innermost frame is still known. */
static enum unwind_stop take_pc_alone(const struct unwind_input *input, uint64_t pc,
				      struct frame_list *list)
{
	struct walk walk = {.input = input, .pc = pc, .interrupted = true};
	walk_locate(&walk);
	frame_list_add(list, &walk);
	return UNWIND_UNSUPPORTED_CPU;
}

static void finish_walk(const struct walk *walk, struct frame_list *list,
			struct unwind_result *result)
{
	result->guesses = walk->guesses;
	if (result->stop == UNWIND_COMPLETE && walk->site.rule.kind == CFI_FIBER_ENTRY &&
	    !walk->interrupted)
		move_to_next_byte(walk->input, &list->frames[list->count - 1]);
}

struct unwind_result unwind_stack(const struct unwind_input *input, struct unwind_frame *frames,
				  uint32_t capacity)
{
	const struct unwind_registers *registers = input->registers;
	struct frame_list list = {.frames = frames, .capacity = capacity};
	struct unwind_result result = {.stop = UNWIND_NO_REGISTERS};
	struct walk walk;
	if (registers && registers->has_pc && registers->cpu) {
		result.stop = walk_stack(&walk, input, &list);
		finish_walk(&walk, &list, &result);
	} else if (registers && registers->has_pc) {
		result.stop = take_pc_alone(input, registers->pc, &list);
	} else if (input->chain_length) {
		/*
		 * Following a chain needs only the CPU type's address mask, and x86-64's masks
		 * nothing.
		 */
		start_walk(&walk, input, cpu_of_task(input->machine, true) ?: &cpu_x86_64);
		result.stop = chain_follow(&walk, 0, &list);
		finish_walk(&walk, &list, &result);
	}
	result.count = list.count;
	return result;
}

const char *unwind_stop_name(enum unwind_stop stop)
{
	static const char *const names[UNWIND_STOP_COUNT] = {
		[UNWIND_COMPLETE] = "complete",	      [UNWIND_NO_REGISTERS] = "no_registers",
		[UNWIND_STACK_ENDED] = "stack_ended", [UNWIND_NO_RULE] = "no_rule",
		[UNWIND_UNMAPPED] = "unmapped",	      [UNWIND_LOST_REGISTER] = "lost_register",
		[UNWIND_BAD_RULE] = "bad_rule",	      [UNWIND_TOO_DEEP] = "too_deep",
		[UNWIND_CHAIN_ENDED] = "chain_ended", [UNWIND_UNSUPPORTED_CPU] = "unsupported_cpu",
		[UNWIND_OTHER_STACK] = "other_stack",
	};
	return names[stop];
}

const char *unwind_guess_name(enum unwind_guess guess)
{
	return guess == UNWIND_GUESS_FRAME_POINTER ? "frame_pointer" : "return_address";
}
