/*
 * Guesses registers that the CFI needs and we lack. The snapshot of a blocked thread has no frame
 * pointer, and on arm64 no link register. On arm64 a frame record also does not give the caller's
 * stack pointer.
 */
#include "lib/unwind/evidence.h"

enum {
	PROLOGUE_MAX = 256, /* bytes */
	CHAIN_LINKS = 3,
	STACK_ALIGNMENT = 16,
	FRAME_SIZE_MAX = 4096,
	CALLER_SIZE_MAX = 8192,
	CALLERS_MAX = 8,
	INSTRUCTION_SIZE = 4,
};

/* For code with no CFI, the only possible check is that one frame record leads to another. */
static bool records_are_linked(const struct walk *walk, uint64_t record)
{
	for (int links = 0; links < CHAIN_LINKS; links++) {
		uint64_t next;
		uint64_t return_address;
		if (!walk_read(walk, record, &next) ||
		    !walk_read(walk, record + walk->abi.word_size, &return_address))
			return false;
		if (evidence_for_return(walk, return_address) == EVIDENCE_NO_CALL)
			return false;
		if (next <= record || next - walk->stack.start >= walk->stack.size)
			return links > 0;
		record = next;
	}
	return true;
}

static bool try_record(struct walk *walk, uint64_t record, enum evidence minimum)
{
	uint64_t return_address;
	if (!walk_read(walk, record + walk->abi.word_size, &return_address) ||
	    evidence_for_return(walk, return_address) < minimum)
		return false;
	struct walk trial = *walk;
	walk_set(&trial, walk->abi.fp, record);
	if (walk->site.rule.kind == CFI_NONE
		    ? !records_are_linked(walk, record)
		    : !evidence_walk_goes_on(&trial, MIN(minimum, EVIDENCE_SOME_CALL)))
		return false;
	walk_set(walk, walk->abi.fp, record);
	walk->guesses |= 1U << UNWIND_GUESS_FRAME_POINTER;
	return true;
}

/*
 * Finds fp from the size of the frame that the prologue sets up. That is right unless the function
 * has moved sp since, for alloca() or to pass arguments.
 */
static bool try_prologue(struct walk *walk)
{
	struct object *object = walk->site.object;
	struct object_extent function;
	if (!walk->cpu->measure_frame || !object ||
	    !object_function(object, walk->site.address, &function))
		return false;
	uint8_t code[PROLOGUE_MAX];
	size_t size = object_read_code(object, function.start, code,
				       MIN(walk->site.address - function.start, sizeof(code)));
	uint64_t frame_size;
	return walk->cpu->measure_frame(code, size, &frame_size) &&
	       try_record(walk, walk_sp(walk) + frame_size, EVIDENCE_OTHER_CALL);
}

static bool try_scan(struct walk *walk, enum evidence minimum)
{
	uint64_t word;
	for (uint64_t record = walk_sp(walk); walk_read(walk, record, &word);
	     record += walk->abi.word_size)
		if (try_record(walk, record, minimum))
			return true;
	return false;
}

bool guess_frame_pointer(struct walk *walk)
{
	/* With no CFI, a call to this function cannot be told from one to its neighbours. */
	bool start_is_known = walk->site.rule.kind != CFI_NONE;
	return try_prologue(walk) || (start_is_known && try_scan(walk, EVIDENCE_THIS_CALL)) ||
	       try_scan(walk, EVIDENCE_SOME_CALL);
}

void guess_stack_pointer(struct walk *walk)
{
	/* A function that has a frame record can be unwound from fp, and needs no exact sp. */
	if (walk->site.rule.fp_offset && evidence_walk_goes_on(walk, EVIDENCE_OTHER_CALL))
		return;
	struct walk trial = *walk;
	trial.sp_is_too_low = false;
	uint64_t lowest = (walk_sp(walk) + STACK_ALIGNMENT - 1) / STACK_ALIGNMENT * STACK_ALIGNMENT;
	for (uint64_t extra = 0; extra < FRAME_SIZE_MAX; extra += STACK_ALIGNMENT) {
		walk_set(&trial, walk->abi.sp, lowest + extra);
		if (evidence_walk_goes_on(&trial,
					  extra ? EVIDENCE_SOME_CALL : EVIDENCE_OTHER_CALL)) {
			*walk = trial;
			walk->guesses |= extra ? 1U << UNWIND_GUESS_RETURN_ADDRESS : 0;
			return;
		}
	}
}

/* Takes `link` as the link register if unwinding from it reaches the return address in `record`. */
static bool try_link(struct walk *walk, uint64_t link, uint64_t record, uint64_t return_address)
{
	if (evidence_for_return(walk, link) < EVIDENCE_SOME_CALL)
		return false;
	struct walk guessed = *walk;
	walk_set(&guessed, walk->abi.link, link);
	walk_set(&guessed, walk->abi.fp, record);
	struct walk trial = guessed;
	if (step_by_cfi(&trial) != STEP_TAKEN || !walk_locate(&trial) ||
	    step_by_cfi(&trial) != STEP_TAKEN || trial.pc != return_address ||
	    !evidence_walk_goes_on(&trial, EVIDENCE_SOME_CALL))
		return false;
	*walk = guessed;
	walk->guesses |= 1U << UNWIND_GUESS_RETURN_ADDRESS;
	return true;
}

/*
 * The first live frame record on the stack belongs to the caller, and the call before its return
 * address tells which function that is. Of that function's own calls, the first that could have led
 * here gives the link register.
 */
bool guess_link_register(struct walk *walk)
{
	uint64_t word = walk->abi.word_size;
	int callers = 0;
	for (uint64_t offset = 0; offset < FRAME_SIZE_MAX && callers < CALLERS_MAX;
	     offset += word) {
		uint64_t record = walk_sp(walk) + offset;
		struct walk outer = *walk;
		uint64_t value;
		if (!walk_read(walk, record + word, &value))
			break;
		walk_return(&outer, value, record + 2 * word);
		if (evidence_for_return(walk, value) == EVIDENCE_NO_CALL || !walk_locate(&outer))
			continue;
		uint64_t target;
		struct object_extent caller;
		const struct unwind_site *site = &outer.site;
		/*
		 * This record may be live but names no function. Skipping it might leave out a
		 * frame.
		 */
		if (!site->object ||
		    walk->cpu->call_before(site->object, site->address + 1, &target) !=
			    CALL_DIRECT ||
		    !object_function(site->object, target, &caller))
			break;
		uint64_t start = target + (walk_lookup_address(&outer) - site->address);
		uint64_t size = MIN(caller.end - target, CALLER_SIZE_MAX);
		for (uint64_t at = INSTRUCTION_SIZE; at <= size; at += INSTRUCTION_SIZE)
			if (try_link(walk, start + at, record, outer.pc))
				return true;
		callers++;
	}
	return false;
}
