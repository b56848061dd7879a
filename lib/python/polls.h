/*
 * Learns where the evaluator keeps its pointers to the running frame, instruction and code. That is
 * wherever its compiler chose, in a register or in its C frame, and it differs from one call site
 * to the next. So each reading votes for the words of an activation that agree with it.
 */
#pragma once

#include "base/id_map.h"
#include "python/python.h"

enum pointer_kind {
	POINTER_FRAME,
	POINTER_INSTRUCTION,
	POINTER_CODE, /* only 3.10 needs it, where code objects may share their bytecode */
	POINTER_KIND_COUNT,
};

struct poll {
	uint8_t votes[PYTHON_WORDS];
	uint8_t winner; /* an index in `words`; it means nothing while it has no vote */
	bool is_exact;	/* the winner pointed at the instruction, and not past it */
};

struct site_polls {
	struct poll of[POINTER_KIND_COUNT];
};

/* For one build of the interpreter. Zeroed is ready. */
struct polls {
	struct site_polls running; /* for an activation that was interrupted */
	struct site_polls calling; /* for one at a call site that has had no vote */
	VECTOR(struct site_polls) sites;
	struct id_map by_site;
};

/* What a reading has as an activation's innermost frame. A pointer of 0 gets no vote. */
struct ballot {
	uint64_t pointers[POINTER_KIND_COUNT];
	bool is_sure; /* the reading is of the sample's own moment */
};

/* Returns 0 or -ENOMEM. */
MUST_CHECK int polls_vote(struct polls *polls, const struct python_activation *activation,
			  const struct ballot *ballot);

/* Where the evaluator's pointer is, compared with the instruction that is running. */
enum pointer_place {
	POINTS_UNKNOWN, /* it moves on in the course of an opcode */
	POINTS_AT,
	POINTS_PAST,
};

struct poll_result {
	uint64_t pointer; /* 0 if its place is not known yet */
	enum pointer_place place;
	bool may_be_stale; /* it is from a word of the C frame that other call sites use */
};

struct poll_result polls_read(const struct polls *polls, const struct python_activation *activation,
			      enum pointer_kind kind);

/* Whether the evaluator's pointer may go with this instruction of a frame. */
static inline bool instruction_is_near(uint64_t pointer, uint64_t instruction)
{
	/* It may be past the instruction, and past the longest inline cache too. */
	return pointer >= instruction && pointer - instruction <= 22;
}

void polls_deinit(struct polls *polls);
