/* The `processes` view: the tree of what ran, and like commands summed. */
#include "event/info.h"
#include "profile/critical_path.h"
#include "report/analysis/process_sums.h"
#include "report/text/table.h"
#include "report/views/command_rows.h"
#include "report/views/parts.h"
#include "report/views/view.h"

enum {
	USUAL_LISTED = 24, /* text lists so many processes one by one, and sums any more */
	USUAL_BRANCHES = 14,
	USUAL_NAMES = 5,
	USUAL_HEAVIEST = 8,
	TITLES_SHOWN = 3,
	INDENT_MAX = 16, /* levels */
};

static json_t *times_of(const struct processes *processes, const struct process_times *times)
{
	return json_pack("{so so so}", "duration_ns", value_measured(times->has_wall, times->wall),
			 "running_ns", value_measured(times->has_running, times->running),
			 "critical_path_ns", value_measured(processes->has_path, times->on_path));
}

/* The programs that it ran before its last. From its fork to its first exec, it is its parent's. */
static json_t *earlier_commands(const struct commands *commands, const struct command *command)
{
	AUTO_VALUE json_t *earlier = json_array();
	while (command->previous) {
		command = &commands->all.items[command->previous - 1];
		if (command->reason != TASK_FORKED &&
		    json_array_insert_new(earlier, 0,
					  json_pack("{so so}", "comm", value_text(command->comm),
						    "argv", command_rows_argv(command))) < 0)
			return NULL;
	}
	return TAKE(earlier);
}

static json_t *process_row(const struct report *report, const struct process *process)
{
	const struct command *command = process->command;
	json_t *identity = json_pack(
		"{so so so so so so so}", "pid", value_count(process->pid), "parent_pid",
		value_measured(process->parent_pid, process->parent_pid), "depth",
		value_count(process->depth), "comm", value_text(command->comm), "command",
		command_rows_short(command), "argv", command_rows_argv(command), "start_ns",
		report->profile.duration ? parts_moment(&report->profile, process->start)
					 : json_null());
	json_t *rest =
		json_pack("{sb sb sb so so so so so}", "started_earlier", process->was_running,
			  "unfinished", process->unfinished, "ended_later", process->ended_later,
			  "thread_count", value_count(process->thread_count), "argv_truncated",
			  command->line ? json_boolean(command->truncated) : json_null(), "titles",
			  command_rows_titles(command), "title_changes",
			  value_measured(command->line, command->title_changes), "earlier",
			  earlier_commands(&report->processes.commands, command));
	return value_join(value_join(identity, times_of(&report->processes, &process->times)),
			  rest);
}

static int list_processes(struct report *report, const struct item_sink *sink,
			  struct error *error UNUSED)
{
	const struct processes *processes = &report->processes;
	for (size_t i = 0; i < MIN(processes->all.count, report_limit(report, SIZE_MAX)); i++)
		TRY(sink->take(sink->context, process_row(report, &processes->all.items[i])));
	return 0;
}

static int add_sums(const struct processes *processes, const struct process_sums *sums,
		    json_t *result, const char *key, const char *count_key)
{
	json_t *rows = value_add_array(result, key);
	vector_for_each(sum, &sums->all) {
		const struct command *command = sum->heaviest->command;
		json_t *row = json_pack("{so so so so}", "comm", value_text(command->comm), "depth",
					value_count(sum->depth), "count", value_count(sum->count),
					"heaviest",
					command->line ? command_rows_short(command) : json_null());
		TRY(value_append(rows, value_join(row, times_of(processes, &sum->times))));
	}
	return rows ? value_set(result, count_key, value_count(sums->count)) : -ENOMEM;
}

static int compare_heaviest_first(const void *first, const void *second)
{
	const struct process *a = *(const struct process *const *)first;
	const struct process *b = *(const struct process *const *)second;
	uint64_t a_weight = process_times_weight(&a->times),
		 b_weight = process_times_weight(&b->times);
	if (a_weight != b_weight)
		return COMPARE(b_weight, a_weight);
	return a->times.wall != b->times.wall ? COMPARE(b->times.wall, a->times.wall)
					      : COMPARE(a, b);
}

