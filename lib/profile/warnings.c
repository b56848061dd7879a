#include "profile/warnings.h"

#include <unistd.h>

#include "base/units.h"
#include "event/info.h"
#include "lib/profile/folded_code.h"
#include "lib/profile/python/warnings.h"
#include "lib/profile/remedies.h"
#include "profile/command.h"
#include "profile/critical_path.h"
#include "profile/overhead.h"
#include "profile/running.h"
#include "profile/sources.h"

enum {
	SAMPLES_FEW = 100,
	NOTES_MAX = 50,
};

/* The shares of a result at which each of these deserves a warning. */
#define TRUNCATED_MANY 0.10
#define UNNAMED_MANY 0.20
#define NO_STACK_MANY 0.10
#define ESTIMATED_MANY 0.01
#define HIDDEN_QUEUE_MANY 0.10
#define COVERED_LITTLE 0.75

static int warn_of_input(struct profile_warnings *warnings, const struct recording_input *input)
{
	const struct format_outcome *outcome = &input->outcome;
	if (outcome->damaged_spans)
		TRY(profile_warnings_add(
			warnings,
			"%s is damaged: %s could not be read, and %s later events lost their stacks",
			input->name, units_size(outcome->damaged_bytes).text,
			units_count(outcome->orphaned_stacks).text));
	if (outcome->cut)
		TRY(profile_warnings_add(
			warnings,
			"%s is cut short (still being written, or its recorder was "
			"killed); this is what survives",
			input->name));
	return 0;
}

struct lost_text {
	char text[sizeof("at least ") + sizeof(struct units_text)];
};

static struct lost_text count_lost(const struct profile_loss *loss)
{
	struct lost_text text = {"an unknown number of"};
	if (loss->count)
		(void)snprintf(text.text, sizeof(text.text), "%s%s",
			       loss->lower_bound ? "at least " : "", units_count(loss->count).text);
	return text;
}

/*
 * Some kernels drop samples while the ring has room. Neither a larger ring nor a smaller copy of
 * the stack changes how many, but a lower rate does.
 */
static const char *remedy_for_lost_stacks(const struct profile *profile)
{
	vector_for_each(tally, &profile->recording->tallies)
		if (!strcmp(tally->name, TALLY_DECLINED))
			return tally->amount >= profile->losses[LOSS_STACKS].count
				       ? "the rings had room, so a larger -m will not help; "
					 "record with a lower -F"
				       : "for some of them the rings had room; "
					 "record with a larger -m and a lower -F";
	return "record with a larger -m";
}

static int warn_of_losses(struct profile_warnings *warnings, const struct profile *profile)
{
	const struct profile_loss *stacks = &profile->losses[LOSS_STACKS];
	const struct profile_loss *timing = &profile->losses[LOSS_TIMING];
	const struct profile_loss *throttled = &profile->losses[LOSS_THROTTLED];
	const struct profile_loss *output = &profile->losses[LOSS_OUTPUT];
	const struct profile_loss *damage = &profile->losses[LOSS_DAMAGE];
	if (stacks->times)
		TRY(profile_warnings_add(warnings, "%s samples and stacks were lost%s; %s",
					 count_lost(stacks).text,
					 profile->recording->has_switches
						 ? ", and their time shows as " PROFILE_NO_STACK
						 : "",
					 remedy_for_lost_stacks(profile)));
	if (timing->times)
		TRY(profile_warnings_add(warnings,
					 "%s switches, maps or forks were lost, so some time is "
					 "in an unknown state; record with a larger -m",
					 count_lost(timing).text));
	if (throttled->times)
		TRY(profile_warnings_add(
			warnings, "the kernel paused sampling for %s; record with a lower -F",
			units_duration(throttled->ns).text));
	if (output->times)
		TRY(profile_warnings_add(warnings,
					 "%s of the recording was dropped while its output stalled",
					 units_duration(output->ns).text));
	if (damage->ns)
		TRY(profile_warnings_add(warnings, "%s of the recording was lost to damage",
					 units_duration(damage->ns).text));
	if (profile->has_unwatched_time)
		TRY(profile_warnings_add(warnings,
					 "only some CPUs were recorded (-C), so the time that "
					 "threads spent off them is in an unknown state"));
	return 0;
}

