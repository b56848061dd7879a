/* The `path` view: the critical path in order, what it is made of, and how sure it is. */
#include "base/units.h"
#include "event/info.h"
#include "profile/command.h"
#include "report/analysis/path_outline.h"
#include "report/views/command_rows.h"
#include "report/views/parts.h"
#include "report/views/path_text.h"
#include "report/views/view.h"

enum {
	USUAL_LEGS = 10,
	USUAL_NAMES = 5,
	USUAL_PLACES = 5,
	ROW_NAMES = 3,
	/* A leg may get a row if it has a hundredth of the path, or lasts for LONG_LEG. */
	LEG_PART = 100,
	PLACE_PART = 50, /* a place with less than a fiftieth of the path is not listed */
	QUEUED_PART = 4, /* queueing deserves a warning if it is over a quarter of the path */
};

#define LONG_LEG (100 * NS_PER_MS)
#define UNEXPLAINED_NOTABLE 0.001

/* The finders of places. It must not move once it is set up. */
struct finders {
	struct site_finder sites;
	struct where_finder wheres;
};

static void finders_init(struct finders *finders, const struct profile *profile)
{
	*finders = (struct finders){.sites.profile = profile, .wheres.sites = &finders->sites};
}

static void finders_deinit(struct finders *finders)
{
	where_finder_deinit(&finders->wheres);
	site_finder_deinit(&finders->sites);
}

static json_t *share_of(const struct report *report, uint64_t ns)
{
	return json_pack("{so so}", "ns", value_count(ns), "percent",
			 value_percent(ns, report->profile.path->duration));
}

static json_t *describe_activity(enum task_state state, struct path_place place)
{
	return json_pack("{ss ss? so}", "state", task_state_name(state), "cause",
			 sched_is_wait(state) ? cause_name(place.cause) : NULL, "where",
			 value_text(place.where));
}

/* A thread under the name that it had, and the command that its process was running at `time`. */
static json_t *describe_actor(const struct report *report, uint32_t thread, const char *comm,
			      uint64_t time)
{
	const struct command *command =
		commands_find(&report->processes.commands, &report->recording, thread, time);
	if (command && !command->line)
		command = NULL;
	return json_pack("{so so so}", "thread",
			 value_join(parts_thread(&report->profile, thread),
				    json_pack("{so}", "comm", value_text(comm))),
			 "command", command_rows_short(command), "argv",
			 command_rows_argv(command));
}

/* The heaviest names of a sorted tally of names, with their shares of `whole`. */
static json_t *name_rows(const struct path_tally *names, size_t limit, uint64_t whole)
{
	AUTO_VALUE json_t *rows = json_array();
	for (size_t i = 0; i < MIN(names->all.count, limit); i++) {
		const struct path_activity *name = &names->all.items[i];
		if (value_append(rows, json_pack("{so so so}", "comm", value_text(name->comm), "ns",
						 value_count(name->amount), "percent",
						 value_percent(name->amount, whole))) < 0)
			return NULL;
	}
	return TAKE(rows);
}

static json_t *outline_row(const struct report *report, const struct outline_row *row)
{
	CLEANUP(path_tally_deinit) struct path_tally names = {0};
	if (path_tally_add_names(&names, &row->tally) < 0)
		return NULL;
	path_tally_sort(&names);
	struct path_activity main = path_tally_main_activity(&row->tally, names.all.items[0].comm);
	json_t *times = json_pack(
		"{so so so so so so so}", "start_ns", parts_moment(&report->profile, row->start),
		"duration_ns", value_count(row->duration), "percent",
		value_percent(row->duration, report->profile.path->duration), "running_ns",
		value_count(row->running), "queued_ns", value_count(row->queued), "waiting_ns",
		value_count(row->duration - row->running - row->queued), "legs",
		value_count(row->legs));
	json_t *actor = row->legs == 1
				? describe_actor(report, row->thread, main.comm, row->end - 1)
				: json_pack("{sn sn sn}", "thread", "command", "argv");
	json_t *rest = json_pack("{sb ss? so}", "among_longest", row->is_picked, "ended_by",
				 path_wait_name(main.wait), "names",
				 name_rows(&names, ROW_NAMES, row->duration));
	return value_join(value_join(times, actor),
			  value_join(describe_activity(main.state, main.place), rest));
}

static int add_kind(const struct report *report, json_t *rows, const char *kind, uint64_t ns)
{
	return ns ? value_append(rows,
				 value_join(json_pack("{ss}", "kind", kind), share_of(report, ns)))
		  : 0;
}

