/* Finds the call that an activation was running, and judges how well its callers are known. */
#pragma once

#include "lib/python/state.h"

enum timing {
	TIMING_NONE,   /* no reading follows the sample */
	TIMING_LATE,   /* the thread has run on between the two */
	TIMING_PROMPT, /* it has hardly left the sample's interrupt */
};

/* A call that stands for an activation's innermost frame. */
struct match {
	uint32_t call; /* 0 if there is none */
	enum python_grade grade;
	uint64_t seen_at; /* when its callers were there */
};

/* One sample, and what is known of its thread. The history must have the reading, if there is one.
 */
struct matcher {
	enum frame_style style;
	const struct reading *reading;
	struct history *history;
	const struct python_sample *sample;
	enum timing timing;
	uint32_t steady_depth;
	uint32_t activation; /* the one in hand */
};

/* Whether a frame with this anchor belongs to the activation in hand. */
bool matcher_owns(const struct matcher *matcher, uint64_t anchor);

/*
 * `expected` is the caller that the activation inside this one has, if any. This may clear the
 * evidence's code, if a reading shows it to be out of date. Returns 0 or -ENOMEM.
 */
MUST_CHECK int matcher_find(struct matcher *matcher, struct match expected,
			    struct evidence *evidence, struct match *match);

/* Where nothing matches: the innermost steady call of the activation that the sample leaves room
 * for. */
struct match matcher_find_steady(struct matcher *matcher, const struct evidence *evidence);