static int warn_of_folder(struct profile_warnings *warnings, const char *flag, const char *folder)
{
	if (!folder || access(folder, X_OK) == 0)
		return 0;
	return profile_warnings_add(warnings, "%s %s is not used: %s", flag, folder,
				    strerror(errno));
}

static int warn_of_flags(struct profile_warnings *warnings, const struct profile *profile)
{
	TRY(warn_of_folder(warnings, "--symfs", profile->naming->symfs));
	vector_for_each(folder, &profile->naming->debug_dirs)
		TRY(warn_of_folder(warnings, "--debug-dir", *folder));
	uint32_t flags = 0;
	vector_for_each(source, &profile->sources)
		flags |= source->samples ? source->is.flags : 0;
	if (profile->selection->to && (flags & SOURCE_UNTIMED))
		TRY(profile_warnings_add(
			warnings, "some samples have no times, and --time keeps all of those"));
	if (profile->naming->thread_ids && (flags & SOURCE_WHOLE_STACKS))
		TRY(profile_warnings_add(warnings, "the input has no ids for --pid or --tid"));
	return 0;
}

static int add_notes(struct profile_warnings *warnings, const char *const *notes, size_t count)
{
	for (size_t i = 0; i < MIN(count, NOTES_MAX); i++)
		TRY(profile_warnings_add(warnings, "%s", notes[i]));
	if (count <= NOTES_MAX)
		return 0;
	return profile_warnings_add(warnings, "and %zu more like those", count - NOTES_MAX);
}

static const char *subject_of(const struct profile_weights *weights,
			      const struct profile_quality *quality)
{
	static const char *const subjects[] = {
		[WEIGHT_ON_CPU] = "running time", [WEIGHT_OFF_CPU] = "waiting time",
		[WEIGHT_WALL] = "time",		  [WEIGHT_WAKERS] = "waiting time",
		[WEIGHT_EVENT] = "count",	  [WEIGHT_CRITICAL_PATH] = "critical path",
	};
	if (quality->unknown_meaning)
		return "weight";
	bool is_count = weights->weight == WEIGHT_ON_CPU && !weights_measure_running(weights);
	return subjects[is_count ? WEIGHT_EVENT : weights->weight];
}

static int warn_of_truncation(struct profile_warnings *warnings, struct runtime_map *runtimes,
			      const struct profile_weights *weights,
			      const struct profile_quality *quality)
{
	const char *call_graph = recording_info(runtimes->profile->recording, INFO_CALL_GRAPH);
	if (quality->truncated < TRUNCATED_MANY || (call_graph && !strcmp(call_graph, "none")))
		return 0;
	CLEANUP(buffer_deinit) struct buffer remedy = {0};
	double share;
	TRY(remedy_for_truncation(runtimes, weights, &share, &remedy));
	if (share < TRUNCATED_MANY)
		return 0;
	return profile_warnings_advise(
		warnings, buffer_text(&remedy),
		"%.0f%% of the %s has truncated stacks, so callers' totals are low", 100 * share,
		subject_of(weights, quality));
}

static int warn_of_names(struct profile_warnings *warnings, struct runtime_map *runtimes,
			 const struct profile_weights *weights,
			 const struct profile_quality *quality)
{
	TRY(python_warn_of_c_frames(warnings, runtimes, weights));
	TRY(python_warn_of_reads(warnings, runtimes->profile));
	if (quality->unnamed < UNNAMED_MANY && !runtime_is_loaded(runtimes->profile, RUNTIME_JVM) &&
	    !runtime_is_loaded(runtimes->profile, RUNTIME_NODE))
		return 0;
	CLEANUP(buffer_deinit) struct buffer remedy = {0};
	struct unnamed_share unnamed;
	TRY(remedy_for_unnamed(runtimes, weights, &unnamed, &remedy));
	if (unnamed.share < UNNAMED_MANY)
		return 0;
	return profile_warnings_advise(warnings, buffer_text(&remedy),
				       "%.0f%% of the %s is in %sfunctions with no name",
				       100 * unnamed.share, subject_of(weights, quality),
				       unnamed.counts_callees ? "or under " : "");
}

