#include "report/views/path_text.h"

#include "report/text/table.h"
#include "report/views/next_steps.h"
#include "report/views/parts.h"

/* The text leaves out a row between the longest legs, or a name in one, that has less than this. */
#define MINOR_ROW_PERCENT 0.5
#define MINOR_NAME_PERCENT 10.0

static const char *kind_phrase(const char *kind)
{
	static const char *const phrases[][2] = {
		{"queued", "queued for a CPU"},
		{"timer", "on timers"},
		{"device", "on devices"},
		{"interrupt", "until interrupts"},
		{"outside", "on other programs"},
		{"hand_off", "waking after an exit or exec"},
		{"unfinished", "still waiting at the end"},
		{"unexplained", "in unexplained waits"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(phrases); i++)
		if (!strcmp(kind, phrases[i][0]))
			return phrases[i][1];
	return kind;
}

static double percent_of(const json_t *row)
{
	return json_number_value(value_at(row, "percent"));
}

/* Appends "60.0% cc1, 30.0% as". It leaves out all but the first of those under `percent_min`. */
static void add_shares(struct buffer *out, const json_t *rows, double percent_min)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		if (i && percent_of(row) < percent_min)
			continue;
		buffer_printf(out, "%s%s %s", i ? ", " : "",
			      page_number(row, "percent", STYLE_PERCENT).text,
			      value_at(row, "kind") ? kind_phrase(value_text_at(row, "kind"))
						    : value_text_at(row, "comm"));
	}
}

static void print_shares(struct page *page, const char *label, const json_t *rows)
{
	CLEANUP(buffer_deinit) struct buffer line = {0};
	add_shares(&line, rows, 0);
	if (line.size)
		page_paragraph(page, label, "%s", buffer_text(&line));
	page->text.failed |= line.failed;
}

/* Appends what the thread did, and where: "in parse", or "timer in main > nanosleep". */
static void add_activity(struct buffer *out, const json_t *row)
{
	const char *state = value_text_at(row, "state"), *cause = value_text_at(row, "cause");
	const char *where = json_string_value(value_at(row, "where"));
	if (!strcmp(state, task_state_name(TASK_RUNNING)) ||
	    !strcmp(state, task_state_name(TASK_RUNNABLE))) {
		buffer_printf(out, "%s%s", where ? ", in " : "", where ?: "");
		return;
	}
	const char *ended_by = value_text_at(row, "ended_by");
	bool is_doubtful = !strcmp(ended_by, "unexplained") || !strcmp(ended_by, "lost");
	buffer_printf(out, ", %s%swait (%s)%s%s", is_doubtful ? ended_by : "",
		      is_doubtful ? " " : "", cause, where ? " in " : "", where ?: "");
}

static json_t *describe_row(const json_t *row)
{
	CLEANUP(buffer_deinit) struct buffer what = {0};
	/* The other threads of a process are told apart better by their names. */
	if (value_at(row, "command") &&
	    value_count_at(row, "thread.tid") == value_count_at(row, "thread.pid")) {
		buffer_add_text(&what, value_text_at(row, "command"));
	} else if (value_at(row, "thread")) {
		parts_add_thread_name(&what, value_at(row, "thread"));
	} else {
		buffer_printf(&what, "(%s shorter: ", page_number(row, "legs", STYLE_COUNT).text);
		add_shares(&what, value_at(row, "names"), MINOR_NAME_PERCENT);
		buffer_add_u8(&what, ')');
	}
	if (value_at(row, "thread"))
		add_activity(&what, row);
	json_t *shown = value_join(json_deep_copy(row),
				   json_pack("{so}", "what", value_from_buffer(&what)));
	/* Dashes are easier to pass over than zeros. */
	static const char *const times[] = {"running_ns", "queued_ns", "waiting_ns"};
	for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
		if (!value_count_at(row, times[i]))
			json_object_del(shown, times[i]);
	return shown;
}

static void print_outline(struct page *page, const json_t *rows)
{
	static const struct column columns[] = {
		{"START", "start_ns", STYLE_DURATION, false},
		{"SHARE", "percent", STYLE_PERCENT, false},
		{"RUNNING", "running_ns", STYLE_DURATION, true},
		{"QUEUED", "queued_ns", STYLE_DURATION, true},
		{"WAITING", "waiting_ns", STYLE_DURATION, true},
		{"WHAT", "what", STYLE_TEXT, false},
		{0},
	};
	AUTO_VALUE json_t *shown = json_array();
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		if (json_is_true(value_at(row, "among_longest")) ||
		    percent_of(row) >= MINOR_ROW_PERCENT || json_array_size(rows) == 1)
			page->text.failed |= value_append(shown, describe_row(row)) < 0;
	}
	table_print_section(page, "In order", columns, shown);
}

static void print_places(struct page *page, const json_t *rows)
{
	static const struct column columns[] = {
		{"SHARE", "percent", STYLE_PERCENT, false},
		{"TIME", "ns", STYLE_DURATION, false},
		{"THREAD", "comm", STYLE_TEXT, false},
		{"STATE", "state", STYLE_TEXT, false},
		{"CAUSE", "cause", STYLE_TEXT, true},
		{"WHERE", "where", STYLE_CALLS, true},
		{0},
	};
	table_print_section(page, "Heaviest on the path", columns, rows);
}

void path_text_print(struct page *page, const json_t *result)
{
	parts_print_recording(page, result);
	uint64_t hand_offs = value_count_at(result, "hand_offs");
	page_printf(page, "\nCritical path: %s, with %s hand-off%s, ending at ",
		    page_number(result, "duration_ns", STYLE_DURATION).text,
		    units_count(hand_offs).text, hand_offs == 1 ? "" : "s");
	parts_add_thread_name(&page->text, value_at(result, "end_thread"));
	page_printf(page, "\n");
	print_shares(page, "  Time:    ", value_at(result, "kinds"));
	print_shares(page, "  Threads: ", value_at(result, "names"));
	print_outline(page, value_at(result, "outline"));
	print_places(page, value_at(result, "places"));
	const json_t *warnings = value_at(result, "warnings");
	if (json_array_size(warnings))
		page_heading(page, "How far to trust this");
	for (size_t i = 0; i < json_array_size(warnings); i++) {
		page_paragraph(page, "  Warning: ", "%s",
			       json_string_value(json_array_get(warnings, i)));
	}
	next_steps_print(page, result);
}
