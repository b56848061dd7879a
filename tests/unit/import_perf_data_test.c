/* The perf.data importer, on files that the test writes as perf would. */
#include <zstd.h>

#include "event/name.h"
#include "tests/support/perf_data_file.h"
#include "tests/support/unit.h"

TEST(a_sample_waits_for_its_deferred_chain_and_keeps_its_place)
{
	FILE_BYTES(file, write_deferred());
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_string_equal(buffer_text(&reading.log),
			    "1 sample 10\n2 sample 11\n4 sample 12\n5 sample 10\n7 sample 11\n");
	const char *facts = buffer_text(&reading.facts);
	/* Each stack is [truncated], its user frames and [kernel], and stacks count from 1. */
	assert_contains(facts, "frame 1000\nframe 1\nsample of 1 in stack 3\ntask 11");
	assert_contains(facts, "frame 2000\nsample of 1 in stack 5\ntask 12");
	assert_contains(facts, "in stack 6\nsample of 1 in stack 3\nsample of 1 in stack 6\n");
	assert_contains(facts, "1 of the perf.data's samples never got");
}

TEST(a_sample_may_follow_its_deferred_chain)
{
	FILE_BYTES(file, start_pipe());
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 1, 11, FAKE_WORDS(7, 1, 0x2000));
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 2, 10, FAKE_WORDS(7, 1, 0x1000));
	add_side(&file, PERF_RECORD_EXIT, 0, 3, 11,
		 FAKE_WORDS(fake_pair(11, 1), fake_pair(11, 1), 3));
	add_deferred_sample(&file, 4, 10, 7);
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_contains(buffer_text(&reading.facts), "frame 1000\n");
	assert_null(strstr(buffer_text(&reading.facts), "never got"));
}

/* The sleeping parent's sample keeps both of the child's execs in the queue. */
TEST(a_sample_before_the_first_of_two_execs_gets_no_chain_of_the_new_program)
{
	FILE_BYTES(file, start_pipe());
	add_deferred_sample(&file, 1, 10, 7);
	for (uint64_t time = 10; time <= 20; time += 10) {
		add_deferred_sample(&file, time, 11, time);
		add_side(&file, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, time + 1, 11,
			 fake_with_text(FAKE_WORDS(fake_pair(11, 11)), "new"));
		add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, time + 2, 11,
			 FAKE_WORDS(time, 1, 0x3000));
	}
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 30, 10, FAKE_WORDS(7, 1, 0x1000));
	READING(reading, file);
	assert_string_equal(buffer_text(&reading.log), "1 sample 10\n10 sample 11\n20 sample 11\n");
	assert_null(strstr(buffer_text(&reading.facts), "frame 3000"));
}

TEST(a_long_off_cpu_wait_goes_to_its_thread_with_the_ids_in_either_order)
{
	FILE_BYTES(file, start_off_cpu(true));
	add_side(&file, PERF_RECORD_COMM, 0, 0, 0,
		 fake_with_text(FAKE_WORDS(fake_pair(10, 12)), "worker"));
	add_off_cpu_sample(&file, true, fake_pair(12, 10), 20, 600);
	add_off_cpu_sample(&file, true, fake_pair(10, 12), 30, 600);
	READING(reading, file);
	assert_string_equal(buffer_text(&reading.log), "20 sample 12\n30 sample 12\n");
}

TEST(off_cpu_samples_have_their_thread_and_time_in_both_layouts)
{
	for (int is_raw = 0; is_raw < 2; is_raw++) {
		FILE_BYTES(file, write_off_cpu(is_raw));
		READING(reading, file);
		assert_ok(reading.result, &reading.error);
		assert_int_equal(reading.outcome.unread, 0);
		assert_contains(buffer_text(&reading.log),
				"30 exit 10\n5000000000 exit 11\n30 sample 10\n");
		assert_contains(buffer_text(&reading.facts), "sample of 900 in stack");
		assert_true(!is_raw || strstr(buffer_text(&reading.log), "20 sample 10\n"));
		assert_true(!is_raw || strstr(buffer_text(&reading.facts), "sample of 600 in"));
	}
}

TEST(descriptions_in_the_tail_apply_from_the_start)
{
	FILE_BYTES(usual, write_file_form(false));
	FILE_BYTES(with_tail, write_file_form(true));
	READING(expected, usual);
	READING(reading, with_tail);
	assert_contains(buffer_text(&reading.facts), "task 10 app\n");
	assert_string_equal(buffer_text(&reading.facts), buffer_text(&expected.facts));
	assert_string_equal(buffer_text(&reading.log), buffer_text(&expected.log));
}

