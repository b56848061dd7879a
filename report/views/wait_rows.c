#include "report/views/wait_rows.h"

#include "report/views/parts.h"

static json_t *where_of_site(const struct site *site)
{
	if (!site->function || !site->call)
		return value_text(site->function ? site->function : site->call);
	CLEANUP(buffer_deinit) struct buffer where = {0};
	buffer_printf(&where, "%s > %s", site->function, site->call);
	return value_from_buffer(&where);
}

json_t *wait_rows_where_of_stack(struct site_finder *finder, uint32_t stack)
{
	struct site site;
	return site_of_stack(finder, stack, &site) < 0 ? NULL : where_of_site(&site);
}

json_t *wait_rows_waker(struct site_finder *finder, const struct sched_waker *waker)
{
	return value_join(
		parts_waker(finder->profile, waker),
		json_pack("{so}", "where", wait_rows_where_of_stack(finder, waker->stack)));
}

static json_t *row_key(struct site_finder *finder, const struct wait_sum *sum,
		       enum wait_grouping grouping)
{
	const char *cause = cause_name(sum->site.cause);
	if (grouping == WAITS_BY_CAUSE)
		return json_pack("{ss}", "cause", cause);
	return json_pack("{so ss so so}", "thread", parts_thread(finder->profile, sum->thread),
			 "cause", cause, "where", where_of_site(&sum->site), "waker",
			 wait_rows_waker(finder, &sum->waker));
}

json_t *wait_rows_list(struct site_finder *finder, const struct profile_weights *weights,
		       enum wait_grouping grouping, size_t limit)
{
	AUTO_VECTOR struct wait_sums sums = {0};
	if (wait_sums_build(&sums, finder, weights, grouping, limit) < 0)
		return NULL;
	AUTO_VALUE json_t *rows = json_array();
	for (size_t i = 0; i < sums.sums.count; i++) {
		const struct wait_sum *sum = &sums.sums.items[i];
		json_t *figures = json_pack("{so so so}", "ns", value_count(sum->ns), "percent",
					    value_percent(sum->ns, sums.total_ns), "waits",
					    value_measured(sum->count, sum->count));
		if (value_append(rows, value_join(row_key(finder, sum, grouping), figures)) < 0)
			return NULL;
	}
	return TAKE(rows);
}
