/* The stream and the output thread, with a disk that the test can stall or break. */
#include <poll.h>
#include <sched.h>
#include <semaphore.h>

#include "format/packer.h"
#include "format/reader.h"
#include "record/output/stream.h"
#include "tests/support/unit.h"

struct rig {
	struct stream stream;
	struct output *output;
	struct error error;
	sem_t writes;	/* that the disk will accept */
	sem_t attempts; /* writes that the output thread has begun */
	bool broken;
	struct buffer file;

	uint64_t switches;
	uint64_t segments;
	struct event_loss loss;
};

static int take_chunk(void *context, const struct output_chunk *chunk, struct error *error)
{
	struct rig *rig = context;
	sem_post(&rig->attempts);
	if (sem_wait(&rig->writes))
		return error_from_errno(error, "the write was abandoned");
	buffer_add(&rig->file, chunk->bytes, chunk->size);
	return rig->broken ? error_set(error, ENOSPC, "the disk is full") : 0;
}

static int finish_file(void *context UNUSED, struct error *error UNUSED)
{
	return 0;
}

static void rig_init(struct rig *rig, size_t queue, size_t segment)
{
	*rig = (struct rig){0};
	sem_init(&rig->writes, 0, 0);
	sem_init(&rig->attempts, 0, 0);
	format_add_header(&rig->file);
	struct output_stage stage = {take_chunk, finish_file, rig};
	assert_ok(output_create(&rig->output, stage, &rig->error), &rig->error);
	assert_ok(stream_init(&rig->stream, rig->output, (struct stream_limits){queue, segment},
			      &rig->error),
		  &rig->error);
}

static void rig_deinit(struct rig *rig)
{
	output_destroy(rig->output);
	stream_deinit(&rig->stream);
	buffer_deinit(&rig->file);
}

static void send_event(struct rig *rig, enum event_type type, uint64_t time)
{
	struct event event = {.type = type, .time = time, .tid = 1};
	assert_ok(event_send(&rig->stream.sink, &event, &rig->error), &rig->error);
}

/* One second of a recording, as the loop handles it. Says whether a new segment is needed. */
static bool send_chunk(struct rig *rig, uint64_t time)
{
	send_event(rig, EVENT_SWITCH_IN, time);
	send_event(rig, EVENT_MARK, time);
	bool needs_segment;
	assert_ok(stream_end_chunk(&rig->stream, &needs_segment, &rig->error), &rig->error);
	return needs_segment;
}

static void unstall(struct rig *rig)
{
	for (int i = 0; i < 10000; i++)
		sem_post(&rig->writes);
}

static int await_end(struct rig *rig)
{
	poll(&(struct pollfd){.fd = output_fd(rig->output), .events = POLLIN}, 1, -1);
	struct output_status status;
	return output_check(rig->output, &status, &rig->error);
}

static int note_event(void *context, const struct event *event, struct error *error UNUSED)
{
	struct rig *rig = context;
	rig->switches += event->type == EVENT_SWITCH_IN;
	rig->segments += event->type == EVENT_SEGMENT;
	if (event->type == EVENT_LOSS)
		rig->loss = event->loss;
	return 0;
}

static void read_back(struct rig *rig)
{
	assert_ok(stream_cut(&rig->stream, &rig->error), &rig->error);
	output_close(rig->output);
	assert_ok(await_end(rig), &rig->error);
	struct event_sink sink = {.take = note_event, .context = rig};
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(&sink);
	struct format_outcome outcome;
	assert_ok(format_reader_feed(reader, rig->file.bytes, rig->file.size, &rig->error),
		  &rig->error);
	assert_ok(format_reader_finish(reader, &outcome, &rig->error), &rig->error);
	assert_false(outcome.cut);
	assert_int_equal(outcome.damaged_bytes, 0);
}

TEST(a_stall_is_bounded_and_every_dropped_event_is_reported)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig, 4096, SIZE_MAX);
	uint64_t time = 1;
	send_event(&rig, EVENT_SEGMENT, time);
	for (send_chunk(&rig, time); !stream_is_stalled(&rig.stream); send_chunk(&rig, time))
		assert_in_range(++time, 0, 200);
	uint64_t last_kept = time;
	for (int i = 0; i < 1000; i++)
		assert_false(send_chunk(&rig, ++time));
	/* While the queue is still long, a new segment is discarded like everything else. */
	send_event(&rig, EVENT_SEGMENT, time);
	assert_true(stream_is_stalled(&rig.stream));

	unstall(&rig);
	while (!send_chunk(&rig, ++time))
		sched_yield();
	send_event(&rig, EVENT_SEGMENT, time);
	send_event(&rig, EVENT_END, time);
	read_back(&rig);
	assert_int_equal(rig.segments, 2);
	assert_int_equal(rig.switches, last_kept);
	assert_int_equal(rig.loss.kind, LOSS_OUTPUT);
	assert_int_equal(rig.loss.since, last_kept);
	assert_int_equal(rig.loss.until, time);
	/* One switch for each chunk, and the start of the discarded segment. */
	assert_int_equal(rig.loss.count, time - last_kept + 1);
	assert_int_equal(stream_dropped(&rig.stream), rig.loss.count);
}

TEST(a_recording_that_ends_in_a_stall_still_reports_it)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig, 0, SIZE_MAX);
	send_event(&rig, EVENT_SEGMENT, 0);
	send_chunk(&rig, 1);
	send_chunk(&rig, 2);
	stream_resume(&rig.stream);
	send_event(&rig, EVENT_SEGMENT, 2);
	send_event(&rig, EVENT_END, 2);
	unstall(&rig);
	read_back(&rig);
	assert_int_equal(rig.switches, 1);
	assert_int_equal(rig.loss.count, 1);
}

TEST(a_large_segment_gives_way_to_another)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig, SIZE_MAX, 200);
	unstall(&rig);
	send_event(&rig, EVENT_SEGMENT, 0);
	for (uint64_t time = 1; time <= 200; time++)
		if (send_chunk(&rig, time))
			send_event(&rig, EVENT_SEGMENT, time);
	send_event(&rig, EVENT_END, 200);
	read_back(&rig);
	assert_in_range(rig.segments, 3, 199);
	assert_int_equal(rig.switches, 200);
}

TEST(a_failed_write_reaches_the_producer)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig, SIZE_MAX, SIZE_MAX);
	send_event(&rig, EVENT_SEGMENT, 0);
	send_chunk(&rig, 1);
	rig.broken = true;
	unstall(&rig);
	assert_int_equal(await_end(&rig), -ENOSPC);
	assert_string_equal(rig.error.message, "the disk is full");
}

TEST(a_write_that_never_returns_can_be_abandoned)
{
	CLEANUP(rig_deinit) struct rig rig;
	rig_init(&rig, SIZE_MAX, SIZE_MAX);
	size_t header_size = rig.file.size;
	send_event(&rig, EVENT_SEGMENT, 0);
	send_chunk(&rig, 1);
	assert_int_equal(sem_wait(&rig.attempts), 0);
	output_destroy(TAKE(rig.output));
	assert_int_equal(rig.file.size, header_size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stall_is_bounded_and_every_dropped_event_is_reported),
		cmocka_unit_test(a_recording_that_ends_in_a_stall_still_reports_it),
		cmocka_unit_test(a_large_segment_gives_way_to_another),
		cmocka_unit_test(a_failed_write_reaches_the_producer),
		cmocka_unit_test(a_write_that_never_returns_can_be_abandoned),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
