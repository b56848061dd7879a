#include "report/views/latency_rows.h"

#include "report/text/table.h"
#include "report/text/value.h"

/* Lists the buckets from the first that has a wait to the last. */
static json_t *histogram(const struct latency *latency)
{
	AUTO_VALUE json_t *buckets = json_array();
	for (uint64_t i = 0, listed = 0; listed < latency->count; i++) {
		uint64_t count = latency->buckets[i];
		listed += count;
		if (!listed)
			continue;
		json_t *bucket = json_pack(
			"{so so so so}", "from_ns", value_count(latency_bucket_start(i)),
			"below_ns", value_count(latency_bucket_start(i + 1)), "count",
			value_count(count), "percent", value_percent(count, latency->count));
		if (value_append(buckets, bucket) < 0)
			return NULL;
	}
	return TAKE(buckets);
}

static json_t *distribution(const struct latency *latency)
{
	uint64_t count = latency->count;
	return json_pack("{so so so so so so}", "count", value_count(count), "total_ns",
			 value_measured(count, latency->total), "p50_ns",
			 value_measured(count, latency->p50.value), "p99_ns",
			 value_measured(count, latency->p99.value), "max_ns",
			 value_measured(count, latency->max), "histogram", histogram(latency));
}

int latency_rows_add(const struct latencies *latencies, json_t *result)
{
	uint64_t wakeups = latencies->wakeups, seen = latencies->wakeups_seen;
	json_t *coverage =
		json_pack("{so so so}", "wakeups", value_count(wakeups), "wakeups_seen",
			  value_count(seen), "coverage_percent", value_percent(seen, wakeups));
	TRY(value_set(result, "wakeup_latency",
		      value_join(coverage, distribution(&latencies->after_wakeup))));
	return value_set(result, "preemption_latency", distribution(&latencies->after_preemption));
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
