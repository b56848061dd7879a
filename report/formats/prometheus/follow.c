#include "report/formats/prometheus/follow.h"

#include "cli/output.h"
#include "report/analysis/counter_readings.h"
#include "report/formats/prometheus/metrics.h"

struct follower {
	const struct report_options *options;
	void (*warn)(const char *sentence);
	struct recording recording;
	struct metrics metrics;
	struct id_map indexes; /* from a source's id in this segment to its index in `metrics` */
	size_t notes_shown;
	bool damage_shown;
	uint64_t last_reading;
	bool changed; /* since the metrics were last published */
	bool published;
};

int follow_check_options(const struct report_options *options, struct error *error)
{
	const struct profile_options *shared = &options->shared;
	if (!shared->output || !strcmp(shared->output, "-"))
		return error_set(error, EINVAL,
				 "--follow replaces a file at each interval; add -o FILE.prom");
	if (shared->inputs.count != 1)
		return error_set(error, EINVAL, "--follow reads one recording, or - for a pipe");
	if (!selection_is_everything(&shared->filter))
		return error_set(
			error, EINVAL,
			"--follow takes no filters; narrow the recording with -p, -G or -C");
	return 0;
}

static void follower_deinit(struct follower *follower)
{
	recording_deinit(&follower->recording);
	metrics_deinit(&follower->metrics);
	id_map_deinit(&follower->indexes);
}

static bool is_taken(const struct follower *follower, uint32_t index)
{
	id_map_for_each(entry, &follower->indexes)
		if (entry->value == index)
			return true;
	return false;
}

/*
 * Each segment declares its sources anew, and a restarted recorder may even set them up
 * differently. A metric must not appear twice, so a source carries on the totals of an earlier one
 * with the same name and flags, unless another source of this segment already does.
 */
static int take_source(struct follower *follower, struct event_source source)
{
	if (source.use != SOURCE_COUNTED)
		return 0;
	vector_for_each(known, &follower->metrics.counted.sources) {
		if (known->name == source.name && known->flags == source.flags &&
		    !is_taken(follower, known->id)) {
			known->status = source.status;
			return id_map_set(&follower->indexes, source.id, known->id);
		}
	}
	uint32_t index = (uint32_t)follower->metrics.counted.sources.count;
	const uint32_t *leader = id_map_find(&follower->indexes, source.leader);
	source.leader = leader ? *leader : index;
	TRY(metrics_add_source(&follower->metrics, source));
	return id_map_set(&follower->indexes, source.id, index);
}

static int take_reading(struct follower *follower, const struct event *event)
{
	struct event_counter reading = event->counter;
	const uint32_t *index = id_map_find(&follower->indexes, reading.source);
	if (!index)
		return 0;
	if (event->time != follower->last_reading)
		metrics_forget_recent(&follower->metrics);
	follower->last_reading = event->time;
	follower->changed = true;
	reading.source = *index;
	return counter_tally_add(&follower->metrics.tally, event->cpu, &reading);
}

static void take_loss(struct follower *follower, const struct event_loss *loss)
{
	if (loss->kind == LOSS_TIMING || loss->kind == LOSS_OUTPUT)
		follower->metrics.lost_records += (double)loss->count;
	if (loss->kind == LOSS_DAMAGE && !follower->damage_shown)
		follower->warn("a part of the recording is damaged, and the totals lack it");
	follower->damage_shown |= loss->kind == LOSS_DAMAGE;
}

static int take_event(void *context, const struct replay_event *taken, struct error *error UNUSED)
{
	struct follower *follower = context;
	const struct event *event = taken->event;
	switch (event->type) {
	case EVENT_SEGMENT:
		id_map_clear(&follower->indexes);
		return 0;
	case EVENT_INFO:
		metrics_take_info(&follower->metrics, &event->info);
		return 0;
	case EVENT_SOURCE:
		return take_source(follower, event->source);
	case EVENT_NOTE:
		while (follower->notes_shown < follower->recording.notes.count)
			follower->warn(follower->recording.notes.items[follower->notes_shown++]);
		return 0;
	case EVENT_COUNTER:
		return take_reading(follower, event);
	case EVENT_LOSS:
		take_loss(follower, &event->loss);
		return 0;
	case EVENT_MARK:
	case EVENT_END:
		/* Where there are counters, the metrics are published when those are read. */
		follower->changed |= event->type == EVENT_END || !follower->indexes.count;
		return 0;
	default:
		return 0;
	}
}

static int take_interval(void *context, const struct sched_interval *part,
			 const struct sched_interval *whole UNUSED, struct error *error UNUSED)
{
	metrics_take_interval(&((struct follower *)context)->metrics, part);
	return 0;
}

static int publish_changes(void *context, struct error *error)
{
	struct follower *follower = context;
	if (!follower->changed)
		return 0;
	if (metrics_are_empty(&follower->metrics))
		return readings_explain_absence(follower->recording.inputs.items[0].name, error);
	CLEANUP(profile_output_deinit) struct profile_output output = {0};
	TRY(profile_output_open(&output, &follower->options->shared, error));
	TRY(metrics_write(&follower->metrics, follower->options->metric_prefix, output.file));
	follower->changed = false;
	follower->published = true;
	return profile_output_commit(&output, error);
}

/* Finds out at once, rather than after the first interval, that the output cannot be written. */
static int try_output(const struct report_options *options, struct error *error)
{
	CLEANUP(profile_output_deinit) struct profile_output output = {0};
	return profile_output_open(&output, &options->shared, error);
}

int follow_run(const struct report_options *options, void (*warn)(const char *sentence),
	       struct error *error)
{
	const struct profile_options *shared = &options->shared;
	CLEANUP(follower_deinit) struct follower follower = {.options = options, .warn = warn};
	const struct recording_options wanted = {
		.paths = shared->inputs.items,
		.path_count = 1,
		.naming = &shared->naming,
		.no_limits = shared->no_limits,
		.follower = &(struct recording_follower){publish_changes, &follower},
	};
	const struct replay_consumer consumer = {
		.event = take_event, .interval = take_interval, .context = &follower};
	TRY(try_output(options, error));
	TRY(recording_open(&follower.recording, &wanted, error));
	TRY(recording_replay(&follower.recording, &shared->filter, &consumer, error));
	follower.changed = !follower.published;
	TRY(publish_changes(&follower, error));
	const struct recording_input *input = &follower.recording.inputs.items[0];
	if (input->outcome.cut)
		warn("the recording stopped without its end; the metrics are as of its last interval");
	if (shared->strict && (input->outcome.cut || input->outcome.damaged_spans))
		return error_set(error, EBADMSG, "%s is cut or damaged, and --strict was given",
				 input->name);
	return 0;
}
