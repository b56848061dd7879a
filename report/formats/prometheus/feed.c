#include "report/formats/prometheus/feed.h"

enum {
	WARNINGS_MAX = 1000 /* that are remembered, so as not to repeat them */
};

static int number_thread(void *context UNUSED, const struct event *event, uint32_t *thread,
			 struct error *error UNUSED)
{
	*thread = event->tid & INT32_MAX;
	return 0;
}

static int take_interval(void *metrics, const struct sched_interval *interval,
			 struct error *error UNUSED)
{
	metrics_take_interval(metrics, interval);
	return 0;
}

static bool is_taken(const struct feed *feed, uint32_t index)
{
	id_map_for_each(entry, &feed->indexes)
		if (entry->value == index)
			return true;
	return false;
}

/* A later recording carries on the totals of the sources that it shares with an earlier one. */
static int take_source(struct feed *feed, struct event_source source, struct error *error)
{
	if (source.use != SOURCE_COUNTED || id_map_find(&feed->indexes, source.id))
		return 0;
	vector_for_each(known, &feed->metrics.counted.sources) {
		if (!strcmp(known->name, source.name) && known->flags == source.flags &&
		    !is_taken(feed, known->id)) {
			known->status = source.status;
			return id_map_set(&feed->indexes, source.id, known->id);
		}
	}
	if (feed->metrics.counted.sources.count == EVENT_SOURCES_MAX)
		return error_set(error, E2BIG, "there are more than %d different events",
				 EVENT_SOURCES_MAX);
	uint32_t index = (uint32_t)feed->metrics.counted.sources.count;
	const uint32_t *leader = id_map_find(&feed->indexes, source.leader);
	source.leader = leader ? *leader : index;
	TRY(metrics_add_source(&feed->metrics, source));
	return id_map_set(&feed->indexes, source.id, index);
}

static int take_reading(struct feed *feed, const struct event *event)
{
	struct event_counter reading = event->counter;
	const uint32_t *index = id_map_find(&feed->indexes, reading.source);
	if (!index)
		return 0;
	if (event->time != feed->last_reading)
		metrics_forget_recent(&feed->metrics);
	feed->last_reading = event->time;
	feed->changed = true;
	reading.source = *index;
	return counter_tally_add(&feed->metrics.tally, event->cpu, &reading);
}

static int warn_once(struct feed *feed, const char *sentence)
{
	uint32_t id;
	if (string_pool_find(&feed->warned, sentence, strlen(sentence), &id))
		return 0;
	feed->warn(sentence);
	return string_pool_count(&feed->warned) > WARNINGS_MAX
		       ? 0
		       : string_pool_add(&feed->warned, sentence, strlen(sentence), &id);
}

static int take_loss(struct feed *feed, const struct event_loss *loss)
{
	if (loss->kind == LOSS_TIMING || loss->kind == LOSS_OUTPUT)
		feed->metrics.lost_records += (double)loss->count;
	return loss->kind == LOSS_DAMAGE
		       ? warn_once(feed,
				   "a part of the recording is damaged, and the totals lack it")
		       : 0;
}

static int take_event(void *context, const struct event *event, struct error *error)
{
	struct feed *feed = context;
	if (event->type == EVENT_SEGMENT &&
	    (feed->ended || event->segment.recording != feed->recording)) {
		TRY(sched_tracker_finish(feed->tracker, feed->last_time, error));
		id_map_clear(&feed->indexes);
		feed->recording = event->segment.recording;
	}
	uint32_t thread;
	TRY(sched_tracker_push(feed->tracker, event, &thread, error));
	feed->last_time = event_is_timed(event->type) ? event->time : feed->last_time;
	feed->ended = event->type == EVENT_END;
	switch (event->type) {
	case EVENT_INFO:
		metrics_take_info(&feed->metrics, &event->info);
		return 0;
	case EVENT_SOURCE:
		return take_source(feed, event->source, error);
	case EVENT_NOTE:
		return warn_once(feed, event->note.text);
	case EVENT_COUNTER:
		return take_reading(feed, event);
	case EVENT_LOSS:
		return take_loss(feed, &event->loss);
	case EVENT_MARK:
	case EVENT_END:
		/* With counters, their readings set the pace. */
		feed->changed |= feed->ended || !feed->indexes.count;
		return sched_tracker_forget_ended(feed->tracker, event->time);
	default:
		return 0;
	}
}

int feed_init(struct feed *feed)
{
	feed->sink = (struct event_sink){.take = take_event, .context = feed};
	feed->tracker = sched_tracker_create(&(struct sched_listener){
		.thread = number_thread, .interval = take_interval, .context = &feed->metrics});
	return feed->tracker ? 0 : -ENOMEM;
}

void feed_deinit(struct feed *feed)
{
	sched_tracker_destroy(feed->tracker);
	metrics_deinit(&feed->metrics);
	id_map_deinit(&feed->indexes);
	string_pool_deinit(&feed->warned);
}
