/* Why a result is empty, and which command would fill it. */
#include "base/units.h"
#include "profile/command.h"
#include "profile/reshape.h"
#include "profile/sources.h"
#include "profile/weights.h"

/* With less running time than this, a recording that has no samples is of a target that waited. */
#define RUNNING_NOTABLE (20 * NS_PER_MS)

static const char *subject(const struct profile *profile)
{
	return profile->recording->inputs.count == 1 ? profile->recording->inputs.items[0].name
						     : "the input";
}

static bool is_imported(const struct profile *profile)
{
	return profile->recording->inputs.items[0].imported;
}

/* Ends the error's message with the command that shows a view of the same inputs. */
static int suggest_view(const struct profile *profile, const char *flags, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer message = {0};
	buffer_add_text(&message, error->message);
	profile_add_report_command(&message, profile, flags);
	return message.failed ? error_no_memory(error)
			      : error_set(error, ENODATA, "%s", buffer_text(&message));
}

static int require_event(const struct profile *profile, const char *name, struct error *error)
{
	vector_for_each(source, &profile->sources)
		if (source_is_named(profile, source, name))
			return 0;
	if (profile->recording->has_switches && !strcmp(name, "sched:sched_switch"))
		return error_set(
			error, ENODATA,
			"the switches in %s are read as waits, and not as samples of '%s'; see them with --off-cpu, or count them with: flamerec record -e %s -- CMD",
			subject(profile), name, name);
	CLEANUP(buffer_deinit) struct buffer names = {0};
	sources_add_names(&names, profile);
	return error_set(error, ENODATA,
			 "%s has no samples of '%s'; record some with: flamerec record -e %s -- "
			 "CMD (it has %s)",
			 subject(profile), name, name, names.size ? buffer_text(&names) : "none");
}

static int require_samples(const struct profile *profile, struct error *error)
{
	vector_for_each(input, &profile->recording->inputs)
		if (input->on_cpu_source != PROFILE_NONE)
			return 0;
	vector_for_each(source, &profile->sources)
		if (source->is.use == SOURCE_COUNTED) {
			error_set(error, ENODATA, "%s has counters and no samples; see them with: ",
				  subject(profile));
			return suggest_view(profile, "--view counters", error);
		}
	if (is_imported(profile) &&
	    (profile->recording->has_switches || profile->recording->has_off_cpu_samples))
		return error_set(
			error, ENODATA,
			"%s has scheduling events but no CPU samples; see its waits with --off-cpu",
			subject(profile));
	return error_set(error, ENODATA,
			 "%s was recorded without sampling; record samples with: flamerec record "
			 "-- CMD",
			 subject(profile));
}

/* Without switches, running time is known only from samples that each stand for a known time. */
static int require_running_time(const struct profile *profile, struct error *error)
{
	vector_for_each(source, &profile->sources)
		if (source->unfiltered && recording_is_on_cpu(profile->recording, source->is.id) &&
		    !(source_tracks_running(&source->is) &&
		      (source->is.unit == UNIT_NANOSECONDS || source->is.frequency)))
			return error_set(
				error, ENODATA,
				"%s does not say how long its threads ran; see their waits with --off-cpu",
				subject(profile));
	return 0;
}

int profile_require(const struct profile *profile, const struct profile_query *query,
		    struct error *error)
{
	if (query->weight == WEIGHT_EVENT)
		return require_event(profile, query->event, error);
	if (query->weight == WEIGHT_ON_CPU)
		return require_samples(profile, error);
	bool wakers = query->weight == WEIGHT_WAKERS;
	if (!wakers && query->weight != WEIGHT_CRITICAL_PATH &&
	    recording_waits_are_samples(profile->recording))
		return query->weight == WEIGHT_WALL ? require_running_time(profile, error) : 0;
	if (is_imported(profile) &&
	    (!profile->recording->has_switches || (wakers && !profile->recording->has_wakers)))
		return error_set(
			error, ENODATA,
			"%s does not say %s; record that with: flamerec record%s -- CMD, or with: "
			"perf record -g -e sched:sched_switch%s --switch-events -- CMD (and perf script --show-switch-events)",
			subject(profile),
			wakers ? "who woke each thread" : "when threads stopped and ran again",
			wakers ? " --wakers" : "", wakers ? ",sched:sched_waking" : "");
	if (!profile->recording->has_switches)
		return error_set(error, ENODATA,
				 "%s has no scheduling events, so its waits are unknown; record "
				 "again without --no-sched: flamerec record%s -- CMD",
				 subject(profile), wakers ? " --wakers" : "");
	if (wakers && !profile->recording->has_wakers)
		return error_set(error, ENODATA,
				 "%s does not say who woke each thread; use --off-cpu, or record "
				 "again, as root, with: flamerec record --wakers -- CMD",
				 subject(profile));
	return 0;
}

