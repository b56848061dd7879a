/* A made-up recording is written, read back, cut and damaged; events are compared as text. */
#include "base/buffer.h"
#include "event/stack_table.h"
#include "format/packer.h"
#include "format/reader.h"
#include "format/writer.h"
#include "lib/format/layout.h"
#include "tests/support/transcript.h"
#include "tests/support/unit.h"

enum {
	SEGMENTS = 2,
	CHUNKS_A_SEGMENT = 3,
	CHUNKS = SEGMENTS * CHUNKS_A_SEGMENT
};

struct recording {
	struct transcript expected;
	struct format_writer *writer;
	struct stack_table stacks;
	uint64_t random, time;
	char *bytes;
	size_t size;
	size_t chunk_ends[CHUNKS];
	size_t samples_by[CHUNKS]; /* at the end of each chunk */
};

static uint32_t random_below(struct recording *recording, uint32_t below)
{
	return (uint32_t)(hash_u64(hash_u64(++recording->random)) % below);
}

static int send_both(void *context, const struct event *event, struct error *error)
{
	struct recording *recording = context;
	assert_ok(transcript_take(&recording->expected, event, error), error);
	assert_ok(event_send(format_writer_sink(recording->writer), event, error), error);
	return 0;
}

#define SEND(recording, ...) send_both(recording, &(struct event){__VA_ARGS__}, &(struct error){0})

static uint32_t random_stack(struct recording *r)
{
	struct error error = {0};
	uint32_t stack = 0, frame;
	for (uint32_t depth = 1 + random_below(r, 5), level = 0; level < depth; level++) {
		uint32_t pick = random_below(r, level < 2 ? 2 : 50);
		uint64_t address = pick == 7 ? UINT64_MAX - level : pick * 977;
		int added = stack_table_add_frame(&r->stacks, pick ? 1 + pick % 2 : 0, address,
						  pick == 9 ? "named" : NULL, &frame, &error);
		assert_ok(added, &error);
		if (added && pick)
			SEND(r, EVENT_SYMBOL,
			     .symbol = {1 + pick % 2, address & -8ULL, pick,
					pick % 3 ? "function" : "", pick % 5 ? 0 : r->time, 0});
		assert_ok(stack_table_add_stack(&r->stacks, stack, frame, &stack, &error), &error);
	}
	return stack;
}

static void random_event(struct recording *r)
{
	static const uint64_t values[] = {0, UINT64_MAX, 12345};
	struct event e = {EVENT_TASK + random_below(r, EVENT_END - EVENT_TASK),
			  4000000 + random_below(r, 3), random_below(r, 4) - 1,
			  r->time += random_below(r, 3000) - 200ULL, .info = {0}};
	if (random_below(r, 2))
		e.type = EVENT_SAMPLE;
	if (e.type == EVENT_SAMPLE)
		e.sample = (struct event_sample){random_below(r, 2),	 random_stack(r),
						 1 + random_below(r, 2), 1000 + random_below(r, 2),
						 random_below(r, 4),	 values};
	else if (e.type == EVENT_TASK)
		e.task = (struct event_task){random_below(r, TASK_REASON_COUNT),
					     7,
					     8,
					     "comm",
					     {TASK_SLEEPING, WAIT_SNAPSHOT, random_stack(r)}};
	else if (e.type == EVENT_SWITCH_OUT || e.type == EVENT_WAIT_STACK)
		e.wait = (struct event_wait){random_below(r, TASK_STATE_COUNT),
					     random_below(r, WAIT_ORIGIN_COUNT),
					     random_below(r, 2) ? random_stack(r) : 0};
	else if (e.type == EVENT_WAKE)
		e.wake = (struct event_wake){random_below(r, WAKER_KIND_COUNT), 99, random_stack(r),
					     false};
	else if (e.type == EVENT_TASK_TIMES)
		e.task_times = (struct event_task_times){e.time - 5, 6, 7};
	else if (e.type == EVENT_WAIT_FD)
		e.wait_fd = (struct event_wait_fd){random_below(r, FD_KIND_COUNT),
						   random_below(r, 2), random_below(r, 2), "read",
						   random_below(r, 2) ? "/a" : ""};
	else if (e.type == EVENT_ARGV)
		e.argv = (struct event_argv){7, "cc -c 'a b.c'", random_below(r, 2)};
	else if (e.type == EVENT_COUNTER)
		e.counter = (struct event_counter){1, 0, UINT64_MAX, 9, 8};
	else if (e.type == EVENT_LOSS)
		e.loss = (struct event_loss){LOSS_TIMING, e.time - 1, e.time + 9, 3, true};
	send_both(r, &e, &(struct error){0});
}

