#include "report/analysis/latencies.h"

static void count_length(struct latency *latency, uint64_t length)
{
	uint64_t us = length / NS_PER_US;
	size_t bucket = us ? 64 - (size_t)__builtin_clzll(us) : 0;
	latency->buckets[MIN(bucket, LATENCY_BUCKETS - 1)]++;
	latency->count++;
	latency->total = add_saturating(latency->total, length);
	latency->max = MAX(latency->max, length);
}

int latencies_add(struct latencies *latencies, const struct wait *wait)
{
	const struct sched_interval *is = &wait->interval;
	if (is->unfinished)
		return 0;
	if (is->state != TASK_RUNNABLE && !latencies->is_counted) {
		latencies->wakeups++;
		latencies->wakeups_seen += is->waker.kind != SCHED_WAKER_UNSEEN && !is->waker.exit;
	}
	if (is->state != TASK_RUNNABLE || (is->cause != SCHED_WOKEN && is->cause != SCHED_SWITCHED))
		return 0;
	struct latency *latency =
		is->cause == SCHED_WOKEN ? &latencies->after_wakeup : &latencies->after_preemption;
	if (!latencies->is_counted)
		count_length(latency, wait_length(wait));
	TRY(percentile_add(&latency->p50, wait_length(wait)));
	return percentile_add(&latency->p99, wait_length(wait));
}

static bool end_pass(struct latency *latency)
{
	bool needs_more = percentile_end_pass(&latency->p50);
	return percentile_end_pass(&latency->p99) || needs_more;
}

bool latencies_end_pass(struct latencies *latencies)
{
	latencies->is_counted = true;
	bool needs_more = end_pass(&latencies->after_wakeup);
	return end_pass(&latencies->after_preemption) || needs_more;
}

void latencies_deinit(struct latencies *latencies)
{
	percentile_deinit(&latencies->after_wakeup.p50);
	percentile_deinit(&latencies->after_wakeup.p99);
	percentile_deinit(&latencies->after_preemption.p50);
	percentile_deinit(&latencies->after_preemption.p99);
}
