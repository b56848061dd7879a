/* The `stalls` view: when a thread stayed away from its idle wait for far longer than usual. */
#include "report/views/stalls.h"

#include "profile/python.h"
#include "profile/reshape.h"
#include "profile/roles.h"
#include "profile/tiers.h"
#include "report/analysis/stall_contents.h"
#include "report/text/table.h"
#include "report/views/parts.h"
#include "report/views/view.h"

enum {
	USUAL_STALLS = 10,
	USUAL_GROUPS = 6,
	CALLS_SHOWN = 4,
	ENOUGH_BYTES = 72, /* of names, for two calls or more */
};

/* What is usual for a thread is learnt from all of its life, whichever part the flags select. */
struct whole_lives {
	struct selection selection; /* a shallow copy */
	struct profile profile;
	struct profile_matcher matcher;
};

static void whole_lives_deinit(struct whole_lives *lives)
{
	profile_matcher_deinit(&lives->matcher);
	profile_deinit(&lives->profile);
}

static int match_whole_lives(struct report *report, struct whole_lives *lives,
			     const struct profile_matcher **matcher, struct error *error)
{
	struct selection *selection = &lives->selection;
	*selection = *report->profile.selection;
	*matcher = &report->matcher;
	if (!selection->from && !selection->to && !selection->min_wait &&
	    !selection->cpus.cpus.count)
		return 0;
	selection->from = selection->to = selection->min_wait = selection->cpus.cpus.count = 0;
	TRY(profile_aggregate(&lives->profile, &report->recording, selection, GROUP_BY_THREAD,
			      error));
	TRY(profile_drop_tiers(&lives->profile));
	TRY(profile_reshape(&lives->profile));
	*matcher = &lives->matcher;
	return profile_matcher_init(&lives->matcher, &lives->profile);
}

/* In Python, a chain ends with the user's own function and the named one that this called. */
static size_t end_at_own_function(const struct profile_label *labels, const uint32_t *ids,
				  size_t end)
{
	for (size_t depth = end; depth--;)
		if (labels[ids[depth]].python == PYTHON_OWN)
			return depth + 1 + (depth + 1 < end && !labels[ids[depth + 1]].unnamed);
	return end;
}

/*
 * The innermost calls that most of the running was under. The chain ends before the kernel, and
 * passes over nameless code.
 */
static json_t *running_where(const struct profile *profile, const struct stall_contents *contents)
{
	CLEANUP(profile_path_deinit) struct profile_path path = {0};
	if (profile_stack_path(profile, contents->stack, &path) < 0)
		return NULL;
	const struct profile_label *labels = profile->labels.items;
	const uint32_t *ids = path.labels.items;
	size_t end = contents->common_depth ?: path.labels.count, first, named = 0, size = 0;
	while (end > 1 && labels[ids[end - 2]].kind == LABEL_KERNEL)
		end--;
	/* Where the kernel was entered says little, be it by a system call or by preemption. */
	end -= end > 1 && labels[ids[end - 1]].kind == LABEL_KERNEL;
	end = end_at_own_function(labels, ids, end);
	for (first = end; first && named < CALLS_SHOWN && (named < 2 || size < ENOUGH_BYTES);
	     first--) {
		if (first < end && label_is_startup(&labels[ids[first - 1]]))
			break;
		/* The C code that called a script says little. */
		if (named > 1 && label_is_script(&labels[ids[first]]) &&
		    !label_is_script(&labels[ids[first - 1]]))
			break;
		if (first < end && site_is_nameless(&labels[ids[first - 1]]))
			continue;
		named++;
		size += strlen(labels[ids[first - 1]].name);
	}
	CLEANUP(buffer_deinit) struct buffer text = {0};
	bool skipped = false;
	for (size_t depth = first; depth < end; depth++) {
		bool skips = depth + 1 < end && site_is_nameless(&labels[ids[depth]]);
		if (!skips)
			buffer_printf(&text, "%s%s%s", text.size ? " > " : "",
				      skipped && text.size ? "... > " : "",
				      labels[ids[depth]].name);
		skipped = skips;
	}
	return value_from_buffer(&text);
}

