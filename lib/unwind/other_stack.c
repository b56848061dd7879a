#include "lib/unwind/other_stack.h"

#include "object/go.h"

enum {
	CALLER_SIZE_MAX = 16384
};

bool other_stack_hides_caller(const struct walk *walk)
{
	struct cfi_rule rule = walk->site.rule;
	/* The frame may come from the chain, or have been interrupted by a signal handler. */
	bool is_off_the_copy = !walk_knows(walk, walk->abi.sp) ||
			       walk_sp(walk) - walk->stack.start > walk->stack.size;
	bool is_frameless = rule.kind == CFI_FROM_SP && rule.cfa_offset <= walk->abi.word_size &&
			    !rule.fp_offset;
	return rule.kind == CFI_OTHER_STACK_FRAMELESS ||
	       (is_frameless && is_off_the_copy && walk_is_in_go(walk));
}

/* Returns the address just after the first call in `caller` to the function at `walk`, or 0. */
static uint64_t find_call(const struct walk *walk, struct object_extent caller)
{
	struct object *object = walk->site.object;
	struct object_extent callee;
	if (!object_go_function(object, walk->site.address, &callee))
		return 0;
	uint64_t target, end = MIN(caller.end, caller.start + CALLER_SIZE_MAX);
	for (uint64_t after = caller.start + 1; after <= end; after++)
		if (walk->cpu->call_before(object, after, &target) == CALL_DIRECT &&
		    target == callee.start)
			return after;
	return 0;
}

/* `clue` is in the frame beyond the caller, or in the closure that the caller passed. */
static uint64_t find_caller(const struct walk *walk, enum code_question question, uint64_t clue)
{
	struct unwind_site site = {.address = clue};
	struct object *object = walk->site.object;
	if (!walk->input->find(walk->input->context, clue, &site) || site.object != object)
		return 0;
	struct code_query query = {question, walk->site.address, site.address};
	uint32_t distance;
	if (!rule_cache_recall(site.rules, query, &distance)) {
		uint64_t target;
		struct object_extent caller;
		bool is_found = question == QUESTION_CALLER_BY_CLOSURE
					? object_go_closure_parent(object, site.address, &caller)
					: walk->cpu->call_before(object, site.address + 1,
								 &target) == CALL_DIRECT &&
						  object_go_function(object, target, &caller);
		uint64_t after = is_found ? find_call(walk, caller) : 0;
		distance = after ? (uint32_t)(after - walk->site.address) : 0;
		rule_cache_remember(site.rules, query, distance);
	}
	return distance ? walk_lookup_address(walk) + (uint64_t)(int32_t)distance : 0;
}

/*
 * The call before `outer_return` names the caller. If that call is indirect, or the caller is a
 * goroutine's first function, then the closure that it gave to systemstack does.
 */
bool other_stack_guess_caller(struct walk *walk, const struct frame_list *list,
			      uint64_t outer_return)
{
	uint64_t pc = find_caller(walk, QUESTION_CALLER_BY_CALL, outer_return - 1);
	if (!pc && list->count > 1 && walk->site.rule.kind == CFI_OTHER_STACK_FRAMELESS)
		pc = find_caller(walk, QUESTION_CALLER_BY_CLOSURE,
				 list->frames[list->count - 2].pc);
	struct walk caller = *walk;
	caller.pc = pc;
	caller.interrupted = false;
	caller.sp_is_too_low = true;
	caller.guesses |= 1U << UNWIND_GUESS_RETURN_ADDRESS;
	if (!pc || !walk_locate(&caller) || caller.site.rule.kind != CFI_NONE)
		return false;
	*walk = caller;
	return true;
}
