/* What is found in passes and in bounded memory must be what keeping everything would give. */
#include "base/sorted.h"
#include "cli/load.h"
#include "report/analysis/longest_waits.h"
#include "report/analysis/percentile.h"
#include "report/report.h"
#include "tests/support/busy_server.h"
#include "tests/support/scene.h"
#include "tests/support/unit.h"

static struct scene scene;
static struct report_options options;
static struct report report = {.options = &options};
static struct error error;

static int set_up(void **state UNUSED)
{
	struct busy_server server = BUSY_SERVER_DEFAULTS;
	server.length = 200 * NS_PER_MS;
	server.segment_length = 40 * NS_PER_MS;
	server.fork_rate = 1000;
	server.has_wakers = true;
	scene_create_file(&scene);
	TRY(busy_server_write(&server, scene.file, &error));
	TRY(report_options_parse(&options, 2, (char *[]){"flamerec-report", scene.path, NULL},
				 &error));
	TRY(profile_load(&report.profile, &report.recording, &options.shared, LOAD_TIMELINE,
			 &error));
	return profile_matcher_init(&report.matcher, &report.profile);
}

static int tear_down(void **state UNUSED)
{
	report_deinit(&report);
	report_options_deinit(&options);
	scene_deinit(&scene);
	return 0;
}

TEST(percentiles_are_exact_at_every_magnitude)
{
	for (unsigned shift = 0; shift < 64; shift += 7) {
		AUTO_VECTOR VECTOR(uint64_t) values = {0};
		for (uint64_t i = 0; i < 999; i++)
			assert_int_equal(vector_append(&values, hash_pair(i, shift) >> shift), 0);
		vector_sort(&values, sorted_compare_u64);
		for (unsigned percent = 1; percent <= 100; percent += 33) {
			CLEANUP(percentile_deinit)
			struct percentile percentile = {.percent = percent};
			unsigned passes = 0;
			do {
				vector_for_each(value, &values)
					assert_int_equal(percentile_add(&percentile, *value), 0);
				passes++;
			} while (percentile_end_pass(&percentile));
			assert_int_equal(percentile.value,
					 values.items[percent * 10 - 1 - percent / 100]);
			assert_true(passes <= 2 || percentile.value >= 1 << 26);
		}
	}
}

struct order {
	VECTOR(uint64_t) numbers;
	uint64_t time;
};

static int note_event(void *context, const struct timeline_event *event)
{
	struct order *order = context;
	uint64_t time = event->is_sample ? event->sample.time : event->interval.start;
	assert_true(time >= order->time);
	order->time = time;
	return vector_append(&order->numbers, event->number);
}

/* Gives the number of late events. */
static uint64_t walk_in_batches(size_t batch, uint64_t limit, struct order *order)
{
	CLEANUP(timeline_walk_deinit)
	struct timeline_walk walk = {&report.matcher, &options.shared.query, true, limit,
				     .batch = batch};
	assert_ok(timeline_walk_prepare(&walk, &error), &error);
	assert_ok(timeline_walk_run(&walk, note_event, order, &error), &error);
	assert_int_equal(order->numbers.count, MIN(walk.count, limit));
	return walk.late.count;
}

TEST(the_order_of_events_does_not_depend_on_how_many_are_held)
{
	static const uint64_t limits[] = {1, 10, 5000, UINT64_MAX};
	AUTO_VECTOR struct order whole = {0};
	assert_int_equal(walk_in_batches(SIZE_MAX, UINT64_MAX, &whole), 0);
	for (size_t batch = 1; batch <= 2500; batch *= 50)
		for (size_t i = 0; i < ARRAY_LENGTH(limits); i++) {
			AUTO_VECTOR struct order order = {0};
			assert_true(walk_in_batches(batch, limits[i], &order) > 0);
			assert_memory_equal(order.numbers.items, whole.numbers.items,
					    order.numbers.count * sizeof(uint64_t));
		}
}

struct all_waits {
	VECTOR(struct wait) waits;
};

static int keep_wait(void *all, const struct wait *wait)
{
	return vector_append(&((struct all_waits *)all)->waits, *wait);
}

static void find_longest(struct longest_waits *longest, const struct all_waits *all)
{
	longest->matcher = &report.matcher;
	do {
		vector_for_each(wait, &all->waits)
			assert_int_equal(longest_waits_add(longest, wait), 0);
		assert_int_equal(longest_waits_end_pass(longest), 0);
	} while (longest_waits_need_pass(longest));
}

