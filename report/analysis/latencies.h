/* How long threads waited in the run queue, from passes over the waits that pass the filters. */
#pragma once

#include "base/units.h"
#include "report/analysis/percentile.h"
#include "report/analysis/waits.h"

enum {
	LATENCY_BUCKETS = 48
};

/* Bucket 0 is under a microsecond, and each one after it ends at twice its start, but the last. */
static inline uint64_t latency_bucket_start(size_t bucket)
{
	return bucket ? NS_PER_US << (bucket - 1) : 0;
}

/* Only waits whose end was seen count. */
struct latency {
	uint64_t count;
	uint64_t total;
	uint64_t max;
	uint64_t buckets[LATENCY_BUCKETS];
	struct percentile p50;
	struct percentile p99;
};

struct latencies {
	struct latency after_wakeup;
	struct latency after_preemption;
	/* Every sleep that ended had a wake-up, but latency is known only where we saw that. */
	uint64_t wakeups;
	uint64_t wakeups_seen;
	bool is_counted; /* the first pass is over, and only percentiles may be missing */
};

#define LATENCIES_EMPTY                                                     \
	{                                                                   \
		.after_wakeup = {.p50.percent = 50, .p99.percent = 99},     \
		.after_preemption = {.p50.percent = 50, .p99.percent = 99}, \
	}

/* Gives 0 or -ENOMEM. */
MUST_CHECK int latencies_add(struct latencies *latencies, const struct wait *wait);

/* Says whether it needs another pass. */
bool latencies_end_pass(struct latencies *latencies);

void latencies_deinit(struct latencies *latencies);
