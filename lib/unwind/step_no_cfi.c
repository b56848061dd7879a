/* Steps out of code that has no CFI: JIT code, Go, PLT stubs and hand-written assembly. */
#include "lib/unwind/chain.h"
#include "lib/unwind/evidence.h"

enum {
	STACK_SIZE_LIKELY = 8 << 20,
	SCAN_WORDS = 256,
	FRAMELESS_WORDS = 8, /* how far a function's pushes may bury its return address */
};

/* `slot` counts words from sp, or is RETURN_IN_LINK. */
static bool read_slot(const struct walk *walk, int slot, uint64_t *value)
{
	if (slot != RETURN_IN_LINK)
		return walk_read(walk, walk_sp(walk) + (uint64_t)slot * walk->abi.word_size, value);
	return walk_get(walk, walk->abi.link, value);
}

static void return_from_slot(struct walk *walk, int slot, uint64_t return_address)
{
	walk_return(walk, return_address,
		    walk_sp(walk) + (uint64_t)(slot + 1) * walk->abi.word_size);
	walk->sp_is_too_low = !walk->cpu->record_ends_frame;
}

/* Code that has pushed registers may have used fp for something else. */
static void return_by_guess(struct walk *walk, int slot, uint64_t return_address)
{
	return_from_slot(walk, slot, return_address);
	if (slot > 0 && walk->values[walk->abi.fp] - walk_sp(walk) > STACK_SIZE_LIKELY)
		walk->known &= ~(1U << walk->abi.fp);
	walk->guesses |= 1U << UNWIND_GUESS_RETURN_ADDRESS;
}

/*
 * On arm64, Go saves the return address at sp and the caller's fp just below it, which for the
 * innermost frame is outside the copy. Before Go 1.21, a saved fp is also stale once the stack has
 * grown. So this goes by the size of the frame instead.
 */
static enum unwind_stop step_by_go_frame_size(struct walk *walk)
{
	uint64_t sp = walk_sp(walk), return_address, fp;
	if (!walk_read(walk, sp, &return_address))
		return UNWIND_STACK_ENDED;
	walk->known = 0;
	if (walk_read(walk, sp - walk->abi.word_size, &fp))
		walk_set(walk, walk->abi.fp, fp);
	walk_return(walk, return_address, sp + (uint64_t)walk->site.rule.cfa_offset);
	return STEP_TAKEN;
}

static bool step_by_instruction(struct walk *walk)
{
	struct return_slot slot;
	uint64_t return_address, fp;
	if (!evidence_of_return_slot(walk, &slot) ||
	    !read_slot(walk, slot.index, &return_address) ||
	    evidence_for_return(walk, return_address) == EVIDENCE_NO_CALL)
		return false;
	if (slot.follows_fp && read_slot(walk, slot.index - 1, &fp))
		walk_set(walk, walk->abi.fp, fp);
	return_from_slot(walk, slot.index, return_address);
	return true;
}

/*
 * In a function that has set up no frame, fp still points to its caller's record, and following
 * that would skip the caller. So this looks for the return address near sp first.
 */
static bool step_if_frameless(struct walk *walk)
{
	if (!walk->site.object || (walk_is_in_go(walk) && !walk->interrupted))
		return false;
	for (int slot = RETURN_IN_LINK; slot < FRAMELESS_WORDS; slot++) {
		uint64_t return_address;
		if (read_slot(walk, slot, &return_address) &&
		    evidence_for_return(walk, return_address) == EVIDENCE_THIS_CALL) {
			return_by_guess(walk, slot, return_address);
			return true;
		}
	}
	return false;
}

/* A frame record is the caller's fp followed by the return address, and fp points to it. */
static enum evidence step_by_record(struct walk *walk)
{
	uint64_t word = walk->abi.word_size;
	uint64_t record = walk->values[walk->abi.fp];
	uint64_t fp;
	uint64_t return_address;
	if (!walk_knows(walk, walk->abi.fp) || record % word || record < walk_sp(walk) ||
	    !walk_read(walk, record, &fp) || !walk_read(walk, record + word, &return_address))
		return EVIDENCE_NO_CALL;
	/*
	 * Go writes return addresses that follow no call: under a goroutine's first frame, and when
	 * it preempts one.
	 */
	enum evidence evidence = walk_is_in_go(walk) ? EVIDENCE_THIS_CALL
						     : evidence_for_return(walk, return_address);
	if (evidence == EVIDENCE_NO_CALL)
		return evidence;
	walk_set(walk, walk->abi.fp, fp);
	walk_return(walk, return_address, record + 2 * word);
	walk->sp_is_too_low = !walk->cpu->record_ends_frame;
	return evidence;
}

/*
 * Whether unwinding can go on from `caller`, which a scan has proposed. This locates it, and
 * guesses its fp if that is needed.
 */
