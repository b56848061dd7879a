/*
 * Says which threads, samples and waits of a profile's recording belong in the copy. The copy is
 * written from single switches, but whether a wait is selected shows only once it has ended. So a
 * first replay passes a verdict on each interval.
 */
#pragma once

#include "lib/pack/verdicts.h"
#include "profile/timeline.h"

/* Zeroed but for the first two fields, it is ready for copy_filter_prepare(). */
struct copy_filter {
	const struct profile *profile;
	bool with_wakers; /* --grep and --exclude also look at a waker's stack */
	struct profile_matcher matcher;
	bool keeps_all;	    /* no filter is in force */
	bool keeps_some;    /* there is something to copy */
	bool filters_waits; /* a filter may drop some of a thread's waits, and not by their time */
	/* On the intervals at the edges of --time, and on the waits of which anything is kept. */
	struct verdicts verdicts;
	VECTOR(uint8_t) estimates; /* by stack: its parts in the estimates that are kept */
};

int copy_filter_prepare(struct copy_filter *filter, struct error *error);
void copy_filter_deinit(struct copy_filter *filter);

bool copy_filter_keeps_thread(const struct copy_filter *filter, uint32_t thread);
bool copy_filter_keeps_sample(const struct copy_filter *filter, const struct replay_sample *sample);

/*
 * If the wait that the thread is in at `time` is left out, gives `wait` the stack STACK_FILTERED
 * and returns true. A sleep and the time in the queue after it have one stack, so they are kept or
 * left out together.
 */
bool copy_filter_hide_wait(const struct copy_filter *filter, uint32_t thread, uint64_t time,
			   struct event_wait *wait);

/*
 * Takes from a wake-up of the thread what the filter leaves out. A donor of a waker's stack stays
 * one, with STACK_FILTERED if need be, so that the copy shares out time as the recording does.
 */
void copy_filter_hide_waker(const struct copy_filter *filter, uint32_t thread, uint64_t time,
			    struct event_wake *wake);
