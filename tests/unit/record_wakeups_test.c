/* How often new threads and processes may wake the recorder. */
#include "base/units.h"
#include "record/wakeups.h"
#include "tests/support/unit.h"

#define STEP (100 * NS_PER_US)

struct scene {
	struct wakeups wakeups;
	struct wakeup_counts seen;
	uint64_t now;
	uint64_t threads;
};

/* Starts a thread every `interval` for `duration`. Returns how often the recorder woke. */
static uint64_t play(struct scene *scene, uint64_t interval, uint64_t duration)
{
	uint64_t woken = 0;
	for (uint64_t end = scene->now + duration; scene->now < end; scene->now += STEP) {
		bool is_born = scene->now % interval == 0;
		scene->threads += is_born;
		if (scene->wakeups.is_paused ? scene->now < scene->wakeups.pause_end : !is_born)
			continue;
		woken++;
		if (!scene->wakeups.is_paused)
			wakeups_fire(&scene->wakeups, scene->now, scene->seen);
		wakeups_poll(&scene->wakeups, scene->now, scene->seen);
		scene->seen.threads = scene->threads;
	}
	return woken;
}

TEST(a_long_flood_wakes_the_recorder_forty_times_a_second_until_it_brings_a_module)
{
	struct scene scene = {.now = NS_PER_S};
	assert_in_range(play(&scene, STEP, NS_PER_S), 100, 200);
	assert_int_equal(play(&scene, STEP, NS_PER_S), 40);
	scene.seen.modules++;
	play(&scene, STEP, 25 * NS_PER_MS);
	assert_in_range(scene.wakeups.pause_end - scene.now, 0, 2 * NS_PER_MS);
}

TEST(after_a_flood_each_new_process_is_seen_at_once_again)
{
	struct scene scene = {.now = NS_PER_S};
	play(&scene, STEP, NS_PER_S);
	play(&scene, 1000 * NS_PER_S, 100 * NS_PER_MS);
	assert_false(scene.wakeups.is_paused);
	/* Each wakes the recorder once for itself, and once at the end of a short pause. */
	assert_int_equal(play(&scene, 20 * NS_PER_MS, NS_PER_S), 2 * 50);
}

TEST(with_no_rings_to_fire_the_recorder_still_looks_every_10_ms)
{
	struct scene scene = {.now = NS_PER_S};
	wakeups_shed(&scene.wakeups, scene.now);
	play(&scene, STEP, NS_PER_S);
	play(&scene, 1000 * NS_PER_S, 100 * NS_PER_MS);
	assert_int_equal(play(&scene, 1000 * NS_PER_S, NS_PER_S), 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_long_flood_wakes_the_recorder_forty_times_a_second_until_it_brings_a_module),
		cmocka_unit_test(after_a_flood_each_new_process_is_seen_at_once_again),
		cmocka_unit_test(with_no_rings_to_fire_the_recorder_still_looks_every_10_ms),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
