#include "lib/capture/held_events.h"

static int copy_text(struct held_event *held, const char **text)
{
	*text = held->copy = strdup(*text ?: "");
	return *text ? 0 : -ENOMEM;
}

static int copy_values(struct held_event *held, struct event_sample *sample)
{
	size_t size = sample->value_count * sizeof(*sample->values);
	held->copy = malloc(size);
	if (!held->copy)
		return -ENOMEM;
	sample->values = memcpy(held->copy, sample->values, size);
	return 0;
}

static int keep(struct held_event *held, const struct event *event)
{
	free(held->copy);
	*held = (struct held_event){.event = *event};
	switch (event->type) {
	case EVENT_TASK:
		return copy_text(held, &held->event.task.comm);
	case EVENT_ARGV:
		return copy_text(held, &held->event.argv.text);
	case EVENT_WAIT_FD: /* the name of its call is a constant */
		return copy_text(held, &held->event.wait_fd.name);
	case EVENT_SAMPLE:
		return event->sample.value_count ? copy_values(held, &held->event.sample) : 0;
	default:
		return 0;
	}
}

int held_events_add(struct held_events *held, const struct event *event)
{
	TRY(vector_resize(&held->queue, held->queue.count + 1));
	return keep(vector_last(&held->queue), event);
}

int held_events_replace(struct held_events *held, uint64_t number, const struct event *event)
{
	return keep(&held->queue.items[number - held->released], event);
}

int held_events_release(struct held_events *held, uint64_t end, const struct event_sink *sink,
			struct error *error)
{
	struct held_event *items = held->queue.items;
	size_t count = MIN(end - held->released, held->queue.count);
	if (!count)
		return 0;
	int result = 0;
	for (size_t i = 0; i < count; i++) {
		result = result ?: event_send(sink, &items[i].event, error);
		free(items[i].copy);
	}
	held->released += count;
	held->queue.count -= count;
	memmove(items, items + count, held->queue.count * sizeof(*items));
	return result;
}

void held_events_deinit(struct held_events *held)
{
	vector_for_each(item, &held->queue)
		free(item->copy);
	vector_deinit(&held->queue);
}