static int add_kinds(const struct report *report, const struct path_outline *outline,
		     json_t *result)
{
	json_t *rows = value_add_array(result, "kinds");
	uint64_t running = 0, queued = 0;
	vector_for_each(row, &outline->rows) {
		running += row->running;
		queued += row->queued;
	}
	TRY(add_kind(report, rows, "running", running));
	TRY(add_kind(report, rows, "queued", queued));
	for (enum path_wait wait = PATH_WAIT_TIMER; wait < PATH_WAIT_COUNT; wait++)
		TRY(add_kind(report, rows, path_wait_name(wait), outline->wait_ns[wait]));
	return rows ? 0 : -ENOMEM;
}

static int add_outline(struct report *report, struct finders *finders, json_t *result,
		       struct error *error)
{
	uint64_t notable = MIN(report->profile.path->duration / LEG_PART, LONG_LEG);
	struct outline_limits limits = {report_limit(report, USUAL_LEGS),
					report->options->limit ? 0 : notable, notable};
	CLEANUP(path_outline_deinit) struct path_outline outline = {0};
	TRY(path_steps_prepare(&report->walk, &report->matcher, error));
	TRY(path_outline_build(&outline, &report->walk, &finders->wheres, limits, error));
	TRY(add_kinds(report, &outline, result));
	json_t *rows = value_add_array(result, "outline");
	vector_for_each(row, &outline.rows)
		TRY(value_append(rows, outline_row(report, row)));
	return rows ? value_set(result, "step_count", value_count(outline.steps)) : -ENOMEM;
}

/* These come from the sums, so that they agree with the flame graph. */
static int add_heaviest(const struct report *report, struct finders *finders,
			const struct profile_weights *weights, json_t *result)
{
	const struct profile *profile = &report->profile;
	CLEANUP(path_tally_deinit) struct path_tally places = {0}, names = {0};
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		struct path_activity part = {entry->comm, .state = entry->state,
					     .amount = entry->ns};
		TRY(path_place_of(&finders->wheres, entry->state, entry->stack, &part.place));
		TRY(path_tally_add(&places, part));
	}
	TRY(path_tally_add_names(&names, &places));
	path_tally_sort(&names);
	path_tally_sort(&places);
	TRY(value_set(
		result, "names",
		name_rows(&names, report_limit(report, USUAL_NAMES), profile->path->duration)));
	json_t *rows = value_add_array(result, "places");
	for (size_t i = 0; i < MIN(places.all.count, report_limit(report, USUAL_PLACES)); i++) {
		const struct path_activity *place = &places.all.items[i];
		if (!report->options->limit && place->amount < weights->total / PLACE_PART)
			break;
		TRY(value_append(rows, value_join(value_join(json_pack("{so}", "comm",
								       value_text(place->comm)),
							     share_of(report, place->amount)),
						  describe_activity(place->state, place->place))));
	}
	return rows ? 0 : -ENOMEM;
}

static json_t *describe_path(const struct report *report)
{
	static const char *const ends[] = {[PATH_END_ASKED] = "asked",
					   [PATH_END_EXIT] = "exit",
					   [PATH_END_BUSIEST] = "busiest"};
	const struct critical_path *path = report->profile.path;
	uint64_t unexplained = path->wait_ns[PATH_WAIT_UNEXPLAINED];
	const char *flag = unexplained ? critical_path_flag_to_explain(&report->recording) : NULL;
	return json_pack(
		"{so so ss so so so}", "duration_ns", value_count(path->duration), "end_thread",
		parts_thread(&report->profile, path->end_thread), "end_reason", ends[path->end],
		"hand_offs", value_count(path->hand_offs), "guessed_hand_offs",
		value_count(path->guessed_hand_offs), "unexplained",
		value_join(share_of(report, unexplained), json_pack("{ss?}", "flag", flag)));
}

static int add_next(json_t *steps, struct buffer *command, const char *purpose)
{
	return value_append(steps, json_pack("{so ss}", "command", value_from_buffer(command),
					     "purpose", purpose));
}

/* Whether several of the path's processes have one name, so that only --argv tells them apart. */
static int has_namesakes(const struct report *report, bool *found)
{
	CLEANUP(id_map_deinit) struct id_map processes = {0};
	for (size_t i = 0; i < report->recording.threads.count && !*found; i++) {
		const struct recording_thread *thread = &report->recording.threads.items[i];
		if (!report->profile.path->thread_ns.items[i] || thread->process != i)
			continue;
		*found = id_map_find(&processes, (uintptr_t)thread->comm);
		TRY(id_map_set(&processes, (uintptr_t)thread->comm, 0));
	}
	return 0;
}

