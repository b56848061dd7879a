#include "report/views/latency_rows.h"

#include "base/sorted.h"
#include "report/text/table.h"
#include "report/text/value.h"

enum {
	BUCKETS = 48
};

/* Bucket 0 is under a microsecond, and each one after it ends at twice its start. */
static uint64_t bucket_start(size_t bucket)
{
	return bucket ? NS_PER_US << (bucket - 1) : 0;
}

/* Lists the buckets from the first that has a wait to the last. The final one has no upper limit.
 */
static json_t *histogram(const uint64_t *sorted, size_t count)
{
	AUTO_VALUE json_t *buckets = json_array();
	for (size_t i = 0, first = 0, end = 0; first < count; i++, first = end) {
		while (end < count && (i == BUCKETS - 1 || sorted[end] < bucket_start(i + 1)))
			end++;
		if (!end)
			continue;
		json_t *bucket = json_pack("{so so so so}", "from_ns", value_count(bucket_start(i)),
					   "below_ns", value_count(bucket_start(i + 1)), "count",
					   value_count(end - first), "percent",
					   value_percent(end - first, count));
		if (value_append(buckets, bucket) < 0)
			return NULL;
	}
	return TAKE(buckets);
}

/* The smallest length that `percent` of the lengths do not exceed, or null if there are none. */
static json_t *percentile(const uint64_t *sorted, size_t count, unsigned percent)
{
	return count ? value_count(sorted[(count * percent + 99) / 100 - 1]) : json_null();
}

/* Describes the finished waits in the run queue that began with `cause` and pass the filters. */
static json_t *distribution(const struct wait_index *index, enum sched_cause cause)
{
	AUTO_VECTOR VECTOR(uint64_t) lengths = {0};
	uint64_t total = 0;
	vector_for_each(wait, &index->waits) {
		if (wait->state != TASK_RUNNABLE || wait->cause != cause || wait->unfinished ||
		    !wait_passes_filters(index, wait))
			continue;
		if (vector_append(&lengths, wait_length(wait)) < 0)
			return NULL;
		total += wait_length(wait);
	}
	vector_sort(&lengths, sorted_compare_u64);
	size_t count = lengths.count;
	return json_pack("{so so so so so so}", "count", value_count(count), "total_ns",
			 value_measured(count, total), "p50_ns",
			 percentile(lengths.items, count, 50), "p99_ns",
			 percentile(lengths.items, count, 99), "max_ns",
			 percentile(lengths.items, count, 100), "histogram",
			 histogram(lengths.items, count));
}

int latency_rows_add(const struct wait_index *index, json_t *result)
{
	/* Every sleep that ended had a wake-up, but latency is known only where we saw that. */
	uint64_t wakeups = 0, seen = 0;
	vector_for_each(wait, &index->waits) {
		if (wait->state == TASK_RUNNABLE || wait->unfinished ||
		    !wait_passes_filters(index, wait))
			continue;
		wakeups++;
		seen += wait->waker.kind != SCHED_WAKER_UNSEEN;
	}
	json_t *coverage =
		json_pack("{so so so}", "wakeups", value_count(wakeups), "wakeups_seen",
			  value_count(seen), "coverage_percent", value_percent(seen, wakeups));
	TRY(value_set(result, "wakeup_latency",
		      value_join(coverage, distribution(index, SCHED_WOKEN))));
	return value_set(result, "preemption_latency", distribution(index, SCHED_SWITCHED));
}

static void print_distribution(struct page *page, const json_t *latency)
{
	static const struct column columns[] = {
		{"FROM", "from_ns", STYLE_DURATION, false},
		{"BELOW", "below_ns", STYLE_DURATION, false},
		{"COUNT", "count", STYLE_COUNT, false},
		{"", "percent", STYLE_BAR, false},
		{0},
	};
	if (!value_count_at(latency, "count"))
		return;
	page_printf(page, "  p50 %s, p99 %s, max %s; %s in all\n",
		    page_number(latency, "p50_ns", STYLE_DURATION).text,
		    page_number(latency, "p99_ns", STYLE_DURATION).text,
		    page_number(latency, "max_ns", STYLE_DURATION).text,
		    page_number(latency, "total_ns", STYLE_DURATION).text);
	table_print(page, columns, value_at(latency, "histogram"));
}

void latency_rows_print(struct page *page, const json_t *result)
{
	const json_t *woken = value_at(result, "wakeup_latency");
	const json_t *preempted = value_at(result, "preemption_latency");
	if (value_count_at(woken, "wakeups") || value_count_at(woken, "count")) {
		page_heading(page,
			     "Run-queue latency after a wake-up: covers %s of %s wake-ups (%s)",
			     page_number(woken, "wakeups_seen", STYLE_COUNT).text,
			     page_number(woken, "wakeups", STYLE_COUNT).text,
			     page_number(woken, "coverage_percent", STYLE_PERCENT).text);
		print_distribution(page, woken);
	}
	if (value_count_at(woken, "wakeups_seen") < value_count_at(woken, "wakeups"))
		page_paragraph(
			page, "  ",
			"Queueing after an unseen wake-up counts as sleep, but is in SCHEDSTAT above. %s",
			value_at(result, "waits_for")
				? "Timers, interrupts and other programs need 'flamerec record --wakers=all'."
				: "To see wake-ups, record with --wakers.");
	if (value_count_at(preempted, "count")) {
		page_heading(page, "Run-queue latency after a preemption: %s of them",
			     page_number(preempted, "count", STYLE_COUNT).text);
		print_distribution(page, preempted);
	}
}
