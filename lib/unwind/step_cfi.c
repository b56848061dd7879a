/* Steps by a full CFI row, and chooses the step for each kind of rule. */
#include "lib/unwind/expression.h"

/* Recovers the value that the caller had in register `number`. */
static enum unwind_stop recover(const struct walk *walk, const struct cfi_row *row,
				struct cfi_value how, unsigned number, uint64_t cfa,
				uint64_t *value)
{
	if (how.recovery == CFI_LOST)
		return UNWIND_LOST_REGISTER;
	if (how.recovery == CFI_UNCHANGED)
		return walk_get(walk, number, value) ? STEP_TAKEN : UNWIND_LOST_REGISTER;
	enum unwind_stop stop = expression_evaluate(walk, row, how, &cfa, value);
	if (stop != STEP_TAKEN || how.recovery == CFI_COMPUTED)
		return stop;
	/*
	 * In an epilogue, the CFI may still say that a register is saved after it has been popped.
	 * Its slot is then below sp. In a realigned frame the slot is found through fp itself, and
	 * then seems to be in some caller's frame.
	 */
	bool popped = *value < walk_sp(walk) || (number == walk->abi.fp && *value >= cfa);
	if (popped && walk->interrupted && !row->signal_frame)
		return walk_get(walk, number, value) ? STEP_TAKEN : UNWIND_LOST_REGISTER;
	return walk_read(walk, *value, value) ? STEP_TAKEN : UNWIND_STACK_ENDED;
}

enum unwind_stop step_by_row(struct walk *walk)
{
	const struct unwind_site *site = &walk->site;
	const struct cfi_row *row = rule_cache_row(site->rules, site->address);
	if (!row)
		return UNWIND_BAD_RULE;
	uint64_t cfa;
	uint64_t pc;
	enum unwind_stop stop = expression_evaluate(walk, row, row->cfa, NULL, &cfa);
	if (stop == STEP_TAKEN)
		stop = recover(walk, row, row->return_address, walk->abi.link, cfa, &pc);
	if (stop != STEP_TAKEN)
		return stop;

	struct walk caller = *walk;
	caller.known = 0;
	walk_return(&caller, pc, cfa);
	for (unsigned number = 0; number < walk->abi.register_count; number++) {
		uint64_t value;
		if ((number != walk->abi.link || row->signal_frame) &&
		    recover(walk, row, row->registers[number], number, cfa, &value) == STEP_TAKEN)
			walk_set(&caller, number, value);
	}
	if (row->signal_frame) {
		/* The interrupted code may have been on any stack. */
		caller.interrupted = true;
	} else if (walk_sp(&caller) < walk_sp(walk) + !walk->interrupted) {
		return UNWIND_BAD_RULE;
	}
	*walk = caller;
	return STEP_TAKEN;
}

enum unwind_stop step_by_cfi(struct walk *walk)
{
	switch (walk->site.rule.kind) {
	case CFI_FROM_SP:
	case CFI_FROM_FP:
		return step_by_rule(walk, walk->site.rule);
	case CFI_GENERAL:
		return step_by_row(walk);
	case CFI_OUTERMOST:
	case CFI_FIBER_ENTRY:
		return UNWIND_COMPLETE;
	case CFI_CLONE:
		if (walk_knows(walk, SYSCALL_RESULT) && !walk->values[SYSCALL_RESULT])
			return UNWIND_COMPLETE;
		return step_by_rule(walk, walk->site.rule);
	default:
		return UNWIND_NO_RULE;
	}
}