static int blame_filters(const struct profile *profile, const char *what, const char *filters,
			 struct error *error)
{
	const struct selection *filter = profile->selection;
	if (filter->from && !profile->duration)
		return error_set(error, ENODATA,
				 "--time starts at %s, but the recording is only %s long; times "
				 "count from its start, as in: --time 0,%llums",
				 units_duration(filter->from).text,
				 units_duration(profile->unfiltered_duration).text,
				 profile->unfiltered_duration / NS_PER_MS + 1);
	bool by_name = filter->greps.count || filter->excludes.count || filter->focuses.count;
	error_set(error, ENODATA,
		  "no %s passed %s; leave out a filter, or see what there is with: ", what,
		  filters);
	if (filter->focuses.count && profile_hides_runtime(profile))
		error_set(
			error, ENODATA,
			"no %s passed %s; for the interpreter's frames give --runtime-frames show, or see what there is with: ",
			what, filters);
	return suggest_view(profile, by_name ? "--view top" : "--view threads", error);
}

static bool was_sampled(const struct profile *profile, const struct profile_query *query)
{
	vector_for_each(source, &profile->sources)
		if (profile->sources.items[source_sampler(source)].unfiltered &&
		    (query->weight != WEIGHT_EVENT ||
		     source_is_named(profile, source, query->event)))
			return true;
	return false;
}

static uint64_t running_time(const struct profile *profile)
{
	uint64_t running = 0;
	vector_for_each(thread, &profile->threads)
		running = add_saturating(running, thread->time[TASK_RUNNING]);
	return running;
}

static int explain_no_samples(const struct profile *profile, const struct profile_query *query,
			      struct error *error)
{
	if (profile->losses[LOSS_STACKS].times)
		return error_set(error, ENODATA,
				 "all the samples of %s were lost; record with larger rings: "
				 "flamerec record -m 64M -- CMD",
				 subject(profile));
	if (profile->recording->inputs.count == 1 &&
	    profile->recording->inputs.items[0].outcome.cut && !profile->unfiltered_duration)
		return error_set(error, ENODATA,
				 "%s is cut short or damaged before its first sample",
				 subject(profile));
	if (query->weight == WEIGHT_EVENT)
		return error_set(error, ENODATA,
				 "'%s' gave no samples in %s; sample every one with: flamerec "
				 "record -e %s -c 1 -- CMD",
				 query->event, subject(profile), query->event);
	uint64_t running = running_time(profile);
	if (running >= RUNNING_NOTABLE)
		return error_set(
			error, ENODATA,
			"%s has no CPU samples: its threads ran for %s in all, but each too briefly to be sampled; sample faster with: flamerec record -F 10000 -- CMD",
			subject(profile), units_duration(running).text);
	return error_set(error, ENODATA,
			 "%s has no CPU samples: the target hardly ran in the %s recorded; %s"
			 "sample faster with: flamerec record -F 10000 -- CMD",
			 subject(profile), units_duration(profile->unfiltered_duration).text,
			 profile->recording->has_switches || profile->recording->has_off_cpu_samples
				 ? "see where it waited with --off-cpu, or "
				 : "");
}

int profile_explain_empty(const struct profile *profile, const struct profile_query *query,
			  struct error *error)
{
	TRY(profile_require(profile, query, error));
	bool sampled = profile_weight_is_sampled(query->weight);
	if (sampled && !was_sampled(profile, query))
		return explain_no_samples(profile, query, error);
	bool is_wall = profile_weight_is_wall(query->weight);
	if (!sampled && !is_wall && profile->has_unwatched_time)
		return error_set(error, ENODATA,
				 "%s was recorded with -C, so a wait cannot be told from work on "
				 "another CPU; record again without it: flamerec record -- CMD",
				 subject(profile));

	CLEANUP(buffer_deinit) struct buffer filters = {0};
	selection_describe(profile->selection, &filters);
	const char *what = sampled ? "samples" : is_wall ? "time" : "waits";
	if (profile->path && is_wall)
		what = "time on the critical path";
	if (filters.size)
		return blame_filters(profile, what, buffer_text(&filters), error);
	if (!sampled && profile->entries.count && !is_wall)
		return error_set(error, ENODATA,
				 "no thread was seen to wait in %s; see where they ran with "
				 "--on-cpu or --wall",
				 subject(profile));
	return error_set(error, ENODATA,
			 "%s has no %s in its %s; record for longer with: flamerec record -- CMD",
			 subject(profile), what, units_duration(profile->unfiltered_duration).text);
}

int profile_explain_no_events(const struct profile *profile, struct error *error)
{
	struct profile_query all = {.weight = profile->recording->has_switches ? WEIGHT_WALL
									       : WEIGHT_ON_CPU};
	return profile_explain_empty(profile, &all, error);
}