/* Follows the wakers by looking at every wait, and gives the number of links. */
static size_t check_chain(const struct wait_chain *chain, const struct all_waits *all)
{
	const struct sched_interval *wait = &chain->first.interval;
	uint64_t start = wait->start, end = wait->end;
	size_t links = 0;
	for (; links < WAIT_CHAIN_MAX && wait->state != TASK_RUNNABLE; links++) {
		uint32_t waker = wait->waker.thread;
		uint64_t most = 0;
		vector_for_each(other, &all->waits) {
			uint64_t from = MAX(start, other->interval.start),
				 to = MIN(end, other->interval.end);
			if (other->interval.thread == waker && to > from + most) {
				most = to - from;
				wait = &other->interval;
			}
		}
		if (!most || most < (end - start) / 100 * 20)
			break;
		assert_true(links < chain->links.count);
		assert_int_equal(chain->links.items[links].overlap, most);
		assert_int_equal(chain->links.items[links].wait.interval.start, wait->start);
		start = MAX(start, wait->start);
		end = MIN(end, wait->end);
	}
	assert_int_equal(chain->links.count, links);
	return links;
}

TEST(the_longest_waits_and_their_chains_are_those_of_a_search_through_all)
{
	AUTO_VECTOR struct all_waits all = {0};
	assert_ok(waits_replay(&report.profile, keep_wait, &all, &error), &error);
	CLEANUP(longest_waits_deinit)
	struct longest_waits every = {.limit = SIZE_MAX, .alike_max = SIZE_MAX};
	CLEANUP(longest_waits_deinit) struct longest_waits few = {.limit = 50, .alike_max = 50};
	find_longest(&every, &all);
	find_longest(&few, &all);
	assert_int_equal(every.chains.count, all.waits.count);
	assert_int_equal(few.chains.count, 50);
	for (size_t i = 0; i < few.chains.count; i++)
		assert_int_equal(wait_length(&few.chains.items[i].first),
				 wait_length(&every.chains.items[i].first));
	size_t deepest = 0;
	for (size_t i = 0; i < every.chains.count; i += 13) {
		size_t links = check_chain(&every.chains.items[i], &all);
		deepest = MAX(deepest, links);
	}
	assert_true(deepest >= 3);
}

/* A checksum of all that a result with that much detail can show, whatever the order. */
static uint64_t sum_shown(const struct profile *profile, enum profile_waker_detail detail)
{
	uint64_t sum = 0;
	vector_for_each(entry, &profile->entries) {
		uint64_t hash = hash_pair(id_map_key(entry->thread, entry->stack),
					  id_map_key(entry->state, entry->waker.stack));
		if (detail == WAKERS_BY_NAME)
			hash = hash_pair(hash, (uintptr_t)entry->waker_comm);
		if (detail == WAKERS_OF_SLEEPS && entry->state != TASK_RUNNABLE)
			hash = hash_pair(hash, entry->waker.thread);
		sum += hash * (entry->ns + (entry->count << 40));
	}
	return sum;
}

TEST(many_pairs_of_threads_keep_just_what_a_result_shows_of_wakers)
{
	struct profile profiles[WAKERS_BY_THREAD + 1] = {0};
	const struct profile *whole = &profiles[WAKERS_BY_THREAD];
	for (enum profile_waker_detail detail = 0; detail <= WAKERS_BY_THREAD; detail++) {
		profiles[detail].waker_detail = detail;
		assert_ok(profile_aggregate(&profiles[detail], &report.recording,
					    &options.shared.filter, GROUP_BY_THREAD, &error),
			  &error);
	}
	for (enum profile_waker_detail detail = 0; detail < WAKERS_BY_THREAD; detail++) {
		assert_true(profiles[detail].entries.count < whole->entries.count);
		assert_int_equal(sum_shown(&profiles[detail], detail), sum_shown(whole, detail));
	}
	for (size_t i = 0; i < ARRAY_LENGTH(profiles); i++)
		profile_deinit(&profiles[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_exact_at_every_magnitude),
		cmocka_unit_test(the_order_of_events_does_not_depend_on_how_many_are_held),
		cmocka_unit_test(
			the_longest_waits_and_their_chains_are_those_of_a_search_through_all),
		cmocka_unit_test(many_pairs_of_threads_keep_just_what_a_result_shows_of_wakers),
	};
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
