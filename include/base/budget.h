/*
 * Budgets keep a small hostile file from costing its reader unbounded time or memory. Each is a
 * fixed amount, plus some more for each byte of the file as it is `stored` on disk. An honest large
 * file therefore fits, while a small one that expands enormously is refused.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
	/* A name costs one more event, or one more frame, for each this many bytes of it. */
	BUDGET_NAME_BYTES = 64
};

/* With --no-limits, an input counts as if it were this large, which no budget overflows. */
#define BUDGET_UNLIMITED (1ULL << 48)

/* Ends the message of each limit that the flag lifts. */
#define BUDGET_ADVICE "; if you trust the input, give --no-limits"

/* How many bytes the file may come to, once every layer of compression is undone. */
static inline uint64_t budget_unpacked(uint64_t stored)
{
	return (256 << 20) + 2000 * stored;
}

/*
 * Gzip cannot shrink anything by much more than 1,000 times, so its bombs would all fit that
 * budget. It comes near this smaller one only when the same few bytes repeat without a change.
 */
static inline uint64_t budget_gunzipped(uint64_t stored)
{
	return (64 << 20) + 400 * stored;
}

/* How many events the file may hold. The nodes of a call tree have a budget of the same size. */
static inline uint64_t budget_items(uint64_t stored)
{
	return (4 << 20) + 100 * stored;
}

/* How many frames all the stacks of a result may have between them. */
static inline uint64_t budget_frames(uint64_t stored)
{
	return 16 * budget_items(stored);
}

/* Says in `error` that the input has more than `max` of `what`, and returns -E2BIG. */
int budget_refuse(uint64_t max, const char *what, uint64_t stored, struct error *error);

/* Each returns 0 if `unpacked` is within its budget for `stored`, and otherwise -E2BIG. */
int budget_check_unpacked(uint64_t unpacked, uint64_t stored, struct error *error);
int budget_check_gunzipped(uint64_t unpacked, uint64_t stored, struct error *error);
