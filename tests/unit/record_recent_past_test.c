/* What the flight recorder keeps, and when segments and files end. */
#include "record/output/boundaries.h"
#include "record/output/recent_past.h"
#include "tests/support/unit.h"

enum {
	CHUNK_SIZE = 100
};

/* The chunk that ends at `until`, where chunks last 1 and segments 3. */
static void add(struct recent_past *past, uint64_t until, enum output_ending ending)
{
	static const uint8_t bytes[CHUNK_SIZE];
	uint64_t since = (until - 1) / 3 * 3;
	struct output_chunk chunk = {
		bytes, sizeof(bytes), since == until - 1, {since, until, ending}};
	assert_int_equal(recent_past_add(past, &chunk), 0);
}

TEST(it_keeps_the_span_and_less_than_a_segment_more)
{
	CLEANUP(recent_past_deinit) struct recent_past past = {.span = 30, .size_max = SIZE_MAX};
	for (uint64_t now = 1; now < 1000; now++) {
		add(&past, now, OUTPUT_GOES_ON);
		assert_in_range(recent_past_duration(&past), MIN(now, 30), 32);
		assert_true(past.first->chunk.opens_segment);
		assert_int_equal(past.size, recent_past_duration(&past) * CHUNK_SIZE);
	}
	assert_false(past.overflowed);
}

TEST(past_its_memory_it_keeps_less_and_says_so)
{
	CLEANUP(recent_past_deinit) struct recent_past past = {.span = 30, .size_max = 1000};
	for (uint64_t now = 1; now < 100; now++) {
		add(&past, now, OUTPUT_GOES_ON);
		assert_in_range(past.size, MIN(now, 8) * CHUNK_SIZE, 1000);
		assert_int_equal(past.overflowed, now > 10);
	}
	past.size_max = 1;
	add(&past, 100, OUTPUT_GOES_ON);
	assert_int_equal(past.size, CHUNK_SIZE);
}

TEST(the_end_of_a_dump_is_not_kept_but_that_of_the_recording_is)
{
	CLEANUP(recent_past_deinit) struct recent_past past = {.span = 30, .size_max = SIZE_MAX};
	add(&past, 1, OUTPUT_GOES_ON);
	add(&past, 2, OUTPUT_ENDS_FILE);
	assert_int_equal(past.size, CHUNK_SIZE);
	add(&past, 3, OUTPUT_ENDS_RECORDING);
	assert_int_equal(past.size, 2 * CHUNK_SIZE);
}

TEST(late_boundaries_neither_drift_nor_pile_up)
{
	struct boundaries boundaries = boundaries_from(&(struct options){.rotate_time = 10}, 100);
	const struct output_status status = {0};
	assert_int_equal(boundaries_take(&boundaries, 109, &status), BOUNDARY_NONE);
	assert_int_equal(boundaries_take(&boundaries, 147, &status), BOUNDARY_FILE);
	assert_int_equal(boundaries_take(&boundaries, 149, &status), BOUNDARY_NONE);
	assert_int_equal(boundaries_take(&boundaries, 150, &status), BOUNDARY_FILE);
}

TEST(a_full_file_is_ended_once_however_slow_the_disk)
{
	struct boundaries boundaries = boundaries_from(&(struct options){.rotate_size = 50}, 0);
	struct output_status status = {.file_size = 49};
	assert_int_equal(boundaries_take(&boundaries, 1, &status), BOUNDARY_NONE);
	status.file_size++;
	assert_int_equal(boundaries_take(&boundaries, 2, &status), BOUNDARY_FILE);
	assert_int_equal(boundaries_take(&boundaries, 3, &status), BOUNDARY_NONE);
	status.files++;
	assert_int_equal(boundaries_take(&boundaries, 4, &status), BOUNDARY_FILE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_keeps_the_span_and_less_than_a_segment_more),
		cmocka_unit_test(past_its_memory_it_keeps_less_and_says_so),
		cmocka_unit_test(the_end_of_a_dump_is_not_kept_but_that_of_the_recording_is),
		cmocka_unit_test(late_boundaries_neither_drift_nor_pile_up),
		cmocka_unit_test(a_full_file_is_ended_once_however_slow_the_disk),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
