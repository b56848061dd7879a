#include "lib/unwind/evidence.h"

enum {
	LOWEST_CODE = 4096,
	CODE_MAX = 2048,	   /* bytes of a function that are examined */
	FUNCTION_SIZE_MAX = 16384, /* unrolled assembly is long */
	TAIL_CALLS_MAX = 8,	   /* functions that are examined for one call */
	TRIAL_STEPS = 4,
	BLOCK_SIZE = 16, /* functions are aligned to this */
	BLOCK_OVERLAP = 3,
	BLOCKS_PER_PROBE = 8,
};

static bool is_signal_frame(const struct unwind_site *site)
{
	const struct cfi_row *row =
		site->rule.kind == CFI_GENERAL ? rule_cache_row(site->rules, site->address) : NULL;
	return row && row->signal_frame;
}

/*
 * Judges a call to `target`, which is not the callee's function. It may still have led there by
 * jumps: a few tail calls in a row, or a jump into a function's own cold part. `wanted` is the
 * callee's extent in `object`, or the PLT if the callee is in another object.
 */
static enum evidence weigh_jumps(const struct unwind_cpu *cpu, struct object *object,
				 uint64_t target, struct object_extent wanted)
{
	struct object_extent reached[TAIL_CALLS_MAX];
	size_t count = object_function(object, target, &reached[0]);
	reached[0].start = target;
	for (size_t next = 0; next < count; next++) {
		struct object_extent called = reached[next];
		uint8_t code[CODE_MAX];
		size_t size = object_read_code(object, called.start, code,
					       MIN(called.end - called.start, sizeof(code)));
		if (cpu->jumps_indirectly(code, size))
			return EVIDENCE_SOME_CALL;
		for (size_t at = 0; at < size; at++) {
			uint64_t to;
			if (!cpu->jump_at(code, size, at, &to))
				continue;
			to += called.start;
			if (to >= wanted.start && to < wanted.end)
				return EVIDENCE_SOME_CALL;
			count += count < TAIL_CALLS_MAX &&
				 (to < called.start || to >= called.end) &&
				 object_function(object, to, &reached[count]) &&
				 reached[count].start == to;
		}
	}
	return EVIDENCE_OTHER_CALL;
}

/*
 * Judges a call to `target` when the callee has no CFI, so that its start is not known. Here
 * EVIDENCE_THIS_CALL also means that no frame has been set up since the call.
 */
static enum evidence weigh_target_without_cfi(const struct walk *callee, uint64_t target)
{
	const struct unwind_site *site = &callee->site;
	struct unwind_site called = {0};
	if (target <= site->address)
		rule_cache_find(site->rules, target, &called);
	if (target > site->address || called.rule.kind != CFI_NONE) {
		uint64_t earliest = site->address - MIN(site->address, FUNCTION_SIZE_MAX);
		return weigh_jumps(callee->cpu, site->object, target,
				   (struct object_extent){earliest, site->address + 1});
	}
	uint8_t code[CODE_MAX];
	uint64_t size = site->address - target;
	if (size > sizeof(code) || object_read_code(site->object, target, code, size) != size)
		return EVIDENCE_SOME_CALL;
	return callee->cpu->sets_frame_pointer(code, size) ? EVIDENCE_SOME_CALL
							   : EVIDENCE_THIS_CALL;
}

static enum evidence weigh_call(const struct walk *callee, const struct unwind_site *caller)
{
	if (is_signal_frame(caller) || caller->rule.kind == CFI_FIBER_ENTRY)
		return EVIDENCE_SOME_CALL;
	uint64_t target;
	enum call_kind call =
		callee->cpu->call_before(caller->object, caller->address + 1, &target);
	if (call == CALL_NONE)
		return caller->rule.kind == CFI_OUTERMOST ? EVIDENCE_OTHER_CALL : EVIDENCE_NO_CALL;
	if (call == CALL_INDIRECT)
		return EVIDENCE_SOME_CALL;
	if (caller->object != callee->site.object)
		return weigh_jumps(callee->cpu, caller->object, target, object_plt(caller->object));
	struct object_extent function;
	if (callee->site.rule.kind != CFI_NONE &&
	    object_function(caller->object, callee->site.address, &function))
		return target == function.start
			       ? EVIDENCE_THIS_CALL
			       : weigh_jumps(callee->cpu, caller->object, target, function);
	return weigh_target_without_cfi(callee, target);
}

