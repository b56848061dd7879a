#include "lib/recording/reader.h"

#include "event/info.h"
#include "event/texts.h"
#include "lib/recording/catalog.h"
#include "lib/recording/input.h"

struct reader {
	struct recording *recording;
	const struct step_sink *sink;
	struct catalog catalog;
	struct recording_input *input; /* the one that is being read */
	size_t span_count;	       /* how many have begun */
	struct id_map first_spans;     /* of each recorder, by the id in its segments */
	struct event_segment segment;  /* the latest */
	bool in_span;
	uint32_t on_cpu_source;
	bool has_switches;
};

static void reader_deinit(struct reader *reader)
{
	catalog_deinit(&reader->catalog);
	id_map_deinit(&reader->first_spans);
}

static int send_step(const struct reader *reader, struct step *step, struct error *error)
{
	step->on_cpu_source = reader->on_cpu_source;
	step->has_switches = reader->has_switches;
	return reader->sink->take(reader->sink->context, step, error);
}

static struct recording_span *latest_span(const struct reader *reader)
{
	return &reader->recording->spans.items[reader->span_count - 1];
}

static int end_span(struct reader *reader, struct error *error)
{
	if (!reader->in_span)
		return 0;
	struct step step = {.kind = STEP_SPAN_ENDS, .event.time = latest_span(reader)->end};
	TRY(send_step(reader, &step, error));
	reader->in_span = reader->has_switches = false;
	reader->on_cpu_source = RECORDING_NONE;
	return 0;
}

static int add_span(struct reader *reader, uint64_t id, uint64_t time)
{
	struct recording *recording = reader->recording;
	const uint32_t *first = id_map_find(&reader->first_spans, id);
	struct recording_span span = {.recorder = (uint32_t)reader->first_spans.count + 1,
				      .origin = time};
	if (first)
		span = recording->spans.items[*first];
	else
		TRY(id_map_set(&reader->first_spans, id, (uint32_t)recording->spans.count));
	span.start = span.end = time;
	TRY(vector_append(&recording->spans, span));
	/* An input whose samples have no times starts at 0, which is no moment to count from. */
	if (span.origin && (!recording->origin || span.origin < recording->origin))
		recording->origin = span.origin;
	reader->catalog.recorder = span.recorder;
	return 0;
}

static int begin_span(struct reader *reader, uint64_t id, uint64_t time, struct error *error)
{
	if (!reader->catalog.again)
		TRY(add_span(reader, id, time));
	reader->span_count++;
	reader->in_span = true;
	return send_step(reader, &(struct step){.kind = STEP_SPAN_BEGINS}, error);
}

static int take_segment(struct reader *reader, const struct event *event, struct error *error)
{
	bool follows = reader->in_span && event->segment.recording == reader->segment.recording &&
		       event->segment.sequence == reader->segment.sequence + 1;
	/* A follower cannot wait to see what comes next, so a clean finish ends its span. */
	follows &= !(reader->recording->options.follower && reader->input->ended);
	reader->segment = event->segment;
	catalog_restart(&reader->catalog);
	if (follows)
		return 0;
	TRY(end_span(reader, error));
	return begin_span(reader, event->segment.recording, event->time, error);
}

/* --on-cpu takes the first clock or count of cycles, and failing that the first of any kind. */
static bool is_better_on_cpu(const struct recording *recording, uint32_t index, uint32_t chosen)
{
	const struct recording_source *sources = recording->sources.items;
	const struct event_source *source = &sources[index].is;
	if (source->use != SOURCE_SAMPLED || source->status != SOURCE_WORKING ||
	    (source->flags & (SOURCE_BASELINE | SOURCE_NEVER_ON_CPU)))
		return false;
	return chosen == RECORDING_NONE ||
	       (!(source->flags & SOURCE_FROM_TEXT) && source_tracks_running(source) &&
		!source_tracks_running(&sources[chosen].is));
}

