#include "report/text/table.h"
#include "report/views/thread_rows.h"
#include "report/views/view.h"

static int print_threads(struct page *page, const json_t *result, const struct item_list *rows)
{
	bool are_samples = !json_is_true(value_at(result, "unknown_meaning"));
	const struct column columns[] = {
		{"PID", "pid", STYLE_ID, false},
		{"TID", "tid", STYLE_ID, false},
		{are_samples ? "SAMPLES" : "WEIGHT", "samples", STYLE_COUNT, false},
		{"SHARE", "samples_percent", STYLE_PERCENT, false},
		{"START", "start_ns", STYLE_DURATION, false},
		{"LIFE", "life_ns", STYLE_DURATION, false},
		{"RUNNING", "running_ns", STYLE_DURATION, false},
		{"WAITING", "waiting_ns", STYLE_DURATION, false},
		{"UNKNOWN", "unknown_ns", STYLE_DURATION, true},
		{"THREAD", "comm", STYLE_TEXT, false},
		{0},
	};
	return thread_rows_print(page, NULL, columns, rows);
}

const struct view view_threads = {
	.name = "threads",
	.purpose = "each thread's samples, life, running and waiting time",
	.ignores = IGNORES_WEIGHT | IGNORES_UNIT,
	.compute = thread_rows_add,
	.print = thread_rows_print_unlisted,
	.stream = {"threads", thread_rows_list, print_threads, .is_first = true},
};