/* Were it parsed, samples would reach the sink at the end of the first compressed record. */
TEST(a_bomb_in_compressed_records_is_refused_before_it_is_parsed)
{
	FILE_BYTES(plain, {0});
	while (plain.size < 8 << 20)
		add_sample(&plain, 1, 0x1000);
	add_own(&plain, ROUND, 0, FAKE_NOTHING);
	add_own(&plain, ROUND, 0, FAKE_NOTHING);
	uint8_t packed[4096];
	size_t size = ZSTD_compress(packed, sizeof(packed), plain.bytes, plain.size, 1);
	assert_false(ZSTD_isError(size));
	FILE_BYTES(file, start_pipe());
	for (int i = 0; i < 100; i++) {
		struct buffer body = {0};
		buffer_add(&body, packed, size);
		add_own(&file, 81, 0, body);
	}
	READING(reading, file);
	assert_int_equal(reading.result, -E2BIG);
	assert_int_equal(reading.log.size, 0);
}

TEST(records_are_sorted_across_rounds)
{
	FILE_BYTES(file, start_pipe());
	static const uint64_t times[] = {3, 1, 0, 5, 2, 0, 6, 4};
	for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
		if (times[i])
			add_sample(&file, times[i], 0x1000);
		else
			add_own(&file, ROUND, 0, FAKE_NOTHING);
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_false(reading.outcome.cut);
	assert_string_equal(buffer_text(&reading.log), "1 sample 10\n2 sample 10\n3 sample 10\n"
						       "4 sample 10\n5 sample 10\n6 sample 10\n");
	assert_contains(buffer_text(&reading.facts), "source cpu-clock\n");
}

TEST(a_switch_in_is_the_next_pid_of_another_switch)
{
	FILE_BYTES(file, write_switches(UINT64_MAX));
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_string_equal(buffer_text(&reading.log),
			    "10 sleeping 10\n10 switch-in 11\n20 uninterruptible 11\n"
			    "30 switch-in 10\n40 runnable 10\n40 switch-in 11\n"
			    "60 exit 11\n60 switch-in 10\n");
}

TEST(one_process_s_switches_do_not_time_its_waits)
{
	FILE_BYTES(file, write_switches(10));
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_null(strstr(buffer_text(&reading.log), "switch-in"));
	assert_contains(buffer_text(&reading.facts), "source sched:sched_switch\n");
	assert_contains(buffer_text(&reading.facts), "--switch-events");
}

TEST(a_loss_that_perf_tells_twice_counts_once)
{
	FILE_BYTES(file, start_pipe());
	add_sample(&file, 10, 0x1000);
	add_side(&file, PERF_RECORD_LOST, 0, 30, 10, FAKE_WORDS(CLOCK_ID, 5));
	add_side(&file, PERF_RECORD_LOST_SAMPLES, 0, 0, 0, FAKE_WORDS(7));
	READING(reading, file);
	assert_string_equal(buffer_text(&reading.log),
			    "10 sample 10\n10-30 lost 5\n30-30 lost 2\n");
}

TEST(another_kernel_gets_offsets_and_no_names)
{
	FILE_BYTES(file, write_file_form(false));
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_false(reading.outcome.cut);
	const char *facts = buffer_text(&reading.facts);
	assert_contains(facts, "frame 1234\n");
	assert_contains(facts, "Kernel functions have no names");
	assert_null(strstr(facts, "symbol"));
	assert_null(strstr(facts, "ffff"));
}

TEST(an_unfinished_file_gives_its_records)
{
	FILE_BYTES(file, write_file_form(false));
	uint64_t span[2];
	memcpy(span, file.bytes + 40, sizeof(span));
	memset(file.bytes + 48, 0, 8);
	file.size = span[0] + span[1] - 1;
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_true(reading.outcome.cut);
	assert_string_equal(buffer_text(&reading.log), "10 sample 10\n");
}

TEST(events_without_names_still_show_their_types_of_core)
{
	FILE_BYTES(file, start_pipe());
	struct perf_event_attr attr = attr_of(CLOCK_ID);
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = 8ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS;
	add_attr(&file, OFF_CPU_ID, attr);
	READING(reading, file);
	assert_contains(buffer_text(&reading.facts), "source core_pmu8/instructions/\n");
	assert_int_equal(event_name_split("core_pmu8/instructions/").core_type.left,
			 strlen("core_pmu8"));
}