static void consider_source(struct reader *reader, uint32_t index)
{
	struct recording *recording = reader->recording;
	struct recording_input *input = reader->input;
	if (recording->sources.items[index].is_off_cpu)
		recording->has_off_cpu_samples = input->has_off_cpu_samples = true;
	if (is_better_on_cpu(recording, index, reader->on_cpu_source))
		input->on_cpu_source = reader->on_cpu_source = index;
}

/* That choice was made before any sample came. If it has none, it is made again. */
static void replace_empty_source(struct recording *recording)
{
	uint32_t chosen = RECORDING_NONE;
	vector_for_each(source, &recording->sources) {
		if (!source->samples)
			continue;
		if (recording_is_on_cpu(recording, source->is.id))
			return;
		if (is_better_on_cpu(recording, source->is.id, chosen))
			chosen = source->is.id;
	}
	if (chosen == RECORDING_NONE)
		return;
	recording->on_cpu_was_replaced = true;
	vector_for_each(input, &recording->inputs)
		input->on_cpu_source = chosen;
}

static bool turns_on(const struct event *event, const char *key)
{
	return event->type == EVENT_INFO && !strcmp(event->info.key, key) &&
	       strcmp(event->info.value, "off") != 0;
}

/* Our own recordings say what they hold. An imported one shows it only by its events. */
static void note_contents(struct reader *reader, const struct event *event)
{
	struct recording *recording = reader->recording;
	struct recording_input *input = reader->input;
	input->ended = event->type == EVENT_END;
	if (event->type == EVENT_SWITCH_IN || event->type == EVENT_SWITCH_OUT ||
	    turns_on(event, INFO_SCHED))
		recording->has_switches = input->has_switches = reader->has_switches = true;
	if (event->type == EVENT_WAKE || turns_on(event, INFO_WAKERS))
		recording->has_wakers = input->has_wakers = true;
}

static int take_timed(struct reader *reader, struct step *step, struct error *error)
{
	struct recording *recording = reader->recording;
	const struct event *event = &step->event;
	if (event->type == EVENT_SEGMENT)
		TRY(take_segment(reader, event, error));
	else if (unlikely(!reader->in_span) && event->type != EVENT_LOSS)
		TRY(begin_span(reader, 0, event->time, error));
	if (reader->in_span)
		latest_span(reader)->end = MAX(latest_span(reader)->end, event->time);
	catalog_translate_stack(&reader->catalog, &step->event);
	if (event->type != EVENT_SAMPLE && event->type != EVENT_COUNTER)
		return 0;
	bool is_sample = event->type == EVENT_SAMPLE;
	step->source = catalog_source(&reader->catalog,
				      is_sample ? event->sample.source : event->counter.source);
	if (step->source == RECORDING_NONE)
		return error_set(error, EINVAL, "it has data for an event that it does not define");
	uint64_t *samples = &recording->sources.items[step->source].samples;
	if (is_sample && !reader->catalog.again)
		*samples = add_saturating(*samples, event->sample.count);
	return 0;
}

/* An initialiser would first zero the whole step, which takes longer than the rest of this. */
static void start_step(struct step *step, const struct event *event)
{
	step->event = *event;
	step->kind = STEP_EVENT;
	step->source = 0;
}

/* The bulk of a long recording. All that the span's first switch showed is known already. */
static int take_further_switch(struct reader *reader, const struct event *event,
			       struct error *error)
{
	struct step step;
	start_step(&step, event);
	latest_span(reader)->end = MAX(latest_span(reader)->end, event->time);
	if (event->type == EVENT_SWITCH_OUT)
		step.event.wait.stack = catalog_stack(&reader->catalog, event->wait.stack);
	return send_step(reader, &step, error);
}