static void open_segment(struct recording *r, uint64_t sequence)
{
	static const struct event_line levels[] = {{"inner", "a.def", 3, 2, "a.h"},
						   {"", "a.c", 70000, 69000, "a.c"}};
	stack_table_clear(&r->stacks);
	SEND(r, EVENT_SEGMENT, .cpu = EVENT_NO_CPU, .time = r->time,
	     .segment = {UINT64_MAX - 1, sequence});
	SEND(r, EVENT_INFO, .info = {"key", "value"});
	SEND(r, EVENT_NOTE, .note.text = "a note");
	SEND(r, EVENT_TALLY, .tally = {"unwind.entry", 5});
	SEND(r, EVENT_SOURCE,
	     .source = {0, "cpu-clock", SOURCE_SAMPLED, UNIT_NANOSECONDS, .frequency = 999,
			.period = 1001001, .scale = "", .label = ""});
	SEND(r, EVENT_SOURCE,
	     .source = {1, "other", SOURCE_COUNTED, UNIT_UNKNOWN, SOURCE_NOT_PERMITTED,
			SOURCE_UNCORE, 1, 0, 0, 6, "0.5", "Joules"});
	SEND(r, EVENT_MODULE,
	     .module = {1, MODULE_PROGRAM, MODULE_PACKED, "/bin/x", (const uint8_t *)"\0id", 3, 0,
			0});
	SEND(r, EVENT_MODULE, .module = {2, MODULE_JIT, 0, "[jit]", NULL, 0, 42, UINT64_MAX});
	SEND(r, EVENT_LINES, .lines = {1, 0x1234, 2, levels});
}

static int make_recording(void **state)
{
	static struct recording recording = {.time = 1000000000};
	struct recording *r = *state = &recording;
	struct event_sink sink = {.take = send_both, .context = r};
	struct error error = {0};
	FILE *file = open_memstream(&r->bytes, &r->size);
	r->writer = format_writer_create(file);
	r->stacks.sink = &sink;
	for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
		if (chunk % CHUNKS_A_SEGMENT == 0)
			open_segment(r, chunk / CHUNKS_A_SEGMENT);
		for (int i = 0; i < 60; i++)
			random_event(r);
		if (chunk == CHUNKS - 1)
			SEND(r, EVENT_END, .time = r->time);
		assert_ok(format_writer_flush(r->writer, &error), &error);
		r->chunk_ends[chunk] = r->size;
		r->samples_by[chunk] = r->expected.samples;
	}
	format_writer_destroy(r->writer);
	stack_table_deinit(&r->stacks);
	return fclose(file);
}

static int free_recording(void **state)
{
	struct recording *recording = *state;
	transcript_deinit(&recording->expected);
	free(recording->bytes);
	return 0;
}

TEST(every_event_comes_back_whatever_the_piece_size)
{
	struct recording *r = *state;
	static const size_t pieces[] = {1, 7, 1000, 1 << 20};
	for (size_t i = 0; i < ARRAY_LENGTH(pieces); i++) {
		TRANSCRIPT(got);
		struct format_outcome outcome;
		struct error error = {0};
		assert_ok(transcript_read(r->bytes, r->size, pieces[i], &got, &outcome, &error),
			  &error);
		assert_string_equal(buffer_text(&got.timed), buffer_text(&r->expected.timed));
		assert_int_equal(got.definitions, r->expected.definitions);
		assert_int_equal(outcome.chunks, CHUNKS);
		assert_false(outcome.cut || outcome.damaged_spans);
	}
}

