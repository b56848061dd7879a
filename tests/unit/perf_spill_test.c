/* The test plays the kernel and the spilling thread, from inside a handler that is "held up". */
#include "perf/merge.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/unit.h"

enum {
	RING_SIZE = 128 << 10,
	STACK_ROOM = 16 << 10,
	SAMPLES_THAT_FIT = 7,
	SAMPLE_ID = 70,
	PLENTY = 64 << 20,
};

struct rig {
	struct perf_merge merge;
	struct fake_ring ring;
	uint64_t written;
	uint64_t delivered;
	uint64_t last_time;
	uint64_t lost;
	uint64_t recalls;
	/* While the first record is handled, this many more arrive, with a spill after each. */
	uint64_t arrivals;
	size_t bytes_max;
};

/* Each sample has a stack of another size, from nothing to the whole room. */
static uint64_t stack_size_at(uint64_t time)
{
	return time % 5 ? time * 1021 % STACK_ROOM : time % 2 * STACK_ROOM;
}

static void write_sample(struct rig *rig)
{
	uint64_t time = ++rig->written;
	struct buffer fields = FAKE_WORDS(STACK_ROOM);
	for (uint64_t at = 0; at < STACK_ROOM; at += sizeof(uint64_t))
		buffer_add_u64(&fields, (uint8_t)time * 0x0101010101010101ULL);
	buffer_add_u64(&fields, stack_size_at(time));
	fake_ring_write(&rig->ring, PERF_RECORD_SAMPLE, 0,
			(struct fake_origin){SAMPLE_ID, 1, 1, time}, fields);
}

static int take(void *context, uint32_t ring UNUSED, const struct perf_record *record,
		struct error *error UNUSED)
{
	struct rig *rig = context;
	for (; rig->arrivals; rig->arrivals--) {
		write_sample(rig);
		perf_merge_spill(&rig->merge, rig->bytes_max);
		assert_true(rig->merge.spilled_bytes <= rig->bytes_max);
	}
	if (record->type == PERF_RECORD_LOST) {
		rig->lost += record->loss.count;
		return 0;
	}
	assert_true(record->time > rig->last_time);
	assert_int_equal(record->sample.stack_size, stack_size_at(record->time));
	uint8_t expected[STACK_ROOM];
	memset(expected, (uint8_t)record->time, sizeof(expected));
	const uint8_t *saved = perf_loan_recalled(record->sample.loan);
	rig->recalls += saved != NULL;
	assert_memory_equal(saved ? saved : record->sample.stack, expected,
			    record->sample.stack_size);
	rig->last_time = record->time;
	rig->delivered++;
	return 0;
}

static int set_up(void **state)
{
	struct rig *rig = *state = test_calloc(1, sizeof(*rig));
	rig->merge.take = take;
	rig->merge.context = rig;
	struct perf_event_attr attr = {.sample_type = FAKE_SAMPLE_TYPE | PERF_SAMPLE_STACK_USER,
				       .sample_id_all = 1};
	uint32_t number;
	TRY(perf_merge_add_event(&rig->merge, &attr, &number));
	TRY(perf_merge_add_id(&rig->merge, number, SAMPLE_ID));
	fake_ring_init(&rig->ring, RING_SIZE);
	return perf_merge_add(&rig->merge, rig->ring.control, rig->ring.mapped, 0, PERF_ANY_EVENT,
			      &number);
}

static int tear_down(void **state)
{
	struct rig *rig = *state;
	perf_merge_deinit(&rig->merge);
	fake_ring_deinit(&rig->ring);
	test_free(rig);
	return 0;
}

static void write_and_drain(struct rig *rig)
{
	struct error error;
	write_sample(rig);
	assert_ok(perf_merge_drain(&rig->merge, UINT64_MAX, &error), &error);
}

TEST(nothing_is_lost_or_changed_while_a_handler_is_held_up)
{
	struct rig *rig = *state;
	rig->arrivals = 30 * SAMPLES_THAT_FIT;
	rig->bytes_max = PLENTY;
	write_and_drain(rig);
	assert_int_equal(rig->delivered, 1 + 30 * SAMPLES_THAT_FIT);
	assert_int_equal(rig->merge.spilled_bytes, 0);
	assert_int_equal(rig->recalls, 1);
	assert_int_equal(rig->merge.malformed, 0);
}

TEST(what_exceeds_the_limit_is_counted_as_lost)
{
	struct rig *rig = *state;
	rig->arrivals = 30 * SAMPLES_THAT_FIT;
	rig->bytes_max = 1 << 20;
	write_and_drain(rig);
	write_and_drain(rig);
	/* That many fit only because the unused parts of their stacks were left behind. */
	assert_true(rig->delivered > rig->bytes_max / STACK_ROOM + SAMPLES_THAT_FIT);
	assert_true(rig->lost > 0);
	assert_int_equal(rig->delivered + rig->lost, rig->written);
}

TEST(a_sample_that_waits_beyond_the_horizon_may_be_spilled)
{
	struct rig *rig = *state;
	struct error error;
	for (int i = 0; i < SAMPLES_THAT_FIT; i++)
		write_sample(rig);
	assert_ok(perf_merge_drain(&rig->merge, 1, &error), &error);
	perf_merge_spill(&rig->merge, PLENTY);
	assert_true(rig->merge.spilled_bytes > 0);
	write_and_drain(rig);
	assert_int_equal(rig->delivered, rig->written);
}

TEST(a_handler_that_is_merely_outrun_gets_no_memory)
{
	struct rig *rig = *state;
	for (int i = 0; i < 100; i++)
		write_and_drain(rig);
	for (int i = 0; i < SAMPLES_THAT_FIT; i++)
		write_sample(rig);
	perf_merge_spill(&rig->merge, PLENTY);
	assert_int_equal(rig->merge.spilled_bytes, 0);
	perf_merge_spill(&rig->merge, PLENTY);
	assert_true(rig->merge.spilled_bytes > 0);
}

#define RIGGED(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(nothing_is_lost_or_changed_while_a_handler_is_held_up),
		RIGGED(what_exceeds_the_limit_is_counted_as_lost),
		RIGGED(a_sample_that_waits_beyond_the_horizon_may_be_spilled),
		RIGGED(a_handler_that_is_merely_outrun_gets_no_memory),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
