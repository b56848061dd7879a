/*
 * What a sample itself says about an activation: which frame it was running, and at which
 * instruction of which code. The evaluator keeps both pointers in registers or in its C frame,
 * wherever its compiler chose. Those places are learnt by comparing samples with the readings that
 * follow them.
 */
#pragma once

#include "lib/python/codes.h"
#include "lib/python/reading.h"

/* How often each word of an activation has held one of the pointers. */
struct poll {
	uint16_t votes[PYTHON_WORDS];
	uint8_t winner; /* an index in `words`; it means nothing while it has no vote */
};

/* One for each build of the interpreter. Zeroed is ready. */
struct evidence_votes {
	/* By `is_running`, since a value may be kept elsewhere during a call. */
	struct poll frame[2];
	struct poll instruction[2];
};

struct evidence {
	uint64_t frame; /* 0 if its place is not known yet */
	uint64_t instruction;
	struct code *code; /* NULL if it is not known */
	uint32_t offset;   /* of `instruction` in the code */
};

bool activation_has_word(const struct python_activation *activation, uint64_t value);

/* Whether a frame with this anchor belongs to the activation. */
bool activation_owns(const struct python_activation *activation, enum frame_style style,
		     uint64_t anchor);

/* Learns from the frame that a reading has as the activation's innermost. */
void evidence_learn(struct evidence_votes *votes, const struct python_activation *activation,
		    uint64_t frame, uint64_t instruction);

/* Any code that it gives was there at or after `since`. Returns 0 or -ENOMEM. */
MUST_CHECK int evidence_find(const struct evidence_votes *votes,
			     const struct python_activation *activation, struct codes *codes,
			     uint64_t since, struct evidence *evidence);

/* The offset of the instruction that was running, for its line. */
uint32_t evidence_current_offset(const struct evidence *evidence);

/* Whether the evaluator's pointer may go with this instruction of a frame. */
bool evidence_is_near(uint64_t pointer, uint64_t instruction);
