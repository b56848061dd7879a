#include "perf/merge.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/unit.h"

enum {
	RINGS = 300,
	RING_SIZE = 1024,
	SAMPLE_ID = 70,
	TRACKING_ID = 4000000,
	SAMPLES_THAT_FIT = 25, /* of 40 bytes */
};

struct seen {
	uint32_t ring;
	struct perf_record record;
};

struct rig {
	struct perf_merge merge;
	struct fake_ring rings[RINGS];
	VECTOR(struct seen) seen;
	struct error error;
};

static int take(void *context, uint32_t ring, const struct perf_record *record,
		struct error *error UNUSED)
{
	struct rig *rig = context;
	struct seen seen = {ring, *record};
	if (record->type == PERF_RECORD_SAMPLE) {
		uint32_t payload;
		memcpy(&payload, record->sample.raw, sizeof(payload));
		assert_int_equal(payload, record->time);
	}
	return vector_append(&rig->seen, seen);
}

static int set_up(void **state)
{
	struct rig *rig = *state = test_calloc(1, sizeof(*rig));
	uint32_t number;
	struct perf_event_attr attr = {.sample_type = FAKE_SAMPLE_TYPE, .sample_id_all = 1};
	TRY(perf_decoder_add_event(&rig->merge.decoder, &attr, &number));
	TRY(perf_decoder_add_id(&rig->merge.decoder, number, TRACKING_ID));
	attr.sample_type |= PERF_SAMPLE_RAW;
	TRY(perf_decoder_add_event(&rig->merge.decoder, &attr, &number));
	TRY(perf_decoder_add_id(&rig->merge.decoder, number, SAMPLE_ID));
	rig->merge.take = take;
	rig->merge.context = rig;
	for (uint32_t at = 0; at < RINGS; at++) {
		struct fake_ring *ring = &rig->rings[at];
		fake_ring_init(ring, RING_SIZE);
		TRY(perf_merge_add(&rig->merge, ring->control, ring->mapped, at * 3, PERF_ANY_EVENT,
				   &number));
	}
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;
	perf_merge_deinit(&rig->merge);
	for (size_t at = 0; at < RINGS; at++)
		fake_ring_deinit(&rig->rings[at]);
	vector_deinit(&rig->seen);
	test_free(rig);
	return 0;
}

static void sample(struct rig *rig, uint32_t ring, uint32_t time)
{
	fake_ring_write(&rig->rings[ring], PERF_RECORD_SAMPLE, 0,
			(struct fake_origin){SAMPLE_ID, 1, 1, time},
			FAKE_WORDS(fake_pair(4, time)));
}

static void drain(struct rig *rig, uint64_t horizon)
{
	rig->seen.count = 0;
	assert_ok(perf_merge_drain(&rig->merge, horizon, &rig->error), &rig->error);
}

static void assert_loss(const struct seen *seen, uint64_t count, uint64_t since, uint64_t until)
{
	assert_int_equal(seen->record.type, PERF_RECORD_LOST);
	assert_int_equal(seen->record.loss.count, count);
	assert_int_equal(seen->record.time, since);
	assert_int_equal(seen->record.loss.since, since);
	assert_int_equal(seen->record.loss.until, until);
}

TEST(hundreds_of_rings_come_out_in_order)
{
	struct rig *rig = *state;
	for (uint32_t time = 1; time <= 10 * RINGS; time++)
		sample(rig, time * 7 % RINGS, time);
	drain(rig, UINT64_MAX);
	assert_int_equal(rig->seen.count, 10 * RINGS);
	for (uint32_t at = 0; at < rig->seen.count; at++) {
		assert_int_equal(rig->seen.items[at].record.time, at + 1);
		assert_int_equal(rig->seen.items[at].record.cpu, (at + 1) * 7 % RINGS * 3);
	}
}

TEST(a_sample_past_the_horizon_waits_for_an_earlier_mmap)
{
	struct rig *rig = *state;
	sample(rig, 0, 10);
	sample(rig, 0, 30);
	drain(rig, 15);
	assert_int_equal(rig->seen.count, 1);
	fake_ring_write(&rig->rings[1], PERF_RECORD_MMAP, 0,
			(struct fake_origin){TRACKING_ID, 1, 1, 20},
			fake_with_text(FAKE_WORDS(fake_pair(1, 1), 0x1000, 0x1000, 0), "/lib"));
	drain(rig, 40);
	assert_int_equal(rig->seen.count, 2);
	assert_int_equal(rig->seen.items[0].record.type, PERF_RECORD_MMAP);
	assert_int_equal(rig->seen.items[1].record.time, 30);
}