static int warn_of_stacks(struct profile_warnings *warnings, const struct profile *profile,
			  const struct profile_weights *weights,
			  const struct profile_quality *quality)
{
	const char *what = subject_of(weights, quality);
	CLEANUP(runtime_map_deinit) struct runtime_map runtimes = {.profile = profile};
	TRY(warn_of_truncation(warnings, &runtimes, weights, quality));
	/* python_warn_of_reads() tells of the gaps among Python's frames. */
	double with_gap = quality->with_gap - quality->with_python_gap;
	if (with_gap >= TRUNCATED_MANY)
		TRY(profile_warnings_add(
			warnings,
			"%.0f%% of the %s has stacks that lack some callers, at [gap], so those callers' totals are low",
			100 * with_gap, what));
	TRY(warn_of_names(warnings, &runtimes, weights, quality));
	TRY(folded_code_warn(warnings, profile, weights));
	if (quality->no_stack >= NO_STACK_MANY)
		TRY(profile_warnings_add(warnings,
					 "%.0f%% of the %s was measured without its stack, and "
					 "shows as " PROFILE_NO_STACK,
					 100 * quality->no_stack, what));
	if (quality->estimated >= ESTIMATED_MANY)
		TRY(profile_warnings_add(
			warnings,
			"%.0f%% of the %s is short waits, shared out among a subsample "
			"of their stacks; the totals are exact",
			100 * quality->estimated, what));
	if (quality->estimated_wakers >= ESTIMATED_MANY)
		TRY(profile_warnings_add(
			warnings,
			"for %.0f%% of the %s the waker's stack is an estimate, from a subsample "
			"of %s; who woke whom, and the totals, are exact",
			100 * quality->estimated_wakers, what,
			profile->pools_waker_stacks ? "the stacks of wakers with its name"
						    : "the same waker's stacks"));
	return 0;
}

/* The kernel's count of time in the queue includes what followed the wake-ups that we missed. */
static int warn_of_hidden_queueing(struct profile_warnings *warnings, const struct profile *profile)
{
	uint64_t hidden = 0;
	bool matters = false;
	vector_for_each(thread, &profile->threads) {
		uint64_t seen =
			add_saturating(thread->time[TASK_RUNNABLE], thread->time[TASK_UNKNOWN]);
		if (!thread->selected || thread->schedstat.queued <= seen)
			continue;
		uint64_t unseen = thread->schedstat.queued - seen;
		hidden = add_saturating(hidden, unseen);
		matters |=
			unseen >= 10 * NS_PER_MS &&
			(double)unseen >= HIDDEN_QUEUE_MANY * (double)profile_thread_life(thread);
	}
	if (!matters)
		return 0;
	CLEANUP(buffer_deinit) struct buffer remedy = {0};
	buffer_add_text(&remedy, "see: ");
	profile_add_report_command(&remedy, profile, "--view sched");
	TRY(buffer_status(&remedy));
	return profile_warnings_advise(
		warnings, buffer_text(&remedy),
		"about %s that shows as sleep was spent waiting for a CPU, after wake-ups that were not seen",
		units_duration(hidden).text);
}

static int warn_of_waits(struct profile_warnings *warnings, const struct profile *profile,
			 enum profile_weight weight)
{
	const struct selection *selection = profile->selection;
	bool are_samples = recording_waits_are_samples(profile->recording);
	if (are_samples && (selection->from || selection->to || selection->min_wait))
		TRY(profile_warnings_add(
			warnings,
			"perf record --off-cpu sums short waits by stack, and --time and --min-wait take each sum as one wait at the thread's end"));
	vector_for_each(input, &profile->recording->inputs) {
		if (!input->has_switches && !(are_samples && input->has_off_cpu_samples))
			TRY(profile_warnings_add(
				warnings, "%s has no scheduling events, so its waits are missing",
				input->name));
		else if (weight == WEIGHT_WAKERS && !input->has_wakers)
			TRY(profile_warnings_add(warnings, "%s was recorded without --wakers",
						 input->name));
	}
	if (remedy_sum_tallies(profile, TALLY_GO))
		TRY(profile_warnings_add(
			warnings,
			"this measures threads, not goroutines: a goroutine's wait for a channel, a lock, a timer or the network is not shown"));
	TRY(python_warn_of_awaits(warnings, profile));
	return warn_of_hidden_queueing(warnings, profile);
}

