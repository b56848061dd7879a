/*
 * Usage: tape TAPE -o /dev/null --no-sched -- COMMAND...
 *
 * Starts a recording as flamerec-record does, but copies the rings to a tape, for replay.c.
 */
#include "tests/bench/tape.h"

#include <poll.h>

#include "perf/ring.h"
#include "record/session.h"

enum {
	PAUSE_MS = 10
};

static void copy_record(FILE *tape, const uint8_t *bytes, size_t size,
			const struct perf_record *record)
{
	struct tape_entry entry = {.kept = size};
	if (record->type == PERF_RECORD_SAMPLE && record->sample.stack) {
		size_t used = (size_t)(record->sample.stack - bytes) + record->sample.stack_size;
		entry.kept = (used + 7) / 8 * 8;
	}
	memcpy(&entry.last_word, bytes + size - sizeof(uint64_t), sizeof(uint64_t));
	if (!fwrite(&entry, sizeof(entry), 1, tape) || !fwrite(bytes, entry.kept, 1, tape))
		err(1, "cannot write the tape");
}

static void copy_ring(FILE *tape, const struct ring *mapped, const struct perf_event_attr *attr)
{
	static uint64_t spare[PERF_RECORD_SIZE_MAX / sizeof(uint64_t)];
	struct perf_ring ring;
	CLEANUP(perf_decoder_deinit) struct perf_decoder decoder = {0};
	uint32_t event;
	if (perf_ring_init(&ring, mapped->memory, mapped->mapped) ||
	    perf_decoder_add_event(&decoder, attr, &event))
		errx(1, "cannot read a ring");
	perf_ring_refresh(&ring);
	for (struct perf_event_header header; perf_ring_peek(&ring, &header) && header.size;) {
		const void *bytes = perf_ring_record(&ring, header.size, spare);
		struct perf_record record;
		if ((header.type == PERF_RECORD_SAMPLE || header.type == PERF_RECORD_MMAP2) &&
		    perf_decode(&decoder, event, bytes, header.size, &record))
			copy_record(tape, bytes, header.size, &record);
		ring.tail += header.size;
	}
	perf_ring_release(&ring);
}

static const struct planned_event *event_of(const struct plan *plan, enum ring_kind ring)
{
	vector_for_each(event, &plan->events)
		if (event->ring == ring)
			return event;
	errx(1, "nothing writes to one of the rings");
}

static void copy_rings(FILE *tape, const struct session *session)
{
	const struct planned_event *tracking = event_of(&session->plan, RING_LIGHT);
	const struct planned_event *samples = event_of(&session->plan, RING_HEAVY);
	if (!fwrite(&(struct tape_header){tracking->attr, samples->attr},
		    sizeof(struct tape_header), 1, tape))
		err(1, "cannot write the tape");
	for (bool ended = false; !ended; poll(NULL, 0, PAUSE_MS)) {
		ended = command_reap(session->command);
		vector_for_each(pair, &session->rings.pairs) {
			copy_ring(tape, &pair->rings[RING_LIGHT], &tracking->attr);
			copy_ring(tape, &pair->rings[RING_HEAVY], &samples->attr);
		}
	}
}

static int record(FILE *tape, int argc, char **argv, struct error *error)
{
	CLEANUP(options_deinit) struct options options;
	TRY(options_parse(&options, argc, argv, error));
	CLEANUP(command_deinit) struct command command = {.gate = -1};
	TRY(command_fork(&command, &options, error));
	CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
	CLEANUP(session_deinit)
	struct session session = {
		.options = &options, .command = &command, .signals = &signals, .epoll = -1};
	TRY(session_start(&session, error));
	copy_rings(tape, &session);
	return command.status ? error_set(error, ECHILD, "the command failed") : 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: tape TAPE -o /dev/null --no-sched -- COMMAND...");
	FILE *tape = fopen(argv[1], "we");
	if (!tape)
		err(1, "%s", argv[1]);
	struct error error = {0};
	int result = record(tape, argc - 1, argv + 1, &error);
	if (fclose(tape))
		err(1, "cannot write the tape");
	return tape_exit_status(result, &error);
}
