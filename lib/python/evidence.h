/*
 * What a sample itself says about an activation: which frame it was running, and at which
 * instruction of which code.
 */
#pragma once

#include "lib/python/codes.h"
#include "lib/python/polls.h"

struct evidence {
	uint64_t frame;
	uint64_t instruction;
	struct code *code; /* NULL if it is not known */
	uint32_t offset;   /* of `instruction` in the code; UINT32_MAX if that is not known */
	enum pointer_place place;
	bool may_be_stale; /* the code counts only if a reading has it in that frame */
};

bool activation_has_word(const struct python_activation *activation, uint64_t value);

/* Whether a frame with this anchor belongs to the activation. */
bool activation_owns(const struct python_activation *activation, enum frame_style style,
		     uint64_t anchor);

/* Returns 0 or -ENOMEM. */
MUST_CHECK int evidence_find(const struct polls *polls, const struct python_activation *activation,
			     struct codes *codes, struct code_use use, struct evidence *evidence);

/*
 * The line of the instruction that was running, or 0. Where the pointer is between two lines, it
 * may have passed the first or have jumped to the second, and either may be one that never runs.
 */
uint32_t evidence_line(const struct evidence *evidence);

/* Whether it may go with a frame's instruction, which is as in a reading. */
bool evidence_is_at(const struct evidence *evidence, enum frame_style style, uint64_t instruction);
