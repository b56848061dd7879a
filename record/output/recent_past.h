/*
 * The flight recorder's memory: the latest segments, compressed. A segment stands alone, so
 * forgetting the oldest is all that it takes to move on. It does no I/O.
 */
#pragma once

#include "record/output/output.h"

struct kept_chunk {
	struct kept_chunk *next;
	struct output_chunk chunk; /* it points to `bytes` */
	uint8_t bytes[];
};

/* Set the first two, and zero the rest. */
struct recent_past {
	uint64_t span; /* the time to keep, in nanoseconds */
	/* Beyond this many bytes less time is kept, but always the latest segment. */
	size_t size_max;

	struct kept_chunk *first;
	struct kept_chunk *last;
	size_t size;
	uint64_t until;
	bool overflowed; /* it has had to forget what it should have kept */
};

/*
 * Copies the chunk, and forgets what is no longer needed. One that only ends a file is not copied,
 * since it has no place in later files. Gives 0 or -ENOMEM.
 */
int recent_past_add(struct recent_past *past, const struct output_chunk *chunk);
void recent_past_deinit(struct recent_past *past);

static inline uint64_t recent_past_duration(const struct recent_past *past)
{
	return past->first ? past->until - past->first->chunk.place.since : 0;
}