static json_t *place_of(struct where_finder *wheres, const struct stall_contents *contents)
{
	const struct profile *profile = wheres->sites->profile;
	if (!sched_is_wait(contents->state) || contents->state == TASK_RUNNABLE)
		return json_pack(
			"{so so}", "cause",
			value_text(contents->state == TASK_RUNNABLE ? cause_name(CAUSE_CPU) : NULL),
			"where", running_where(profile, contents));
	struct site site;
	struct where where;
	if (site_of_wait(wheres->sites, contents->state, contents->stack, &site) < 0 ||
	    where_of_stack(wheres, contents->stack, &where) < 0 ||
	    (where.callers[0] && where_add_caller(wheres, &where, 0) < 0))
		return NULL;
	return json_pack("{ss so}", "cause", cause_name(site.cause), "where",
			 value_text(where.text));
}

static json_t *stall_row(const struct stalls *stalls, struct where_finder *wheres,
			 const struct stall *stall, const struct stall_contents *contents)
{
	const struct profile *profile = stalls->matcher->profile;
	uint64_t length = stall->end - stall->start, blocked = 0;
	for (enum task_state state = TASK_SLEEPING; state < TASK_STATE_COUNT; state++)
		blocked += contents->time[state];
	json_t *times = json_pack(
		"{so so so sb so ss so so so so}", "thread", parts_thread(profile, stall->thread),
		"start_ns", parts_moment(profile, stall->start), "duration_ns", value_count(length),
		"unfinished", stall->unfinished, "usual_ns",
		value_measured(stall->usual, stall->usual), "state",
		task_state_name(contents->state), "running_ns",
		value_count(contents->time[TASK_RUNNING]), "blocked_ns", value_count(blocked),
		"queued_ns", value_count(contents->time[TASK_RUNNABLE]), "unknown_ns",
		value_count(contents->time[TASK_UNKNOWN]));
	json_t *stack = json_pack("{so so}", "stack", parts_stack(profile, contents->stack),
				  "stack_percent",
				  value_percent(contents->stack_ns, contents->stack ? length : 0));
	return value_join(value_join(times, place_of(wheres, contents)), stack);
}

static int give_stalls(const struct stalls *stalls, const struct stall_sink *sink,
		       struct error *error)
{
	AUTO_FREE struct stall_contents *contents =
		calloc(stalls->longest.count + 1, sizeof(*contents));
	if (!contents)
		return -ENOMEM;
	TRY(stall_contents_find(stalls, contents, error));
	CLEANUP(site_finder_deinit)
	struct site_finder sites = {.profile = stalls->matcher->profile};
	CLEANUP(where_finder_deinit) struct where_finder wheres = {.sites = &sites};
	for (size_t i = 0; i < stalls->longest.count; i++) {
		const struct stall *stall = &stalls->longest.items[i];
		AUTO_VALUE json_t *row = stall_row(stalls, &wheres, stall, &contents[i]);
		TRY(row ? sink->take(sink->context, stall, row) : -ENOMEM);
	}
	return 0;
}

/* Fills `stalls`, which is zeroed but for its `limit`, and borrows from `lives`. */
static int find_stalls(struct report *report, struct whole_lives *lives, struct stalls *stalls,
		       struct error *error)
{
	const struct selection *selection = report->profile.selection;
	stalls->window = selection;
	stalls->least = selection->min_wait ?: STALL_USUAL_MIN;
	stalls->least_queued = selection->min_wait ?: STALL_USUAL_QUEUED_MIN;
	TRY(match_whole_lives(report, lives, &stalls->matcher, error));
	return stalls_find(stalls, error);
}

int stalls_list(struct report *report, size_t limit, const struct stall_sink *sink, uint64_t *count,
		struct error *error)
{
	CLEANUP(whole_lives_deinit) struct whole_lives lives = {0};
	CLEANUP(stalls_deinit) struct stalls stalls = {.limit = limit};
	TRY(find_stalls(report, &lives, &stalls, error));
	*count = stalls.count;
	return give_stalls(&stalls, sink, error);
}

static int append_row(void *rows, const struct stall *stall UNUSED, json_t *row)
{
	return value_append(rows, json_incref(row));
}