static int add_heaviest(const struct report *report, json_t *result)
{
	AUTO_VECTOR VECTOR(const struct process *) sorted = {0};
	vector_for_each(process, &report->processes.all)
		TRY(vector_append(&sorted, process));
	vector_sort(&sorted, compare_heaviest_first);
	/* It is no way to list them all, which the streamed list does with less memory. */
	size_t limit = report_limit(report, USUAL_HEAVIEST);
	limit = limit < sorted.count ? limit : USUAL_HEAVIEST;
	json_t *rows = value_add_array(result, "heaviest");
	for (size_t i = 0; i < MIN(sorted.count, limit); i++)
		TRY(value_append(rows, process_row(report, sorted.items[i])));
	return rows ? 0 : -ENOMEM;
}

static int add_warnings(struct report *report)
{
	const struct selection *selection = report->profile.selection;
	if (!report->recording.has_switches)
		TRY(profile_warnings_add(
			&report->warnings,
			"the input has no switches, so CPU time is estimated from samples, and is unknown for a process that has none"));
	if (selection->cpus.cpus.count || selection->comms.count || selection->tids.count)
		TRY(profile_warnings_add(
			&report->warnings,
			"CPU time covers only what passes --comm, --only-tid and --cpu, and the other figures cover the whole process"));
	return 0;
}

static int find_processes(struct report *report, struct error *error)
{
	const struct profile *profile = &report->profile;
	CLEANUP(critical_path_deinit) struct critical_path path = {0};
	int result = report->recording.has_switches ? critical_path_find(&path, profile, 0, error)
						    : -ENODATA;
	if (result != -ENODATA) {
		TRY(result);
		TRY(vector_resize(&path.thread_ns, profile->threads.count));
		TRY(critical_path_warn(&report->warnings, &path, &report->recording,
				       PATH_DOUBT_LARGE));
	}
	*error = (struct error){0};
	TRY(processes_find(&report->processes, profile, result < 0 ? NULL : path.thread_ns.items,
			   error));
	if (report->processes.all.count)
		return 0;
	if (report->processes.commands.all.count && !selection_is_everything(profile->selection))
		return profile_explain_no_events(profile, error);
	return error_set(
		error, ENODATA,
		"the input does not say which processes ran; record that with: flamerec record -- CMD");
}

static int compute_processes(struct report *report, json_t *result, struct error *error)
{
	const struct processes *processes = &report->processes;
	TRY(find_processes(report, error));
	TRY(add_warnings(report));
	TRY(value_set(result, "process_count", value_count(processes->all.count)));
	if (report->as_text)
		TRY(value_set(
			result, "lists_all",
			json_boolean(processes->all.count <= report_limit(report, USUAL_LISTED))));
	AUTO_VECTOR struct process_sums tree = {0};
	TRY(process_sums_by_ancestry(&tree, processes, report_limit(report, USUAL_BRANCHES)));
	TRY(add_sums(processes, &tree, result, "tree", "tree_count"));
	AUTO_VECTOR struct process_sums names = {0};
	TRY(process_sums_by_name(&names, processes, report_limit(report, USUAL_NAMES)));
	TRY(add_sums(processes, &names, result, "commands", "command_count"));
	return add_heaviest(report, result);
}

static const struct column process_columns[] = {
	{"PID", "pid", STYLE_ID, false},
	{"START", "start_ns", STYLE_DURATION, false},
	{"WALL", "duration_ns", STYLE_DURATION, false},
	{"CPU", "running_ns", STYLE_DURATION, false},
	{"ON PATH", "critical_path_ns", STYLE_DURATION, true},
	{"COMMAND", "label", STYLE_TEXT, false},
	{0},
};

static const struct column sum_columns[] = {
	{"COUNT", "count", STYLE_COUNT, false},
	{"WALL", "duration_ns", STYLE_DURATION, false},
	{"CPU", "running_ns", STYLE_DURATION, false},
	{"ON PATH", "critical_path_ns", STYLE_DURATION, true},
	{"COMMAND", "label", STYLE_TEXT, false},
	{0},
};

static int indent_of(const json_t *row)
{
	return 2 * (int)MIN(value_count_at(row, "depth"), INDENT_MAX);
}

static void add_process_label(struct buffer *label, const json_t *row)
{
	buffer_add_text(label, value_text_at(row, "command"));
	const json_t *first = json_array_get(value_at(row, "earlier"), 0);
	if (first && strcmp(value_text_at(first, "comm"), value_text_at(row, "comm")) != 0)
		buffer_printf(label, "  [was %s]", value_text_at(first, "comm"));
	bool began = json_is_true(value_at(row, "started_earlier"));
	bool goes_on = json_is_true(value_at(row, "unfinished"));
	const char *end =
		json_is_true(value_at(row, "ended_later")) ? "ended later" : "no exit seen";
	if (began || goes_on)
		buffer_printf(label, "  [%s%s%s]", began ? "started earlier" : "",
			      began && goes_on ? ", " : "", goes_on ? end : "");
}

