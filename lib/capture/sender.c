#include "lib/capture/sender.h"

#include "base/hash.h"
#include "event/texts.h"

/* The texts of both events are interned, so comparing their pointers is enough. */
static bool replaces(const struct event *later, const struct event *earlier)
{
	if (later->type != earlier->type)
		return false;
	if (later->type == EVENT_INFO)
		return later->info.key == earlier->info.key;
	if (later->type == EVENT_SOURCE)
		return later->source.id == earlier->source.id;
	return later->note.text == earlier->note.text;
}

int sender_declare(struct sender *sender, const struct event *event, struct error *error)
{
	if (event->type != EVENT_INFO && event->type != EVENT_SOURCE && event->type != EVENT_NOTE)
		return error_set(error, EINVAL, "cannot declare an event of type %s",
				 event_type_name(event->type));
	struct event copy = *event;
	TRY(event_keep_texts(&sender->declared_text, &copy));
	vector_for_each(earlier, &sender->declarations) {
		if (replaces(&copy, earlier)) {
			*earlier = copy;
			return copy.type == EVENT_NOTE ? 0 : sender_send(sender, &copy, error);
		}
	}
	TRY(vector_append(&sender->declarations, copy));
	return sender_send(sender, &copy, error);
}

int sender_tally(struct sender *sender, const char *prefix, const char *kind, uint64_t *amount,
		 struct error *error)
{
	char name[64];
	if (!*amount)
		return 0;
	(void)snprintf(name, sizeof(name), "%s%s", prefix, kind);
	struct event event = {.type = EVENT_TALLY, .tally = {name, *amount}};
	*amount = 0;
	return sender_send(sender, &event, error);
}

int sender_start_segment(struct sender *sender, uint64_t time, struct error *error)
{
	if (!sender->segments) {
		uint64_t live = sender->counts.live_threads;
		sender->counts = (struct capture_counts){.threads = live, .live_threads = live};
		sender->start_time = time;
		sender->recording = sender->recording ?: hash_u64(time);
	}
	struct event event = {
		.type = EVENT_SEGMENT,
		.cpu = EVENT_NO_CPU,
		.time = time,
		.segment = {sender->recording, sender->segments++},
	};
	TRY(sender_send(sender, &event, error));
	vector_for_each(declaration, &sender->declarations)
		TRY(sender_send(sender, declaration, error));
	return 0;
}

void sender_deinit(struct sender *sender)
{
	vector_deinit(&sender->declarations);
	held_events_deinit(&sender->held);
	string_pool_deinit(&sender->declared_text);
}