TEST(a_cut_at_any_byte_keeps_every_whole_chunk)
{
	struct recording *r = *state;
	for (size_t size = 0, whole = 0; size < r->size; size++) {
		TRANSCRIPT(got);
		struct format_outcome outcome;
		struct error error = {0};
		whole += size == r->chunk_ends[whole];
		int result = transcript_read(r->bytes, size, 4096, &got, &outcome, &error);
		assert_int_equal(result == 0, whole > 0);
		if (!whole)
			continue;
		assert_true(outcome.cut);
		assert_int_equal(outcome.damaged_spans, 0);
		assert_int_equal(got.samples, r->samples_by[whole - 1]);
		assert_memory_equal(got.timed.bytes, r->expected.timed.bytes, got.timed.size);
	}
}

TEST(a_flipped_bit_is_always_noticed)
{
	struct recording *r = *state;
	for (size_t at = 0; at < r->size; at++) {
		TRANSCRIPT(got);
		struct format_outcome outcome;
		struct error error = {0};
		((uint8_t *)r->bytes)[at] ^= 1U << at % 8;
		int result = transcript_read(r->bytes, r->size, 4096, &got, &outcome, &error);
		((uint8_t *)r->bytes)[at] ^= 1U << at % 8;
		assert_int_equal(result == 0, at >= FORMAT_MAGIC_SIZE);
		assert_true(result || (outcome.damaged_spans == 1 && got.damages == 1));
	}
}

TEST(a_missing_piece_costs_its_chunk_and_the_stacks_that_depend_on_it)
{
	struct recording *r = *state;
	TRANSCRIPT(got);
	CLEANUP(buffer_deinit) struct buffer holed = {0};
	struct format_outcome outcome;
	struct error error = {0};
	buffer_add(&holed, r->bytes, r->chunk_ends[0] + 40);
	buffer_add(&holed, r->bytes + r->chunk_ends[1] - 9, r->size - r->chunk_ends[1] + 9);
	assert_ok(transcript_read(holed.bytes, holed.size, 100, &got, &outcome, &error), &error);
	assert_int_equal(got.samples, r->expected.samples - (r->samples_by[1] - r->samples_by[0]));
	assert_in_range(got.stackless_samples, 1, r->samples_by[2] - r->samples_by[1] - 1);
	assert_true(outcome.orphaned_stacks >= got.stackless_samples);
	assert_int_equal(outcome.damaged_bytes, 49);
	assert_false(outcome.cut);
	const char *expected = strstr(buffer_text(&r->expected.timed) + 1, "\nsegment");
	assert_string_equal(strstr(buffer_text(&got.timed) + 1, "\nsegment"), expected);
}

TEST(joined_files_read_as_one)
{
	struct recording *r = *state;
	TRANSCRIPT(got);
	CLEANUP(buffer_deinit) struct buffer both = {0};
	struct format_outcome outcome;
	struct error error = {0};
	buffer_add(&both, r->bytes, r->size);
	buffer_add(&both, r->bytes, r->size);
	assert_ok(transcript_read(both.bytes, both.size, 100, &got, &outcome, &error), &error);
	assert_int_equal(got.samples, 2 * r->expected.samples);
	assert_false(outcome.cut || outcome.damaged_spans);
}

TEST(a_newer_format_is_refused_by_version)
{
	TRANSCRIPT(got);
	CLEANUP(buffer_deinit) struct buffer file = {0};
	struct format_outcome outcome;
	struct error error = {0};
	format_add_header(&file);
	file.size = FORMAT_MAGIC_SIZE;
	buffer_add_u16(&file, 9);
	buffer_add_u16(&file, FORMAT_VERSION + 1);
	buffer_add_u32(&file, format_checksum(file.bytes, file.size));
	assert_int_equal(transcript_read(file.bytes, file.size, 100, &got, &outcome, &error),
			 -ENOTSUP);
	assert_contains(error.message, "version 9");
}