__attribute__((noinline)) static int take_any_event(struct reader *reader,
						    const struct event *event, struct error *error)
{
	struct recording *recording = reader->recording;
	/* The definitions of code are the bulk of an input, and a replay has no use for them. */
	if (event->type == EVENT_MODULE || event->type == EVENT_FRAME ||
	    event->type == EVENT_STACK || event->type == EVENT_SYMBOL ||
	    event->type == EVENT_LINES || event->type == EVENT_LINE_TEXT)
		return recording->options.follower ? 0
						   : catalog_define(&reader->catalog, event, error);
	struct step step;
	start_step(&step, event);
	bool is_timed = event_is_timed(event->type);
	/* The spool keeps the pointer to a thread's name, while a replay makes its own copy. */
	if (!is_timed || (event->type == EVENT_TASK && recording->options.replayable))
		TRY(event_keep_texts(&recording->strings, &step.event));
	if (is_timed)
		TRY(take_timed(reader, &step, error));
	else
		TRY(catalog_define(&reader->catalog, &step.event, error));
	if (event->type == EVENT_SOURCE) {
		step.source = catalog_source(&reader->catalog, event->source.id);
		consider_source(reader, step.source);
	}
	note_contents(reader, &step.event);
	return send_step(reader, &step, error);
}

static int take_event(void *context, const struct event *event, struct error *error)
{
	struct reader *reader = context;
	bool is_switch = event->type == EVENT_SWITCH_OUT || event->type == EVENT_SWITCH_IN;
	if (is_switch && reader->has_switches && reader->in_span && reader->input->has_switches &&
	    !reader->input->ended)
		return take_further_switch(reader, event, error);
	return take_any_event(reader, event, error);
}

static int take_chain(void *context, const struct event_chain *chain, struct error *error)
{
	struct reader *reader = context;
	return reader->recording->options.follower
		       ? 0
		       : catalog_define_chain(&reader->catalog, chain, error);
}

static int end_input(struct reader *reader, struct error *error)
{
	reader->recording->progress.before += reader->input->stored;
	/* Nothing says what happened between a cut and the next file. */
	return reader->input->outcome.cut ? end_span(reader, error) : 0;
}

static int read_input(struct reader *reader, const char *path, struct reread *file,
		      struct error *error)
{
	struct recording *recording = reader->recording;
	struct recording_input unread = {.path = path,
					 .name = strcmp(path, "-") ? path : "standard input",
					 .on_cpu_source = RECORDING_NONE};
	TRY(vector_append(&recording->inputs, unread));
	struct recording_input *input = reader->input = vector_last(&recording->inputs);
	const struct format_outcome *outcome = &input->outcome;
	const struct event_sink sink = {take_event, reader, take_chain};
	if (recording->options.follower)
		TRY(input_follow(input, &recording->options, &sink, error));
	else
		TRY(input_read(input, recording, file, &sink, error));
	if (recording->options.strict && (outcome->cut || outcome->damaged_spans))
		return error_set(error, EBADMSG,
				 "%s is %s; leave out --strict to get what survives", input->name,
				 outcome->damaged_spans ? "damaged" : "cut short");
	if (recording->options.strict && input->unread)
		return error_set(
			error, EBADMSG,
			"parts of %s cannot be read; leave out --strict to see which, and get the rest",
			input->name);
	return end_input(reader, error);
}

int reader_run(struct recording *recording, struct reread *files, const struct step_sink *sink,
	       struct error *error)
{
	CLEANUP(reader_deinit)
	struct reader reader = {.recording = recording,
				.sink = sink,
				.catalog.recording = recording,
				.on_cpu_source = RECORDING_NONE};
	for (size_t i = 0; i < recording->options.path_count; i++)
		TRY(read_input(&reader, recording->options.paths[i], files ? &files[i] : NULL,
			       error));
	replace_empty_source(recording);
	return end_span(&reader, error);
}

int reader_run_again(struct recording *recording, const struct reread *files,
		     const struct step_sink *sink, struct error *error)
{
	CLEANUP(reader_deinit)
	struct reader reader = {.recording = recording,
				.sink = sink,
				.catalog = {.recording = recording, .again = true},
				.on_cpu_source = RECORDING_NONE};
	for (size_t i = 0; i < recording->inputs.count; i++) {
		struct recording_input copy = recording->inputs.items[i];
		reader.input = &copy;
		TRY(reread_run(&files[i], &recording->progress,
			       &(struct event_sink){take_event, &reader, take_chain}, error));
		TRY(end_input(&reader, error));
	}
	return end_span(&reader, error);
}