static int add_stalls(const struct stalls *stalls, json_t *result, struct error *error)
{
	json_t *rows = value_add_array(result, "stalls");
	TRY(rows ? give_stalls(stalls, &(struct stall_sink){append_row, rows}, error) : -ENOMEM);
	return value_set(result, "stall_count", value_count(stalls->count));
}

static int compare_groups(const void *first, const void *second)
{
	const struct stall_group *a = *(const struct stall_group *const *)first;
	const struct stall_group *b = *(const struct stall_group *const *)second;
	if (a->stalled_ns != b->stalled_ns)
		return COMPARE(b->stalled_ns, a->stalled_ns);
	uint64_t a_count = a->habit->stretches.count, b_count = b->habit->stretches.count;
	return a_count != b_count ? COMPARE(b_count, a_count) : COMPARE(a, b);
}

static json_t *group_row(const struct stall_group *group)
{
	const struct stall_limits *limits = &group->limits;
	return json_pack(
		"{so so so so so so so so so so}", "comm", value_text(group->comm), "thread_count",
		value_count(group->thread_count), "idle_wait", value_text(group->where),
		"stretches", value_count(group->habit->stretches.count), "usual_ns",
		value_measured(limits->usual, limits->usual), "threshold_ns",
		value_count(limits->is_loaded ? limits->hold : limits->stretch), "stalls",
		value_count(group->stall_count), "stalled_ns", value_count(group->stalled_ns),
		"backlogs", value_count(group->backlog_count), "longest_backlog_ns",
		value_measured(group->backlog_count, group->longest_backlog));
}

static int add_groups(const struct report *report, const struct stalls *stalls, json_t *result)
{
	AUTO_VECTOR VECTOR(const struct stall_group *) judged = {0};
	vector_for_each(group, &stalls->groups)
		if (group->limits.stretch)
			TRY(vector_append(&judged, group));
	vector_sort(&judged, compare_groups);
	json_t *rows = value_add_array(result, "pools");
	size_t limit = report_limit(report, USUAL_GROUPS);
	for (size_t i = 0; i < MIN(judged.count, limit); i++)
		TRY(value_append(rows, group_row(judged.items[i])));
	return rows ? value_set(result, "pool_count", value_count(judged.count)) : -ENOMEM;
}

static int require_switches(const struct profile *profile, struct error *error)
{
	const struct profile_query waits = {.weight = WEIGHT_OFF_CPU};
	TRY(profile_require(profile, &waits, error));
	if (!profile->recording->has_switches)
		return error_set(
			error, ENODATA,
			"the input has totals of waits, and does not say when threads ran; record that with: flamerec record -- CMD");
	bool has_threads = false;
	vector_for_each(thread, &profile->threads) {
		if (thread->selected && !thread->unwatched)
			return 0;
		has_threads |= thread->selected;
	}
	return has_threads ? profile_explain_empty(profile, &waits, error)
			   : profile_explain_no_events(profile, error);
}

static int compute_stalls(struct report *report, json_t *result, struct error *error)
{
	TRY(require_switches(&report->profile, error));
	if (report->recording.filtered_stack)
		TRY(profile_warnings_add(
			&report->warnings,
			"the input is a filtered copy, and each wait that it left out counts as idle, so stalls may be missing or cut short; give the filters to this view of the whole recording"));
	const struct selection *selection = report->profile.selection;
	if (selection->cpus.cpus.count)
		TRY(profile_warnings_add(&report->warnings,
					 "--cpu has no effect on --view stalls"));
	CLEANUP(whole_lives_deinit) struct whole_lives lives = {0};
	CLEANUP(stalls_deinit) struct stalls stalls = {.limit = report_limit(report, USUAL_STALLS)};
	TRY(find_stalls(report, &lives, &stalls, error));
	TRY(value_set(result, "filtered", json_boolean(!selection_is_everything(selection))));
	TRY(add_stalls(&stalls, result, error));
	return add_groups(report, &stalls, result);
}