static int warn_of_unsampled_time(struct profile_warnings *warnings, const struct profile *profile)
{
	double running = 0;
	double covered = 0;
	vector_for_each(entry, &profile->entries) {
		if (!entry->on_cpu || entry->source == PROFILE_NONE ||
		    profile->sources.items[entry->source].is.unit != UNIT_NANOSECONDS)
			continue;
		running += (double)entry->ns;
		if (entry->kind != ENTRY_UNSAMPLED)
			covered +=
				(double)(entry->kind == ENTRY_SAMPLES ? entry->period : entry->ns);
	}
	if (covered >= COVERED_LITTLE * running || running - covered < 20 * NS_PER_MS)
		return 0;
	return profile_warnings_add(
		warnings,
		"samples cover only %.0f%% of the running time, since a thread that "
		"runs briefly gets none; %s",
		100 * covered / running, remedy_for_brief_threads(profile));
}

static int warn_of_samples(struct profile_warnings *warnings, const struct profile *profile,
			   const struct profile_weights *weights,
			   const struct profile_quality *quality)
{
	uint64_t samples = quality->samples;
	bool is_sampled = false;
	CLEANUP(buffer_deinit) struct buffer others = {0};
	vector_for_each(source, &profile->sources) {
		if (source->is.name == weights->event ||
		    source_recorded_name(profile, source) == weights->event)
			is_sampled |= source->is.unit == UNIT_NANOSECONDS ||
				      (source->is.unit == UNIT_EVENTS && source->is.period != 1);
		else if (weights->weight == WEIGHT_ON_CPU && source->samples &&
			 !weights->rates_differ &&
			 !(source->is.flags & (SOURCE_BASELINE | SOURCE_NEVER_ON_CPU)))
			buffer_printf(&others, "%s%s", others.size ? " or " : "", source->is.name);
	}
	const char *names = buffer_text(&others);
	TRY(buffer_status(&others));
	if (*names)
		TRY(profile_warnings_add(warnings,
					 "this shows %s; for the samples of %s, use --event",
					 weights->event, names));
	is_sampled &= !quality->unknown_meaning;
	if (samples < SAMPLES_FEW && is_sampled)
		TRY(profile_warnings_add(warnings,
					 "only %s sample%s, so the shares are rough; record for "
					 "longer, or with a higher -F",
					 units_count(samples).text, samples == 1 ? "" : "s"));
	else if (quality->effective_samples < SAMPLES_FEW && is_sampled)
		TRY(profile_warnings_add(
			warnings,
			"the periods of the %s samples vary so much that they are worth only %u, so the shares are rough; record for longer, or with a higher -F",
			units_count(samples).text, (unsigned)quality->effective_samples));
	if (weights->rates_differ && weights->weight == WEIGHT_ON_CPU)
		TRY(profile_warnings_add(
			warnings, "the inputs were sampled at different rates, so %s",
			weights->unit == PROFILE_UNIT_SAMPLES
				? "their samples are not worth the same"
				: "the weights are not samples but their periods"));
	return 0;
}

int profile_warn(struct profile_warnings *warnings, const struct profile *profile,
		 const struct profile_weights *weights)
{
	vector_for_each(input, &profile->recording->inputs)
		TRY(warn_of_input(warnings, input));
	if (profile->repeated_duration)
		TRY(profile_warnings_add(
			warnings,
			"%s of one recording is in more than one input, and what they share counts twice",
			units_duration(profile->repeated_duration).text));
	TRY(warn_of_losses(warnings, profile));
	TRY(warn_of_flags(warnings, profile));
	TRY(add_notes(warnings, profile->recording->notes.items, profile->recording->notes.count));
	TRY(add_notes(warnings, profile->naming_notes.items, profile->naming_notes.count));
	if (!weights || !weights->total)
		return 0;
	struct profile_quality quality;
	TRY(profile_measure_quality(profile, weights, &quality));
	if (weights->weight == WEIGHT_ON_CPU)
		TRY(warn_of_unsampled_time(warnings, profile));
	if (profile_weight_is_sampled(weights->weight))
		TRY(warn_of_samples(warnings, profile, weights, &quality));
	else
		TRY(warn_of_waits(warnings, profile, weights->weight));
	if (weights->weight == WEIGHT_CRITICAL_PATH && profile->path)
		TRY(critical_path_warn(warnings, profile->path, profile->recording,
				       PATH_DOUBT_NOTABLE));
	TRY(overhead_warn(warnings, profile, weights));
	return warn_of_stacks(warnings, profile, weights, &quality);
}
