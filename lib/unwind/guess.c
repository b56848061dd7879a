/*
 * Recovers what the CFI needs and we lack: the frame pointer in the snapshot of a blocked thread,
 * and on arm64 the stack pointer after a frame record.
 */
#include "lib/unwind/evidence.h"
#include "lib/unwind/walk.h"

enum {
	PROLOGUE_MOST = 256, /* bytes */
	CHAIN_LINKS = 3,
	STACK_ALIGNMENT = 16,
	FRAME_SIZE_MOST = 4096,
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
		if (next <= record || next - walk->stack_start >= walk->stack_size)
			return links > 0;
		record = next;
	}
	return true;
}

static bool try_record(struct walk *walk, uint64_t record, enum evidence least)
{
	uint64_t return_address;
	if (!walk_read(walk, record + walk->abi.word_size, &return_address) ||
	    evidence_for_return(walk, return_address) < least)
		return false;
	struct walk trial = *walk;
	walk_set(&trial, walk->abi.fp, record);
	if (walk->site.rule.kind == CFI_NONE
		    ? !records_are_linked(walk, record)
		    : !evidence_walk_goes_on(&trial, LESSER(least, EVIDENCE_SOME_CALL)))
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
	uint8_t code[PROLOGUE_MOST];
	size_t size = object_read_code(object, function.start, code,
				       LESSER(walk->site.address - function.start, sizeof(code)));
	uint64_t frame_size;
	return walk->cpu->measure_frame(code, size, &frame_size) &&
	       try_record(walk, walk_sp(walk) + frame_size, EVIDENCE_OTHER_CALL);
}

static bool try_scan(struct walk *walk, enum evidence least)
{
	uint64_t word;
	for (uint64_t record = walk_sp(walk); walk_read(walk, record, &word);
	     record += walk->abi.word_size)
		if (try_record(walk, record, least))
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
	for (uint64_t extra = 0; extra < FRAME_SIZE_MOST; extra += STACK_ALIGNMENT) {
		walk_set(&trial, walk->abi.sp, lowest + extra);
		if (evidence_walk_goes_on(&trial,
					  extra ? EVIDENCE_SOME_CALL : EVIDENCE_OTHER_CALL)) {
			*walk = trial;
			walk->guesses |= extra ? 1U << UNWIND_GUESS_RETURN_ADDRESS : 0;
			return;
		}
	}
}
