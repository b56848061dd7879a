/*
 * Recovers what the CFI needs and we lack: the frame pointer in the snapshot of a blocked thread,
 * and on arm64 its link register, and the stack pointer after a frame record.
 */
#include "lib/unwind/evidence.h"
#include "lib/unwind/walk.h"

enum {
	PROLOGUE_MAX = 256, /* bytes */
	CHAIN_LINKS = 3,
	STACK_ALIGNMENT = 16,
	FRAME_SIZE_MAX = 4096,
	CALLER_SIZE_MAX = 8192,
	CALLERS_MAX = 8,
	INSTRUCTION_SIZE = 4,
};

/* For code with no CFI, all there is to check is that one record leads to another. */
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

/* Right unless the function has since moved sp: for alloca(), or to pass arguments. */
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
	/* A function that keeps a record is found from fp. */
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

/* Whether returning to `link` leads on to the return address in `record`. If so it is taken. */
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
 * The first live record is the caller's, and the call before its return address names that caller.
 * Of the caller's own calls that could have led here, the first is taken.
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
		/* To pass a record that may be live, but names nobody, might leave out a frame. */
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