/*
 * A chunk by hand: an unknown definition, a note (2) with an extra field, an unknown timed event,
 * the end (21), and an extra column.
 */
static int read_with_unknown_type(uint8_t type, struct format_outcome *outcome)
{
	const struct {
		uint8_t size, bytes[15];
	} columns[COLUMN_COUNT + 1] = {
		[COLUMN_PLACE] = {11, {1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 100}},
		[COLUMN_DEFINITIONS] = {10, {type, 2, 0xff, 0xff, 2, 4, 'a', 0, 0, 0xff}},
		[COLUMN_TYPES] = {2, {type, 21}},
		[COLUMN_THREADS] = {3, {THREAD_NEW, 0, THREAD_SAME}},
		[COLUMN_CPUS] = {2, {0, 0}},
		[COLUMN_TIMES] = {2, {2, 2}},
		[COLUMN_DETAILS] = {3, {1, 0xff, 0}},
		[COLUMN_COUNT] = {1, {0xff}},
	};
	TRANSCRIPT(got);
	CLEANUP(format_packer_destroyp) struct format_packer *packer = format_packer_create();
	CLEANUP(buffer_deinit) struct buffer payload = {0};
	CLEANUP(buffer_deinit) struct buffer file = {0};
	struct error error = {0};
	buffer_add_u8(&payload, ARRAY_LENGTH(columns));
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		buffer_add_u8(&payload, columns[i].size);
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		buffer_add(&payload, columns[i].bytes, columns[i].size);
	format_add_header(&file);
	assert_ok(format_pack(packer, &(struct format_chunk){payload, true}, &file, &error),
		  &error);
	TRY(transcript_read(file.bytes, file.size, 100, &got, outcome, &error));
	assert_contains(buffer_text(&got.timed), "\nend 0 4294967295 102");
	assert_int_equal(got.definitions, hash_bytes("a", 1));
	return 0;
}

TEST(optional_records_fields_and_columns_are_skipped)
{
	struct format_outcome outcome;
	assert_int_equal(read_with_unknown_type(UINT8_MAX, &outcome), 0);
	assert_false(outcome.cut || outcome.damaged_spans);
	assert_int_equal(read_with_unknown_type(RECORD_FIRST_SKIPPABLE_ID - 1, &outcome), -EBADMSG);
}

TEST(the_encoder_refuses_what_the_reader_would)
{
	CLEANUP(format_encoder_destroyp) struct format_encoder *encoder = format_encoder_create();
	const struct event_sink *sink = format_encoder_sink(encoder);
	struct error error = {0};
	assert_ok(event_send(sink, &(struct event){.type = EVENT_SEGMENT}, &error), &error);
	assert_int_equal(event_send(sink, &(struct event){.type = EVENT_SAMPLE}, &error), -EINVAL);
	assert_ok(event_send(sink, &(struct event){EVENT_FRAME, .frame.id = 1}, &error), &error);
	for (uint32_t id = 1; id <= EVENT_DEPTH_MAX + 1; id++)
		assert_int_equal(event_send(sink,
					    &(struct event){EVENT_STACK, .stack = {id, id - 1, 1}},
					    &error),
				 id <= EVENT_DEPTH_MAX ? 0 : -E2BIG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_comes_back_whatever_the_piece_size),
		cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_chunk),
		cmocka_unit_test(a_flipped_bit_is_always_noticed),
		cmocka_unit_test(a_missing_piece_costs_its_chunk_and_the_stacks_that_depend_on_it),
		cmocka_unit_test(joined_files_read_as_one),
		cmocka_unit_test(a_newer_format_is_refused_by_version),
		cmocka_unit_test(optional_records_fields_and_columns_are_skipped),
		cmocka_unit_test(the_encoder_refuses_what_the_reader_would),
	};
	return cmocka_run_group_tests(tests, make_recording, free_recording);
}
