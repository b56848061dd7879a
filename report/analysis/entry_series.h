/*
 * Says when the weight of each of a profile's entries arose, as a time series. The weight that an
 * entry has in a range of time is then the same share of its whole weight as that range has of its
 * series. That is exact for samples and waits. Time with a borrowed or missing stack follows the
 * series of the time that it was taken from.
 *
 * First ask for the series that are wanted, then fill them all in one replay. Zeroed is empty.
 */
#pragma once

#include "report/analysis/time_series.h"

enum series_kind {
	SERIES_COUNTS,	   /* an entry's samples */
	SERIES_PERIODS,	   /* the same by period, where that varies */
	SERIES_SAMPLED,	   /* the periods of all of a thread's samples */
	SERIES_STATE,	   /* the time in one state, with one stack and waker */
	SERIES_SUBSAMPLED, /* the time in subsampled waits that have no stack of their own */
};

struct series_key {
	const char *comm;
	uint32_t thread;
	enum series_kind kind;
	uint32_t what; /* a source or a state */
	uint32_t stack;
	uint32_t waker_thread;
	uint32_t waker_stack;
};

struct entry_series {
	VECTOR(struct series_key) keys; /* by series, from 1 */
	struct hash_index index;
};

/* These three give the number of a series, and return 0 or -ENOMEM. */
int entry_series_own(struct entry_series *wanted, const struct profile *profile,
		     const struct profile_entry *entry, bool by_count, uint32_t *series);

/* The running time, and all the samples, of the thread that an entry of samples belongs to. */
int entry_series_running(struct entry_series *wanted, const struct profile_entry *entry,
			 uint32_t *series);
int entry_series_sampled(struct entry_series *wanted, const struct profile_entry *entry,
			 uint32_t *series);

int entry_series_fill(const struct entry_series *wanted, const struct profile *profile,
		      const struct time_axis *axis, struct series_set *set, struct error *error);

void entry_series_deinit(struct entry_series *wanted);
