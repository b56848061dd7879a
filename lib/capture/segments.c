/* The frame of the stream: segments, what each restates, marks and the end. */
#include "base/hash.h"
#include "event/texts.h"
#include "lib/capture/state.h"

static int drop_event(void *context UNUSED, const struct event *event UNUSED,
		      struct error *error UNUSED)
{
	return 0;
}

void segments_init(struct capture *capture)
{
	capture->sink.take = drop_event;
	capture->start_time = NEVER;
}

/* Both have kept texts, which are equal only if their pointers are. */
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

int capture_declare(struct capture *capture, const struct event *event, struct error *error)
{
	if (event->type != EVENT_INFO && event->type != EVENT_SOURCE && event->type != EVENT_NOTE)
		return error_set(error, EINVAL, "cannot declare an event of type %s",
				 event_type_name(event->type));
	struct event copy = *event;
	TRY(event_keep_texts(&capture->declared_text, &copy));
	vector_for_each(earlier, &capture->declarations) {
		if (replaces(&copy, earlier)) {
			*earlier = copy;
			return copy.type == EVENT_NOTE ? 0 : capture_send(capture, &copy, error);
		}
	}
	TRY(vector_append(&capture->declarations, copy));
	return capture_send(capture, &copy, error);
}

int capture_info(struct capture *capture, const char *key, const char *value, struct error *error)
{
	return capture_declare(capture, &(struct event){.type = EVENT_INFO, .info = {key, value}},
			       error);
}

int capture_note(struct capture *capture, const char *text, struct error *error)
{
	return capture_declare(capture, &(struct event){.type = EVENT_NOTE, .note = {text}}, error);
}

static int begin_recording(struct capture *capture, uint64_t time)
{
	uint64_t live = capture->counts.live_threads;
	capture->counts = (struct capture_counts){.threads = live, .live_threads = live};
	capture->sink = *capture->settings.sink;
	capture->start_time = time;
	if (!capture->settings.recording)
		capture->settings.recording = hash_u64(time);
	return times_restart(capture);
}

int capture_start_segment(struct capture *capture, uint64_t time, struct error *error)
{
	const struct capture_host *host = &capture->settings.host;
	/* The warm-up's tallies are dropped. Later ones wait for the next mark. */
	if (!capture->segments)
		TRY(stacks_send_tallies(capture, error));
	TRY(host->segment(host->context, error));
	if (!capture->segments)
		TRY(begin_recording(capture, time));
	struct event event = {
		.type = EVENT_SEGMENT,
		.cpu = EVENT_NO_CPU,
		.time = time,
		.segment = {capture->settings.recording, capture->segments++},
	};
	stacks_clear(capture);
	wakers_forget_outsiders(capture);
	TRY(capture_send(capture, &event, error));
	vector_for_each(declaration, &capture->declarations)
		TRY(capture_send(capture, declaration, error));
	TRY(threads_restate(capture, time, error));
	return capture->segments == 1 ? losses_send_early(capture, error) : 0;
}

void capture_start_at(struct capture *capture, uint64_t time)
{
	if (!capture->segments)
		capture->start_time = time;
}

bool capture_started(const struct capture *capture)
{
	return capture->segments > 0;
}

int segments_reach(struct capture *capture, uint64_t time, struct error *error)
{
	if (capture->segments || time < capture->start_time || capture->start_time == NEVER)
		return 0;
	return capture_start_segment(capture, capture->start_time, error);
}

static int send_milestone(struct capture *capture, enum event_type type, uint64_t time,
			  struct error *error)
{
	TRY(stacks_send_tallies(capture, error));
	return capture_send(
		capture, &(struct event){.type = type, .cpu = EVENT_NO_CPU, .time = time}, error);
}

int capture_mark(struct capture *capture, uint64_t time, struct error *error)
{
	return send_milestone(capture, EVENT_MARK, time, error);
}

int capture_finish(struct capture *capture, uint64_t time, struct error *error)
{
	if (!capture->segments)
		TRY(capture_start_segment(capture, time, error));
	TRY(losses_finish(capture, time, error));
	return send_milestone(capture, EVENT_END, time, error);
}