static int add_next_steps(const struct report *report, json_t *result)
{
	const struct recording *recording = &report->recording;
	json_t *steps = value_add_array(result, "next");
	CLEANUP(buffer_deinit) struct buffer flags = {0}, command = {0};
	buffer_add_text(&flags, "-o path.svg");
	profile_add_weight_flag(&flags, &report->options->shared.query);
	profile_add_selection_flags(&flags, &report->profile);
	profile_add_report_command(&command, &report->profile, buffer_text(&flags));
	TRY(buffer_status(&flags));
	TRY(add_next(steps, &command, "the path as a flame graph"));
	bool needs_argv = false;
	if (!recording_info(recording, INFO_ARGV) && !recording_info(recording, INFO_REDACTED))
		TRY(has_namesakes(report, &needs_argv));
	if (!needs_argv)
		return 0;
	buffer_clear(&command);
	buffer_add_text(&command, "flamerec record --argv -- COMMAND");
	return add_next(steps, &command, "each step's command line");
}

static int warn_of_queueing(struct report *report)
{
	uint64_t queued = 0, whole = report->profile.path->duration;
	vector_for_each(thread, &report->profile.threads)
		queued = add_saturating(queued, thread->time[TASK_RUNNABLE]);
	if (queued <= whole / QUEUED_PART)
		return 0;
	return profile_warnings_add(
		&report->warnings,
		"%.0f%% of the critical path is queueing for a CPU, so work that is not on it, by this program or others, slowed the run too",
		100 * (double)queued / (double)whole);
}

static int compute_path(struct report *report, json_t *result, struct error *error)
{
	const struct profile *profile = &report->profile;
	CLEANUP(profile_weights_deinit) struct profile_weights weights = {0};
	TRY(profile_weigh(profile,
			  &(struct profile_query){WEIGHT_CRITICAL_PATH, .unit = PROFILE_UNIT_NS},
			  &weights, error));
	TRY(critical_path_warn(&report->warnings, profile->path, &report->recording,
			       UNEXPLAINED_NOTABLE));
	TRY(warn_of_queueing(report));
	TRY(profile_warn(&report->warnings, profile, &weights));
	if (recording_info(&report->recording, INFO_ARGV))
		TRY(commands_read(&report->processes.commands, &report->recording, error));
	AUTO_VALUE json_t *facts = describe_path(report);
	if (!facts || json_object_update(result, facts) < 0)
		return -ENOMEM;
	CLEANUP(finders_deinit) struct finders finders;
	finders_init(&finders, profile);
	TRY(add_heaviest(report, &finders, &weights, result));
	TRY(add_outline(report, &finders, result, error));
	return add_next_steps(report, result);
}

struct step_writer {
	const struct report *report;
	const struct item_sink *sink;
	size_t room;
};

static int write_step(void *context, const struct path_step *step)
{
	struct step_writer *writer = context;
	const struct report *report = writer->report;
	const struct sched_interval *is = &step->interval;
	if (!writer->room)
		return 0;
	writer->room--;
	json_t *times = json_pack("{so so}", "start_ns", parts_moment(&report->profile, is->start),
				  "duration_ns", value_count(is->end - is->start));
	json_t *mark =
		json_pack("{ss? ss? sb}", "ended_by", path_wait_name(step->mark.wait), "hand_off",
			  path_link_name(step->mark.link), "guessed", step->mark.guessed);
	return writer->sink->take(
		writer->sink->context,
		value_join(value_join(describe_actor(report, is->thread, is->comm, is->end - 1),
				      times),
			   value_join(describe_activity(is->state, step->place), mark)));
}

static int list_steps(struct report *report, const struct item_sink *sink, struct error *error)
{
	CLEANUP(finders_deinit) struct finders finders;
	finders_init(&finders, &report->profile);
	struct step_writer writer = {report, sink, report_limit(report, SIZE_MAX)};
	return path_steps_run(&report->walk, &finders.wheres, write_step, &writer, error);
}

/* The text has the outline in place of the single steps. */
static int print_no_steps(struct page *page UNUSED, const json_t *result UNUSED,
			  const struct item_list *steps UNUSED)
{
	return 0;
}

const struct view view_path = {
	.name = "path",
	.purpose = "why the run took this long: its critical path, in order",
	.needs_timeline = true,
	.prints_warnings = true,
	.ignores = IGNORES_UNIT,
	.compute = compute_path,
	.print = path_text_print,
	.stream = {"steps", list_steps, print_no_steps, .replays = true},
};