enum evidence evidence_for_return(const struct walk *callee, uint64_t return_address)
{
	uint64_t pc = return_address & callee->cpu->code_address_mask;
	struct unwind_site caller = {.address = pc - 1};
	if (pc < LOWEST_CODE || pc - callee->stack.start < callee->stack.size ||
	    !callee->input->find(callee->input->context, pc - 1, &caller))
		return EVIDENCE_NO_CALL;
	if (!caller.object)
		return EVIDENCE_SOME_CALL;
	bool is_foreign = caller.object != callee->site.object;
	struct code_query query = {is_foreign ? QUESTION_FOREIGN_EVIDENCE : QUESTION_EVIDENCE,
				   caller.address,
				   is_foreign ? caller.address : callee->site.address};
	uint32_t evidence;
	if (!rule_cache_recall(caller.rules, query, &evidence)) {
		evidence = weigh_call(callee, &caller);
		rule_cache_remember(caller.rules, query, evidence);
	}
	return evidence;
}

bool evidence_walk_goes_on(const struct walk *start, enum evidence minimum)
{
	struct walk walk = *start;
	for (int steps = 0; steps < TRIAL_STEPS; steps++) {
		if (!walk_locate(&walk))
			return false;
		struct walk callee = walk;
		enum unwind_stop stop = step_by_cfi(&walk);
		if (stop == UNWIND_COMPLETE || (stop == STEP_TAKEN && walk.interrupted))
			return true;
		if (stop != STEP_TAKEN)
			return steps > 0 && stop != UNWIND_BAD_RULE;
		if (evidence_for_return(&callee, walk.pc) < minimum)
			return false;
	}
	return true;
}

/*
 * For a frame that was reached by a return, only generated code is examined. Code in a file has the
 * search for a prologue instead.
 */
bool evidence_of_return_slot(const struct walk *walk, struct return_slot *slot)
{
	const struct unwind_site *site = &walk->site;
	struct code code = {site->object, walk->input};
	if (!site->object)
		return walk->cpu->find_return_slot(code, walk->pc, walk->interrupted, slot);
	if (!walk->interrupted)
		return false;
	struct code_query query = {QUESTION_RETURN_SLOT, site->address, site->address};
	union {
		uint32_t bits;
		struct {
			int16_t index;
			bool follows_fp;
			bool is_found;
		};
	} answer;
	if (!rule_cache_recall(site->rules, query, &answer.bits)) {
		*slot = (struct return_slot){0};
		answer.is_found = walk->cpu->find_return_slot(code, site->address, true, slot);
		answer.index = slot->index;
		answer.follows_fp = slot->follows_fp;
		rule_cache_remember(site->rules, query, answer.bits);
	}
	*slot = (struct return_slot){answer.index, answer.follows_fp};
	return answer.is_found;
}

/*
 * Reads backwards from the pc, looking for an instruction that sets fp. The search ends at code
 * that has CFI, at the filling between functions or at the start of the segment, since the function
 * cannot begin before any of them.
 */
static bool lacks_frame_setup(const struct walk *walk)
{
	const struct unwind_site *site = &walk->site;
	uint64_t block = site->address - site->address % BLOCK_SIZE;
	for (int blocks = 1; blocks <= CODE_MAX / BLOCK_SIZE; blocks++, block -= BLOCK_SIZE) {
		uint8_t code[BLOCK_SIZE + BLOCK_OVERLAP];
		size_t size = MIN(site->address - block, sizeof(code));
		if (object_read_code(site->object, block, code, size) != size)
			return true;
		if (size >= BLOCK_SIZE && walk->cpu->ends_in_filling &&
		    walk->cpu->ends_in_filling(code, BLOCK_SIZE))
			return true;
		bool has_setup = walk->cpu->sets_frame_pointer(code, size);
		struct object_extent function;
		if ((has_setup || blocks % BLOCKS_PER_PROBE == 0) &&
		    object_function(site->object, block, &function)) {
			size_t theirs = MIN(function.end - block, size);
			return !walk->cpu->sets_frame_pointer(code + theirs, size - theirs);
		}
		if (has_setup)
			return false;
	}
	return false;
}

bool evidence_of_no_record(const struct walk *walk)
{
	const struct unwind_site *site = &walk->site;
	struct return_slot slot;
	if (!site->object)
		return !walk->interrupted && evidence_of_return_slot(walk, &slot);
	if (walk_is_in_go(walk))
		return false;
	struct code_query query = {QUESTION_NO_RECORD, site->address, site->address};
	uint32_t answer;
	if (!rule_cache_recall(site->rules, query, &answer)) {
		answer = lacks_frame_setup(walk);
		rule_cache_remember(site->rules, query, answer);
	}
	return answer;
}