/* Prints a process or a sum, with a "label" that is not a part of the JSON schema. */
static void print_row(struct page *page, const struct table *table, const json_t *row, int indent)
{
	CLEANUP(buffer_deinit) struct buffer label = {0};
	buffer_printf(&label, "%*s", indent, "");
	bool is_single = value_count_at(row, "count") == 1 && value_at(row, "heaviest");
	if (value_at(row, "pid"))
		add_process_label(&label, row);
	else
		buffer_add_text(&label, value_text_at(row, is_single ? "heaviest" : "comm"));
	AUTO_VALUE json_t *labelled = json_copy((json_t *)row);
	page->text.failed |= value_set(labelled, "label", value_from_buffer(&label)) < 0;
	table_print_row(page, table, labelled);
}

static void print_table(struct page *page, const struct column *columns, const json_t *rows,
			bool is_tree)
{
	struct table table = {.columns = columns};
	table_measure(&table, rows);
	table_print_row(page, &table, NULL);
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		print_row(page, &table, row, is_tree ? indent_of(row) : 0);
	}
}

struct listing {
	struct page *page;
	struct table table;
};

static void measure_process(void *context, json_t *row)
{
	table_measure_row(&((struct listing *)context)->table, row);
}

static void print_process(void *context, json_t *row)
{
	struct listing *listing = context;
	print_row(listing->page, &listing->table, row, indent_of(row));
	const json_t *titles = value_at(row, "titles");
	CLEANUP(buffer_deinit) struct buffer line = {0};
	size_t count = json_array_size(titles);
	for (size_t i = 0; i < MIN(count, TITLES_SHOWN); i++) {
		buffer_clear(&line);
		buffer_printf(&line, "%*s= %s", indent_of(row) + 2, "",
			      parts_stack_name(titles, i));
		if (i + 1 == TITLES_SHOWN && count > TITLES_SHOWN)
			buffer_printf(&line, "  [and %zu more]", count - TITLES_SHOWN);
		table_print_below(listing->page, &listing->table, buffer_text(&line));
		listing->page->text.failed |= line.failed;
	}
}

static int print_tree(struct page *page, const json_t *result, const struct item_list *rows)
{
	uint64_t count = value_count_at(result, "process_count");
	const struct units_text number = units_count(count);
	if (!json_is_true(value_at(result, "lists_all"))) {
		page_heading(page, "%s processes, with like ones summed (--limit 0 lists each)",
			     number.text);
		print_table(page, sum_columns, value_at(result, "tree"), true);
		parts_print_omitted(page, result, "tree", "tree_count");
		return 0;
	}
	struct listing listing = {page, {.columns = process_columns}};
	table_measure_row(&listing.table, NULL);
	TRY(rows->each(rows, measure_process, &listing));
	page_heading(page, "%s %s", number.text, count == 1 ? "process" : "processes");
	table_print_row(page, &listing.table, NULL);
	return rows->each(rows, print_process, &listing);
}

static void print_sums(struct page *page, const json_t *result)
{
	bool lists_all = json_is_true(value_at(result, "lists_all"));
	if (value_count_at(result, "command_count") <
	    value_count_at(result, lists_all ? "process_count" : "tree_count")) {
		page_heading(page, "By name");
		print_table(page, sum_columns, value_at(result, "commands"), false);
		parts_print_omitted(page, result, "commands", "command_count");
	}
	if (!lists_all) {
		page_heading(page, "Heaviest processes");
		print_table(page, process_columns, value_at(result, "heaviest"), false);
	}
	if (!value_at(result, "recording.info." INFO_ARGV))
		page_heading(page,
			     "For command lines, record with: flamerec record --argv -- COMMAND");
}

const struct view view_processes = {
	.name = "processes",
	.purpose = "what ran, started by whom, and for how long",
	.needs_timeline = true,
	.ignores = IGNORES_WEIGHT | IGNORES_UNIT,
	.compute = compute_processes,
	.print = print_sums,
	.stream = {"processes", list_processes, print_tree, .is_first = true},
};
