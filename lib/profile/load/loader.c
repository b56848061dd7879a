#include "lib/profile/load/loader.h"

#include "event/info.h"
#include "lib/profile/load/limits.h"
#include "lib/profile/sources.h"
#include "lib/profile/labels.h"
#include "profile/input.h"

static int end_run(struct loader *loader, struct error *error)
{
	struct profile *profile = loader->profile;
	const struct run *run = &loader->collector.run;
	if (!loader->in_run)
		return 0;
	loader->in_run = false;
	uint64_t start = MAX(loader->run_start, run->from);
	uint64_t end = MIN(loader->run_end, run->to);
	profile->unfiltered_duration =
		add_saturating(profile->unfiltered_duration, loader->run_end - loader->run_start);
	if (start <= end) {
		profile->start = profile->end ? MIN(profile->start, start) : start;
		profile->end = MAX(profile->end, end);
		profile->duration = add_saturating(profile->duration, end - start);
		TRY(vector_append(&loader->spans, (struct run_span){run->recording, start, end}));
	}
	return collector_end_run(&loader->collector, loader->run_end, error);
}

static int begin_run(struct loader *loader, uint64_t recording, uint64_t time)
{
	const struct selection *filter = &loader->profile->options->filter;
	struct run *run = &loader->collector.run;
	const uint32_t *known = id_map_find(&loader->recordings, recording);
	if (known) {
		run->recording = *known;
	} else {
		TRY(vector_append(&loader->origins, time));
		run->recording = (uint32_t)loader->origins.count;
		TRY(id_map_set(&loader->recordings, recording, run->recording));
	}
	uint64_t origin = loader->origins.items[run->recording - 1];
	run->number++;
	run->from = filter->from ? add_saturating(origin, filter->from) : 0;
	run->to = filter->to ? add_saturating(origin, filter->to) : UINT64_MAX;
	/* Samples with no times all have time 0. */
	if (origin && (!loader->profile->origin || origin < loader->profile->origin))
		loader->profile->origin = origin;
	loader->catalog.recording = run->recording;
	loader->run_start = loader->run_end = time;
	loader->in_run = true;
	return 0;
}

static int take_segment(struct loader *loader, const struct event *event, struct error *error)
{
	bool follows = loader->in_run && event->segment.recording == loader->segment.recording &&
		       event->segment.sequence == loader->segment.sequence + 1;
	loader->segment = event->segment;
	TRY(catalog_restart(&loader->catalog, error));
	if (follows)
		return 0;
	TRY(end_run(loader, error));
	return begin_run(loader, event->segment.recording, event->time);
}

/* --on-cpu takes the first clock or count of cycles, and failing that the first of any kind. */
static void consider_source(struct loader *loader, uint32_t index)
{
	const struct profile_source *sources = loader->profile->sources.items;
	const struct event_source *source = &sources[index].is;
	uint32_t *chosen = &loader->collector.run.on_cpu_source;
	if (source->use != SOURCE_SAMPLED || source->status != SOURCE_WORKING ||
	    (source->flags & (SOURCE_BASELINE | SOURCE_NEVER_ON_CPU)))
		return;
	if (*chosen == PROFILE_NONE ||
	    (!(source->flags & SOURCE_FROM_TEXT) && source_tracks_running(source) &&
	     !source_tracks_running(&sources[*chosen].is)))
		*chosen = index;
	vector_last(&loader->profile->inputs)->on_cpu_source = *chosen;
}

static void note_switches(struct loader *loader)
{
	loader->collector.run.has_switches = true;
	loader->profile->has_switches = vector_last(&loader->profile->inputs)->has_switches = true;
}

static void note_wakers(struct loader *loader)
{
	loader->profile->has_wakers = vector_last(&loader->profile->inputs)->has_wakers = true;
}

/* A list that cannot be read is as good as none. */
static int set_cpus(struct cpu_list *list, const char *text)
{
	struct error ignored;
	list->cpus.count = 0;
	int result = cpu_list_parse(list, text, &ignored);
	if (result < 0)
		list->cpus.count = 0;
	return result == -ENOMEM ? result : 0;
}

static int take_info(struct loader *loader, const struct event_info *info)
{
	if (!info->key || !info->value)
		return 0;
	bool on = strcmp(info->value, "off") != 0;
	if (strcmp(info->key, INFO_SCHED) == 0 && on)
		note_switches(loader);
	if (strcmp(info->key, INFO_WAKERS) == 0 && on)
		note_wakers(loader);
	if (strcmp(info->key, INFO_CPU_FILTER) == 0)
		return set_cpus(&loader->collector.run.cpus, info->value);
	if (strcmp(info->key, INFO_CPUS) == 0)
		return set_cpus(&loader->collector.run.online, info->value);
	return 0;
}

static int take_definition(struct loader *loader, const struct event *event, struct error *error)
{
	uint32_t thread;
	TRY(catalog_define(&loader->catalog, event, error));
	switch (event->type) {
	case EVENT_SOURCE:
		consider_source(loader, catalog_source(&loader->catalog, event->source.id));
		return 0;
	case EVENT_SYMBOL:
		return jit_epochs_note_symbol(&loader->collector.jit, &event->symbol);
	case EVENT_INFO:
		TRY(take_info(loader, &event->info));
		return collector_take(&loader->collector, event, &thread, error);
	default:
		return 0;
	}
}

