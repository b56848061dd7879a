#include "report/formats/prometheus/metrics.h"

#include "event/info.h"

const uint64_t wait_bounds[WAIT_BOUNDS] = {
	1000,	  3000,	    10000,     30000,	  100000,     300000,	  1000000,     3000000,
	10000000, 30000000, 100000000, 300000000, 1000000000, 3000000000, 10000000000,
};

int metrics_add_source(struct metrics *metrics, struct event_source source)
{
	source.id = (uint32_t)metrics->counted.sources.count;
	return vector_append(&metrics->counted.sources, source);
}

void metrics_take_info(struct metrics *metrics, const struct event_info *info)
{
	bool on = strcmp(info->value, "off") != 0;
	if (!strcmp(info->key, INFO_WAKERS))
		metrics->after_wakeup.measured |= on;
	if (!strcmp(info->key, INFO_SCHED)) {
		metrics->after_preemption.measured |= on;
		metrics->waits_have_kinds |= !strcmp(info->value, "stacks");
	}
}

static void observe(struct wait_histogram *histogram, uint64_t length)
{
	size_t bucket = 0;
	while (bucket < WAIT_BOUNDS && length > wait_bounds[bucket])
		bucket++;
	histogram->buckets[bucket]++;
	histogram->total += (double)length;
	histogram->measured = true;
}

void metrics_take_interval(struct metrics *metrics, const struct sched_interval *interval)
{
	if (interval->unfinished || interval->cause == SCHED_FOUND ||
	    interval->cause == SCHED_FORKED)
		return;
	uint64_t length = interval->end - interval->start;
	if (interval->state == TASK_RUNNABLE)
		observe(interval->cause == SCHED_WOKEN ? &metrics->after_wakeup
						       : &metrics->after_preemption,
			length);
	else if (interval->state == TASK_UNINTERRUPTIBLE)
		observe(&metrics->uninterruptible, length);
	else if (interval->state == TASK_BLOCKED)
		metrics->unclassified_waits++;
	else if (interval->state == TASK_SLEEPING && metrics->waits_have_kinds)
		metrics->uninterruptible.measured = true;
}

void metrics_forget_recent(struct metrics *metrics)
{
	vector_for_each(cell, &metrics->tally.cells)
		cell->recent = (struct counter_sum){0};
}

void metrics_deinit(struct metrics *metrics)
{
	vector_deinit(&metrics->counted.sources);
	counter_tally_deinit(&metrics->tally);
}
