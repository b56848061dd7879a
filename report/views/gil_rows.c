#include "report/views/gil_rows.h"

#include "report/analysis/gil_holders.h"
#include "report/text/table.h"
#include "report/text/value.h"

enum {
	MINOR_PART = 200 /* without --limit, a holder needs this part of the waiting to be listed */
};

int gil_rows_add(const struct report *report, const struct places *places, size_t limit,
		 json_t *result, struct error *error)
{
	if (!report->recording.has_wakers || !places->held_up[CAUSE_GIL].ns)
		return value_set(result, "gil_holders", json_null());
	AUTO_VECTOR struct gil_holders holders = {0};
	TRY(gil_holders_find(&holders, &report->matcher, places->wheres.sites, error));
	json_t *rows = value_add_array(result, "gil_holders");
	for (size_t i = 0; i < MIN(holders.all.count, limit); i++) {
		const struct gil_holder *holder = &holders.all.items[i];
		if (!report->options->limit && holder->ns < holders.total_ns / MINOR_PART)
			break;
		TRY(value_append(rows, json_pack("{so so so so}", "comm", value_text(holder->comm),
						 "where", value_text(holder->function), "ns",
						 value_count(holder->ns), "percent",
						 value_percent(holder->ns, holders.total_ns))));
	}
	return rows ? 0 : -ENOMEM;
}

void gil_rows_print(struct page *page, const json_t *result)
{
	static const struct column columns[] = {
		{"SHARE", "percent", STYLE_PERCENT, false},
		{"TIME", "ns", STYLE_DURATION, false},
		{"THREAD", "comm", STYLE_TEXT, false},
		{"FUNCTION", "where", STYLE_TEXT, true},
		{0},
	};
	table_print_section(page, "Who held the GIL while others waited for it", columns,
			    value_at(result, "gil_holders"));
}