/* Names each state that took a twentieth of the stall. */
static void print_states(struct page *page, const json_t *stall)
{
	static const struct {
		const char *key;
		const char *name;
	} states[] = {{"running_ns", "running"},
		      {"blocked_ns", "blocked"},
		      {"queued_ns", "queued for a CPU"},
		      {"unknown_ns", "in an unknown state"}};
	const char *separator = ": ";
	for (size_t i = 0; i < ARRAY_LENGTH(states); i++) {
		if (value_count_at(stall, states[i].key) <=
		    value_count_at(stall, "duration_ns") / 20)
			continue;
		page_printf(page, "%s%s %s", separator,
			    page_number(stall, states[i].key, STYLE_DURATION).text, states[i].name);
		separator = ", ";
	}
}

static void print_stall(struct page *page, const json_t *stall, size_t number)
{
	page_printf(page, "%3zu. ", number);
	parts_add_thread_name(&page->text, value_at(stall, "thread"));
	page_printf(page, " for %s from %s s",
		    page_number(stall, "duration_ns", STYLE_DURATION).text,
		    page_number(stall, "start_ns", STYLE_TIME).text);
	if (value_at(stall, "usual_ns"))
		page_printf(page, " (usually %s)",
			    page_number(stall, "usual_ns", STYLE_DURATION).text);
	print_states(page, stall);
	page_printf(page, "%s\n",
		    json_is_true(value_at(stall, "unfinished")) ? "; not over when last seen" : "");
	page_paragraph(page, "       in ", "%s",
		       value_at(stall, "where") ? value_text_at(stall, "where") : PROFILE_NO_STACK);
}

static void print_pools(struct page *page, const json_t *result)
{
	static const struct column columns[] = {
		{"STALLS", "stalls", STYLE_COUNT, false},
		{"STALLED", "stalled_ns", STYLE_DURATION, true},
		{"STRETCHES", "stretches", STYLE_COUNT, false},
		{"USUAL", "usual_ns", STYLE_DURATION, false},
		{"THRESHOLD", "threshold_ns", STYLE_DURATION, false},
		{"THREADS", "thread_count", STYLE_COUNT, false},
		{"NAME", "comm", STYLE_TEXT, false},
		{"IDLE WAIT", "idle_wait", STYLE_CALLS, false},
		{0},
	};
	const json_t *pools = value_at(result, "pools");
	table_print_section(page, "Threads that keep coming back to an idle wait", columns, pools);
	parts_print_omitted(page, result, "pools", "pool_count");
	for (size_t i = 0; i < json_array_size(pools); i++) {
		const json_t *pool = json_array_get(pools, i);
		if (value_count_at(pool, "backlogs"))
			page_paragraph(
				page, "  ",
				"%s was saturated at times. Long stretches that may be many jobs in a row are not listed: it had %s, of up to %s.",
				value_text_at(pool, "comm"),
				page_number(pool, "backlogs", STYLE_COUNT).text,
				page_number(pool, "longest_backlog_ns", STYLE_DURATION).text);
	}
}

static void print_stalls(struct page *page, const json_t *result)
{
	const json_t *stalls = value_at(result, "stalls");
	uint64_t count = value_count_at(result, "stall_count");
	parts_print_recording(page, result);
	page_printf(page, "\n");
	if (!value_count_at(result, "pool_count"))
		page_paragraph(
			page, "",
			"No stalls. No thread kept coming back to an idle wait, as those of a server do, so none can be said to have stayed away from it.");
	else if (!count && json_is_true(value_at(result, "filtered")))
		page_printf(page, "No stall passed the filters.\n");
	else if (!count)
		page_printf(
			page,
			"No stalls: no thread stayed away from its idle wait for far longer than usual.\n");
	else
		page_printf(page, "%s %s\n", units_count(count).text,
			    count == 1 ? "stall" : "stalls, longest first");
	for (size_t i = 0; i < json_array_size(stalls); i++)
		print_stall(page, json_array_get(stalls, i), i + 1);
	parts_print_omitted(page, result, "stalls", "stall_count");
	print_pools(page, result);
}

const struct view view_stalls = {
	.name = "stalls",
	.purpose = "when a thread was busy for far longer than usual, and in what",
	.needs_timeline = true,
	.ignores = IGNORES_WEIGHT | IGNORES_UNIT,
	.compute = compute_stalls,
	.print = print_stalls,
};
