/* How long threads stood in the run queue, each time that they did. */
#pragma once

#include "report/analysis/waits.h"

enum {
	LATENCY_BUCKETS = 48
};

/* With a count of 0, nothing else in it means anything. */
struct latency {
	uint64_t count;
	uint64_t total;
	uint64_t p50;
	uint64_t p99;
	uint64_t max;
	uint64_t buckets[LATENCY_BUCKETS];
};

struct latencies {
	struct latency after_wakeup;
	struct latency after_preemption;
	uint64_t wakeups; /* sleeps that ended */
	uint64_t wakeups_seen;
};

/* Of the waits that pass the filters. Gives 0 or -ENOMEM. */
MUST_CHECK int latencies_measure(struct latencies *latencies, const struct wait_index *index);

/* Bucket 0 is under a microsecond, and each one after it is twice as wide as the last. */
uint64_t latency_bucket_start(size_t bucket);
