#include "report/analysis/latency.h"

#include "base/sorted.h"
#include "base/units.h"

uint64_t latency_bucket_start(size_t bucket)
{
	return bucket ? NS_PER_US << (bucket - 1) : 0;
}

/* The least of the lengths that `percent` of them do not exceed. */
static uint64_t percentile(const uint64_t *sorted, size_t count, unsigned percent)
{
	return sorted[(count * percent + 99) / 100 - 1];
}

static int measure(struct latency *latency, const struct wait_index *index, enum sched_cause cause)
{
	AUTO_VECTOR VECTOR(uint64_t) lengths = {0};
	vector_for_each(wait, &index->waits)
		if (wait->state == TASK_RUNNABLE && wait->cause == cause && !wait->unfinished &&
		    wait_passes_filters(index, wait))
			TRY(vector_append(&lengths, wait_length(wait)));
	if (!lengths.count)
		return 0;
	vector_sort(&lengths, sorted_compare_u64);
	latency->count = lengths.count;
	latency->p50 = percentile(lengths.items, lengths.count, 50);
	latency->p99 = percentile(lengths.items, lengths.count, 99);
	latency->max = *vector_last(&lengths);
	size_t bucket = 0;
	vector_for_each(length, &lengths) {
		while (bucket + 1 < LATENCY_BUCKETS && *length >= latency_bucket_start(bucket + 1))
			bucket++;
		latency->buckets[bucket]++;
		latency->total += *length;
	}
	return 0;
}

int latencies_measure(struct latencies *latencies, const struct wait_index *index)
{
	*latencies = (struct latencies){0};
	vector_for_each(wait, &index->waits) {
		if (wait->state == TASK_RUNNABLE || wait->unfinished ||
		    !wait_passes_filters(index, wait))
			continue;
		latencies->wakeups++;
		latencies->wakeups_seen += wait->waker.kind != SCHED_WAKER_UNSEEN;
	}
	TRY(measure(&latencies->after_wakeup, index, SCHED_WOKEN));
	return measure(&latencies->after_preemption, index, SCHED_SWITCHED);
}