static bool caller_goes_on(struct walk *caller)
{
	if (!walk_locate(caller))
		return false;
	if (caller->site.rule.kind == CFI_NONE) {
		struct walk trial = *caller;
		return caller->site.object && step_by_record(&trial) != EVIDENCE_NO_CALL;
	}
	return evidence_walk_goes_on(caller, EVIDENCE_OTHER_CALL) ||
	       (caller->site.rule.kind == CFI_FROM_FP && guess_frame_pointer(caller));
}

/* Scans up from sp, and takes the first plausible return address that leaves sp below `limit`. */
static bool step_by_scan(struct walk *walk, uint64_t limit)
{
	for (int slot = RETURN_IN_LINK; slot < SCAN_WORDS; slot++) {
		uint64_t return_address;
		if (!read_slot(walk, slot, &return_address) ||
		    evidence_for_return(walk, return_address) < EVIDENCE_SOME_CALL)
			continue;
		struct walk caller = *walk;
		return_by_guess(&caller, slot, return_address);
		if (walk_sp(&caller) >= limit)
			break;
		bool goes_on = caller_goes_on(&caller);
		/* A caller that has no CFI either can be neither confirmed nor refuted. */
		struct cfi_rule rule = caller.site.rule;
		bool changes_stacks = cfi_rule_changes_stacks(rule);
		bool lacks_cfi = rule.kind == CFI_NONE || rule.kind == CFI_OPAQUE || changes_stacks;
		bool is_first_slot = slot == 0 || (slot == RETURN_IN_LINK && changes_stacks);
		if (goes_on ||
		    (lacks_cfi && caller.site.object && is_first_slot && walk->interrupted)) {
			*walk = caller;
			return true;
		}
		if (lacks_cfi)
			break; /* skipping it might leave out a frame */
	}
	return false;
}

/* A snapshot has no fp. Go's table gives the size of the frame, and otherwise it is a guess. */
static bool find_frame_pointer(struct walk *walk, bool has_no_record)
{
	int64_t frame_size = walk->site.rule.cfa_offset;
	if (!walk_knows(walk, walk->abi.fp) && frame_size && walk->cpu->record_ends_frame)
		walk_set(walk, walk->abi.fp,
			 walk_sp(walk) + (uint64_t)(frame_size - (int64_t)2 * walk->abi.word_size));
	return walk_knows(walk, walk->abi.fp) || (!has_no_record && guess_frame_pointer(walk));
}

/* Whether compiled code called some other function to make the record that led to `caller`. */
static bool is_record_of_other_code(struct walk *caller, enum evidence record)
{
	return record == EVIDENCE_OTHER_CALL && walk_locate(caller) &&
	       cfi_rule_is_plain(caller->site.rule);
}

static bool record_is_beyond_copy(const struct walk *walk)
{
	uint64_t record, word = walk->abi.word_size;
	if (!walk_get(walk, walk->abi.fp, &record) || record % word)
		return false;
	uint64_t end = record + 2 * word - walk->stack.start;
	return end > walk->stack.size && end < STACK_SIZE_LIKELY;
}

enum unwind_stop step_without_cfi(struct walk *walk)
{
	if (walk->site.rule.cfa_offset > 0 && !walk->cpu->record_ends_frame && !walk->sp_is_too_low)
		return step_by_go_frame_size(walk);
	if (step_by_instruction(walk) || step_if_frameless(walk))
		return STEP_TAKEN;
	bool has_no_record = evidence_of_no_record(walk);
	bool knows_fp = find_frame_pointer(walk, has_no_record);
	/* All Go code keeps a frame pointer, so there a zero does mark the outermost frame. */
	if (walk_is_in_go(walk) && knows_fp && !walk->values[walk->abi.fp] && !walk->interrupted)
		return UNWIND_COMPLETE;

	struct walk by_record = *walk;
	enum evidence record = step_by_record(&by_record);
	if (record != EVIDENCE_NO_CALL) {
		/* If this code has no frame record, fp may point to that of a frame further out. */
		bool is_refuted = has_no_record && record != EVIDENCE_THIS_CALL;
		is_refuted |= !walk->site.object && is_record_of_other_code(&by_record, record);
		bool is_doubtful =
			is_refuted || (walk->site.object && record == EVIDENCE_OTHER_CALL);
		if (is_doubtful && step_by_scan(walk, walk_sp(&by_record)))
			return STEP_TAKEN;
		if (is_refuted)
			return UNWIND_NO_RULE;
		*walk = by_record;
		return STEP_TAKEN;
	}
	if (!walk->stack.size || chain_find_caller(walk))
		return UNWIND_STACK_ENDED;
	if (!walk_is_in_go(walk) && step_by_scan(walk, UINT64_MAX))
		return STEP_TAKEN;
	return !has_no_record && record_is_beyond_copy(walk) ? UNWIND_STACK_ENDED : UNWIND_NO_RULE;
}

enum unwind_stop step_to_other_stack(struct walk *walk)
{
	if (step_by_instruction(walk) || step_by_record(walk) != EVIDENCE_NO_CALL)
		return STEP_TAKEN;
	return chain_find_caller(walk) ? UNWIND_STACK_ENDED : UNWIND_OTHER_STACK;
}