TEST(a_switch_follows_its_sample_on_a_coarse_clock)
{
	struct rig *rig = *state;
	fake_ring_write(&rig->rings[0], PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT,
			(struct fake_origin){TRACKING_ID, 1, 1, 20}, FAKE_NOTHING);
	sample(rig, 1, 20);
	drain(rig, 20);
	assert_int_equal(rig->seen.items[0].record.type, PERF_RECORD_SAMPLE);
	assert_int_equal(rig->seen.items[1].record.type, PERF_RECORD_SWITCH);
}

TEST(records_are_whole_across_the_end_of_a_ring)
{
	struct rig *rig = *state;
	for (uint32_t time = 1; time < 500; time++) {
		sample(rig, 0, time);
		drain(rig, time);
		assert_int_equal(rig->seen.count, 1);
		assert_int_equal(rig->seen.items[0].record.time, time);
		assert_int_equal(rig->rings[0].control->data_tail,
				 rig->rings[0].control->data_head);
	}
}

TEST(a_full_ring_is_reported_at_the_start_of_its_loss)
{
	struct rig *rig = *state;
	for (uint32_t time = 1; time <= 40; time++)
		sample(rig, 0, time);
	sample(rig, 1, 30);
	drain(rig, 50);
	assert_int_equal(rig->seen.count, SAMPLES_THAT_FIT + 2);
	assert_loss(&rig->seen.items[SAMPLES_THAT_FIT], 0, SAMPLES_THAT_FIT, 50);
	assert_true(rig->seen.items[SAMPLES_THAT_FIT].record.loss.lower_bound);

	/* The count comes with the next record, long after the ring had room again. */
	drain(rig, 60);
	sample(rig, 1, 800);
	sample(rig, 0, 900);
	drain(rig, 1000);
	assert_int_equal(rig->seen.count, 3);
	assert_loss(&rig->seen.items[0], 40 - SAMPLES_THAT_FIT, SAMPLES_THAT_FIT, 60);

	rig->seen.count = 0;
	uint64_t declined = 1;
	assert_ok(perf_merge_settle(&rig->merge, 0, 40 - SAMPLES_THAT_FIT, &declined, &rig->error),
		  &rig->error);
	assert_int_equal(rig->seen.count, 0);
}

TEST(settling_reports_a_loss_that_left_no_record)
{
	struct rig *rig = *state;
	sample(rig, 0, 5);
	drain(rig, 50);
	uint64_t declined = 1;
	assert_ok(perf_merge_settle(&rig->merge, 0, 7, &declined, &rig->error), &rig->error);
	assert_loss(vector_last(&rig->seen), 7, 5, 50);
	assert_int_equal(declined, 0);
}

TEST(a_loss_from_a_ring_with_room_is_told_apart)
{
	struct rig *rig = *state;
	struct fake_ring roomy;
	uint32_t ring;
	fake_ring_init(&roomy, 1 << 17);
	assert_int_equal(
		perf_merge_add(&rig->merge, roomy.control, roomy.mapped, 0, PERF_ANY_EVENT, &ring),
		0);
	drain(rig, 50);
	uint64_t declined = 1;
	assert_ok(perf_merge_settle(&rig->merge, ring, 7, &declined, &rig->error), &rig->error);
	assert_int_equal(vector_last(&rig->seen)->record.loss.count, 7);
	assert_int_equal(declined, 7);
	fake_ring_deinit(&roomy);
}

TEST(bad_records_are_counted_and_passed_over)
{
	struct rig *rig = *state;
	struct perf_event_header endless = {PERF_RECORD_SAMPLE, 0, 0};
	fake_ring_put(&rig->rings[0], &endless, sizeof(endless));
	fake_ring_write(&rig->rings[1], PERF_RECORD_SAMPLE, 0, (struct fake_origin){999, 1, 1, 1},
			FAKE_NOTHING);
	sample(rig, 1, 2);
	drain(rig, 5);
	assert_int_equal(rig->seen.count, 1);
	sample(rig, 0, 6);
	drain(rig, 9);
	assert_int_equal(rig->seen.count, 1);
	assert_int_equal(rig->merge.malformed, 2);
}

TEST(a_bad_ring_is_refused)
{
	struct rig *rig = *state;
	uint32_t number;
	assert_int_equal(perf_merge_add(&rig->merge, rig->rings[0].control,
					rig->rings[0].mapped - 8, 0, 0, &number),
			 -EINVAL);
}

#define RIGGED(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(hundreds_of_rings_come_out_in_order),
		RIGGED(a_sample_past_the_horizon_waits_for_an_earlier_mmap),
		RIGGED(a_switch_follows_its_sample_on_a_coarse_clock),
		RIGGED(records_are_whole_across_the_end_of_a_ring),
		RIGGED(a_full_ring_is_reported_at_the_start_of_its_loss),
		RIGGED(settling_reports_a_loss_that_left_no_record),
		RIGGED(a_loss_from_a_ring_with_room_is_told_apart),
		RIGGED(bad_records_are_counted_and_passed_over),
		RIGGED(a_bad_ring_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