static int take_timed(struct loader *loader, struct event event, uint32_t *thread,
		      struct error *error)
{
	if (event.type == EVENT_SEGMENT)
		TRY(take_segment(loader, &event, error));
	else if (unlikely(!loader->in_run) && event.type != EVENT_LOSS)
		TRY(begin_run(loader, 0, event.time));
	loader->run_end = MAX(loader->run_end, event.time);
	if (event.type == EVENT_SWITCH_IN || event.type == EVENT_SWITCH_OUT)
		note_switches(loader);
	if (event.type == EVENT_WAKE)
		note_wakers(loader);
	TRY(catalog_translate_source(&loader->catalog, &event, error));
	return collector_take(&loader->collector, &event, thread, error);
}

__attribute__((noinline)) static int take_any_event(struct loader *loader, const struct event *read,
						    struct error *error)
{
	const struct event_sink *observer = loader->profile->options->observer;
	if (observer)
		TRY(event_send(observer, read, error));
	struct event event = *read;
	uint32_t thread = SCHED_NO_THREAD;
	catalog_translate_stack(&loader->catalog, &event);
	if (event_is_timed(event.type))
		TRY(take_timed(loader, event, &thread, error));
	else
		TRY(take_definition(loader, &event, error));
	return loader->tap.take ? loader->tap.take(loader->tap.context, &event, thread, error) : 0;
}

static int take_event(void *context, const struct event *event, struct error *error)
{
	struct loader *loader = context;
	if (event->type == EVENT_STACK && !loader->tap.take && !loader->profile->options->observer)
		return catalog_define_stack(&loader->catalog, &event->stack, error);
	return take_any_event(loader, event, error);
}

static int take_chain(void *context, const struct event_chain *run, struct error *error)
{
	struct loader *loader = context;
	bool is_watched = loader->tap.take || loader->profile->options->observer;
	int taken = is_watched ? 0 : catalog_append_chain(&loader->catalog, run);
	if (taken)
		return MIN(taken, 0);
	return event_send_chain(&(struct event_sink){.take = take_event, .context = loader}, run,
				error);
}

static int read_input(struct loader *loader, const char *path, struct error *error)
{
	struct profile *profile = loader->profile;
	TRY(vector_append(&profile->inputs, (struct profile_input){
						    .name = profile_input_name(path),
						    .on_cpu_source = PROFILE_NONE,
					    }));
	struct profile_input *input = vector_last(&profile->inputs);
	const struct format_outcome *outcome = &input->outcome;
	TRY(profile_input_read(path, &profile->options->naming,
			       &(struct event_sink){take_event, loader, take_chain}, input, error));
	if (profile->options->strict && (outcome->cut || outcome->damaged_spans))
		return error_set(error, EBADMSG,
				 "%s is %s; leave out --strict to get what survives", input->name,
				 outcome->damaged_spans ? "damaged" : "cut short");
	if (profile->options->strict && input->unread)
		return error_set(
			error, EBADMSG,
			"parts of %s cannot be read; leave out --strict to see which, and get the rest",
			input->name);
	/* Nothing says what happened between the cut and the next file. */
	return outcome->cut ? end_run(loader, error) : 0;
}

static int compare_spans(const void *first, const void *second)
{
	const struct run_span *a = first;
	const struct run_span *b = second;
	return a->recording != b->recording ? COMPARE(a->recording, b->recording)
					    : COMPARE(a->start, b->start);
}

/* A file and its copy have time in common, and so may two dumps of a flight recorder. */
static uint64_t measure_repeats(struct loader *loader)
{
	uint64_t repeated = 0;
	struct run_span covered = {0};
	vector_sort(&loader->spans, compare_spans);
	vector_for_each(span, &loader->spans) {
		if (span->recording != covered.recording)
			covered = (struct run_span){.recording = span->recording};
		if (span->start < covered.end)
			repeated =
				add_saturating(repeated, MIN(span->end, covered.end) - span->start);
		covered.end = MAX(covered.end, span->end);
	}
	return repeated;
}

static int load(struct loader *loader, struct error *error)
{
	struct profile *profile = loader->profile;
	TRY(catalog_init(&loader->catalog, profile));
	TRY(collector_init(&loader->collector, profile, loader->catalog.symbolizer));
	vector_for_each(path, &profile->options->inputs)
		TRY(read_input(loader, *path, error));
	TRY(end_run(loader, error));
	if (profile->inputs.count > 1)
		profile->repeated_duration = measure_repeats(loader);
	TRY(collector_finish(&loader->collector, error));
	TRY(labels_name_frames(profile, loader->catalog.symbolizer, &loader->collector.jit));
	return limits_check_stacks(profile, error);
}

int loader_load(struct loader *loader, struct profile *profile,
		const struct profile_options *options, struct error *error)
{
	profile->options = options;
	profile->selection = &options->filter;
	profile->naming = &options->naming;
	loader->profile = profile;
	int result = load(loader, error);
	return result == -ENOMEM ? error_no_memory(error) : result;
}

void loader_deinit(struct loader *loader)
{
	collector_deinit(&loader->collector);
	catalog_deinit(&loader->catalog);
	id_map_deinit(&loader->recordings);
	vector_deinit(&loader->origins);
	vector_deinit(&loader->spans);
}

static int compare_samples(const void *first, const void *second)
{
	const struct profile_sample *a = first;
	const struct profile_sample *b = second;
	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return COMPARE(id_map_key(a->thread, a->source), id_map_key(b->thread, b->source));
}

static int compare_intervals(const void *first, const void *second)
{
	const struct sched_interval *a = first;
	const struct sched_interval *b = second;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->thread, b->thread);
}

int profile_load(struct profile *profile, const struct profile_options *options,
		 struct error *error)
{
	CLEANUP(loader_deinit) struct loader loader = {0};
	TRY(loader_load(&loader, profile, options, error));
	vector_sort(&profile->samples, compare_samples);
	vector_sort(&profile->intervals, compare_intervals);
	return 0;
}
