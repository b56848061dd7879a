#include "record/output/contents.h"

#include "base/file.h"
#include "base/units.h"

/* The recorder writes its first chunk at once, and the second a second later. */
#define START_TIME (100 * NS_PER_MS)

static bool is_measurement(const struct event *event)
{
	switch (event->type) {
	case EVENT_SAMPLE:
	case EVENT_SWITCH_OUT:
	case EVENT_SWITCH_IN:
	case EVENT_WAIT_STACK:
	case EVENT_COUNTER:
		return true;
	case EVENT_TASK: /* A thread that sleeps throughout may have no other event. */
		return event->task.reason == TASK_PRESENT && event->task.now.state != TASK_UNKNOWN;
	default:
		return false;
	}
}

/* Fails as soon as the file is known to be worth keeping, which stops the reader. */
static int take_event(void *context, const struct event *event, struct error *error UNUSED)
{
	struct contents *contents = context;
	if (!event_is_timed(event->type))
		return 0;
	if (!contents->started)
		contents->start = event->time;
	contents->started = true;
	contents->measured |= is_measurement(event);
	uint64_t needed = event->type == EVENT_END ? 0 : START_TIME;
	return contents->measured && event->time > contents->start + needed ? -ECANCELED : 0;
}

void contents_add(struct contents *contents, const void *bytes, size_t size)
{
	if (contents->worth_keeping)
		return;
	contents->sink = (struct event_sink){.take = take_event, .context = contents};
	if (!contents->reader)
		contents->reader = format_reader_create(&contents->sink);
	struct error ignored;
	if (contents->reader && !format_reader_feed(contents->reader, bytes, size, &ignored))
		return;
	contents->worth_keeping = true;
	contents_deinit(contents);
}

void contents_deinit(struct contents *contents)
{
	format_reader_destroy(TAKE(contents->reader));
}

static bool is_sound_recording(struct format_reader *reader)
{
	struct format_outcome outcome = {0};
	struct error ignored;
	int result = format_reader_finish(reader, &outcome, &ignored);
	/* EBADMSG with no damage means that it was cut before its first chunk was whole. */
	return (!result || result == -EBADMSG) && !outcome.damaged_spans;
}

bool contents_worth_keeping(const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	if (fd < 0)
		return true;
	CLEANUP(contents_deinit) struct contents contents = {0};
	uint8_t piece[16384];
	ssize_t size;
	while (!contents.worth_keeping && (size = file_read_fully(fd, piece, sizeof(piece)))) {
		if (size < 0)
			return true;
		contents_add(&contents, piece, (size_t)size);
	}
	return contents.worth_keeping || (contents.reader && !is_sound_recording(contents.reader));
}
