/*
 * Says when the weight of each of a profile's entries arose. The page gives a range the same share
 * of an entry's weight as it has of the entry's series. That is exact for samples and waits; time
 * with a borrowed or missing stack follows the time that it was taken from.
 *
 * First ask for series, then fill them all in one pass over the timeline. Zeroed is empty.
 */
#pragma once

#include "report/formats/html/series.h"

enum spread_kind {
	SPREAD_COUNTS,	   /* an entry's samples */
	SPREAD_PERIODS,	   /* the same by period, where that varies */
	SPREAD_SAMPLED,	   /* the periods of all of a thread's samples */
	SPREAD_STATE,	   /* the time in one state, with one stack and waker */
	SPREAD_SUBSAMPLED, /* the time in waits that were not drawn for a stack */
};

struct spread_key {
	const char *comm;
	uint32_t thread;
	enum spread_kind kind;
	uint32_t what; /* a source or a state */
	uint32_t stack;
	uint32_t waker_thread;
	uint32_t waker_stack;
};

struct spread {
	VECTOR(struct spread_key) keys; /* by series, from 1 */
	struct hash_index index;
};

/* Each gives 0 or -ENOMEM. */
int spread_of_entry(struct spread *spread, const struct profile *profile,
		    const struct profile_entry *entry, bool by_count, uint32_t *series);

/* The running time, and all the samples, of the thread that an entry of samples belongs to. */
int spread_of_running(struct spread *spread, const struct profile_entry *entry, uint32_t *series);
int spread_of_sampled(struct spread *spread, const struct profile_entry *entry, uint32_t *series);

int spread_add_part(const struct spread *spread, const struct profile *profile,
		    const struct time_axis *axis, struct buffer *html);

void spread_deinit(struct spread *spread);
