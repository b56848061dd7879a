/*
 * Accumulates what --format prometheus shows: counters by CPU, their ratios, and histograms of
 * waits. Its memory depends only on the number of counted events and CPUs, so --follow can run for
 * ever. A zeroed struct is empty.
 */
#pragma once

#include <stdio.h>

#include "profile/profile.h"
#include "report/analysis/counter_meaning.h"
#include "report/analysis/counter_tally.h"

#define METRICS_DEFAULT_PREFIX "flamerec_"

enum {
	WAIT_BOUNDS = 15
};

/* The upper bound of each bucket but the last, in nanoseconds. */
extern const uint64_t wait_bounds[WAIT_BOUNDS];

struct wait_histogram {
	uint64_t buckets[WAIT_BOUNDS + 1];
	double total;  /* nanoseconds */
	bool measured; /* such waits were recorded, so a count of 0 is true */
};

struct metrics {
	struct source_list counted; /* each source's id is its index in this list */
	struct counter_tally tally;
	struct wait_histogram after_preemption;
	struct wait_histogram after_wakeup;
	struct wait_histogram uninterruptible;
	bool waits_have_kinds;	     /* uninterruptible waits can be told from sleeps */
	uint64_t unclassified_waits; /* of unknown state, so perhaps uninterruptible */
	double lost_records;	     /* lost switch records, whose waits are missing */
};

/*
 * Adds a source, and borrows its strings. Its `leader` must already be an index in `counted`. Gives
 * 0 or -ENOMEM.
 */
MUST_CHECK int metrics_add_source(struct metrics *metrics, struct event_source source);

/* Learns from EVENT_INFO which waits were recorded. */
void metrics_take_info(struct metrics *metrics, const struct event_info *info);
/* Adds a wait to its histogram, unless its start or its end was not seen. */
void metrics_take_interval(struct metrics *metrics, const struct sched_interval *interval);

static inline bool metrics_are_empty(const struct metrics *metrics)
{
	return !metrics->counted.sources.count && !metrics->after_preemption.measured;
}

/*
 * Writes the text format. Gauges cover what was added since metrics_forget_recent().
 * Gives 0 or -ENOMEM, and leaves the checking of writes to the caller.
 */
MUST_CHECK int metrics_write(struct metrics *metrics, const char *prefix, FILE *out);

/* Starts a new interval for the gauges. Counters and histograms keep their totals. */
void metrics_forget_recent(struct metrics *metrics);

void metrics_deinit(struct metrics *metrics);