TEST(an_empty_cpu_model_is_not_damage)
{
	FILE_BYTES(file, start_pipe());
	add_own(&file, 80, 0, FAKE_WORDS(8));
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_int_equal(reading.outcome.unread, 0);
}

TEST(compressed_records_are_one_stream)
{
	FILE_BYTES(file, write_compressed());
	READING(reading, file);
	assert_false(reading.outcome.cut);
	assert_string_equal(buffer_text(&reading.log), "1 sample 10\n2 sample 10\n3 sample 10\n");
}

static void assert_refused(const struct buffer *file, const char *name)
{
	assert_true(perf_data_recognize(file->bytes, file->size));
	READING(reading, *file);
	assert_int_equal(reading.result, -ENOTSUP);
	assert_contains(reading.error.message, name);
}

TEST(what_is_not_supported_is_refused_by_name)
{
	FILE_BYTES(pipe_form, start_pipe());
	add_own(&pipe_form, 70, 0, FAKE_WORDS(1));
	assert_refused(&pipe_form, "AUX trace");
	FILE_BYTES(file, write_file_form(false));
	file.bytes[72 + 18 / 8] |= 1 << 18 % 8;
	assert_refused(&file, "AUX trace");
	FILE_BYTES(one_of_many, write_file_form(false));
	one_of_many.bytes[72 + 24 / 8] |= 1;
	assert_refused(&one_of_many, "name the directory");
	FILE_BYTES(late, start_pipe());
	late.size = 16;
	add_sample(&late, 10, 0x1000);
	add_attr(&late, CLOCK_ID, attr_of(CLOCK_ID));
	assert_refused(&late, "--tail-synthesize");
	FILE_BYTES(swapped, fake_with_text(FAKE_NOTHING, "2ELIFREP"));
	assert_refused(&swapped, "big-endian");
}

static void assert_survives(const struct buffer *file, size_t size)
{
	CLEANUP(reading_deinit) struct reading reading = read_bytes(file->bytes, size);
	assert_int_not_equal(reading.result, -ENOMEM);
	assert_true(reading.result == 0 || *reading.error.message);
}

TEST(every_cut_and_every_changed_byte_gives_a_result_or_a_reason)
{
	struct buffer files[] = {write_file_form(true), write_switches(UINT64_MAX),
				 write_compressed(), write_deferred(), write_off_cpu(true)};
	static const uint8_t changes[] = {0x01, 0x08, 0x80, 0xff};
	for (struct buffer *file = files; file < files + ARRAY_LENGTH(files); file++) {
		for (size_t at = 0; at < file->size; at++) {
			assert_survives(file, at);
			for (size_t i = 0; i < ARRAY_LENGTH(changes); i++) {
				file->bytes[at] ^= changes[i];
				assert_survives(file, file->size);
				file->bytes[at] ^= changes[i];
			}
		}
		buffer_deinit(file);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_waits_for_its_deferred_chain_and_keeps_its_place),
		cmocka_unit_test(a_sample_may_follow_its_deferred_chain),
		cmocka_unit_test(
			a_sample_before_the_first_of_two_execs_gets_no_chain_of_the_new_program),
		cmocka_unit_test(
			a_long_off_cpu_wait_goes_to_its_thread_with_the_ids_in_either_order),
		cmocka_unit_test(off_cpu_samples_have_their_thread_and_time_in_both_layouts),
		cmocka_unit_test(descriptions_in_the_tail_apply_from_the_start),
		cmocka_unit_test(a_bomb_in_compressed_records_is_refused_before_it_is_parsed),
		cmocka_unit_test(records_are_sorted_across_rounds),
		cmocka_unit_test(a_switch_in_is_the_next_pid_of_another_switch),
		cmocka_unit_test(one_process_s_switches_do_not_time_its_waits),
		cmocka_unit_test(a_loss_that_perf_tells_twice_counts_once),
		cmocka_unit_test(another_kernel_gets_offsets_and_no_names),
		cmocka_unit_test(an_unfinished_file_gives_its_records),
		cmocka_unit_test(events_without_names_still_show_their_types_of_core),
		cmocka_unit_test(an_empty_cpu_model_is_not_damage),
		cmocka_unit_test(compressed_records_are_one_stream),
		cmocka_unit_test(what_is_not_supported_is_refused_by_name),
		cmocka_unit_test(every_cut_and_every_changed_byte_gives_a_result_or_a_reason),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
