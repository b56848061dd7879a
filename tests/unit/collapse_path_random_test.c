/*
 * For any events, the critical path is continuous, has no loop, and covers its span exactly once.
 * The events come from fixed seeds. Some runs are orderly but for their losses; in others, threads
 * wake each other in circles, run after their exits, and step back in time.
 */
#include <inttypes.h>

#include "event/info.h"
#include "profile/critical_path.h"
#include "profile/timeline.h"
#include "tests/support/family_scene.h"
#include "tests/support/folding.h"

enum {
	SEEDS = 300,
	EVENTS = 1500,
	ROOT = 100, /* it lives from the start to the end */
	TIDS = 7,
};

struct play {
	struct scene scene;
	unsigned short random[3];
	unsigned disorder; /* the percentage of events that ignore their thread's state */
	bool has_wakers;
	uint64_t now;
	enum task_state states[TIDS]; /* TASK_UNKNOWN for one that does not exist */
	uint32_t pids[TIDS];
};

static uint32_t below(struct play *play, uint32_t limit)
{
	return (uint32_t)nrand48(play->random) % limit;
}

static uint32_t pick_running(struct play *play)
{
	uint32_t index = below(play, TIDS);
	for (int tries = 0; tries < TIDS && play->states[index] != TASK_RUNNING; tries++)
		index = below(play, TIDS);
	return index;
}

static void start_thread(struct play *play, uint32_t index, uint64_t time)
{
	uint32_t creator = pick_running(play);
	play->pids[index] =
		below(play, 2) && play->pids[creator] ? play->pids[creator] : ROOT + index;
	play->states[index] = TASK_RUNNING;
	/* Now and then the fork is lost. */
	if (below(play, 8))
		scene_fork(&play->scene, time, ROOT + creator, play->pids[index], ROOT + index,
			   "task");
	else
		scene_in(&play->scene, time, ROOT + index);
}

static void act_running(struct play *play, uint32_t index, uint64_t time)
{
	static const char *const stacks[] = {"",     "wait4",	    "pthread_join", "nanosleep",
					     "read", "posix_spawn", "poll",	    "k:futex_wait"};
	uint32_t choice = below(play, 10), tid = ROOT + index;
	if (choice < 6) {
		play->states[index] = TASK_RUNNABLE + below(play, TASK_STATE_COUNT - TASK_RUNNABLE);
		scene_out(&play->scene, time, tid, play->states[index],
			  stacks[below(play, ARRAY_LENGTH(stacks))]);
	} else if (choice == 6 && index) {
		play->states[index] = TASK_UNKNOWN;
		scene_exit(&play->scene, time, tid);
	} else if (choice == 7 && play->pids[index] == tid) {
		scene_exec(&play->scene, time, tid, "program");
	} else {
		scene_samples(&play->scene, time, tid, "work", 1);
	}
}

static void act(struct play *play)
{
	uint32_t index = below(play, TIDS);
	enum task_state state = play->states[index];
	uint64_t time = play->now;
	if (below(play, 100) < play->disorder) {
		state = below(play, TASK_STATE_COUNT);
		time -= below(play, 2) * below(play, MS);
	}
	if (state == TASK_UNKNOWN && index) {
		start_thread(play, index, time);
	} else if (state <= TASK_RUNNING) {
		act_running(play, index, time);
	} else if (state != TASK_RUNNABLE && play->has_wakers && below(play, 4)) {
		play->states[index] = TASK_RUNNABLE;
		scene_wake(&play->scene, time, ROOT + index,
			   below(play, 8) ? ROOT + pick_running(play) : 0, "wake");
	} else {
		play->states[index] = TASK_RUNNING;
		scene_in(&play->scene, time, ROOT + index);
	}
}

static void lose_events(struct play *play)
{
	uint64_t since = play->now;
	play->now += below(play, 3 * MS);
	play->states[below(play, TIDS)] = TASK_RUNNING;
	scene_loss(&play->scene, below(play, LOSS_DAMAGE), since, play->now, 1);
}

static void write_play(struct play *play)
{
	struct scene *scene = &play->scene;
	scene_begin(scene, 0);
	scene_info(scene, INFO_WAKERS, play->has_wakers ? "target" : "off");
	scene_info(scene, INFO_EXIT_STATUS, "0");
	scene_child(scene, 0, 0, ROOT, "root");
	play->states[0] = TASK_RUNNING;
	play->pids[0] = ROOT;
	play->now = 30 * MS;
	for (int i = 0; i < EVENTS; i++) {
		/* Events at the same instant are what could send a walk round in a circle. */
		play->now += below(play, 3) ? below(play, MS) : 0;
		if (below(play, 60))
			act(play);
		else
			lose_events(play);
	}
	play->now += MS;
	scene_exit(scene, play->now, ROOT);
	scene_end(scene, play->now);
}

struct coverage {
	VECTOR(struct sched_interval) intervals;
};

static int take_interval(void *context, const struct sched_interval *interval)
{
	return vector_append(&((struct coverage *)context)->intervals, *interval);
}

static int compare_starts(const void *first, const void *second)
{
	const struct sched_interval *a = first, *b = second;
	return COMPARE(a->start, b->start);
}

/* The intervals on the path meet end to end, and the thread changes only at a hand-off. */
static void assert_covers(const struct folding *folding, uint64_t from, uint64_t to)
{
	const struct critical_path *path = folding->profile.path;
	struct error error = {0};
	AUTO_VECTOR struct coverage coverage = {0};
	assert_ok(timeline_replay(&folding->profile,
				  &(struct timeline_consumer){&coverage, .interval = take_interval},
				  &error),
		  &error);
	vector_sort(&coverage.intervals, compare_starts);
	uint64_t reached = scene_time(from), changes = 0, weighed = 0;
	vector_for_each(interval, &coverage.intervals) {
		assert_int_equal(interval->start, reached);
		assert_true(interval->end > reached);
		reached = interval->end;
		if (interval == coverage.intervals.items || interval[-1].thread == interval->thread)
			continue;
		assert_int_not_equal(path_mark_unpack(interval->mark).link, LINK_NONE);
		changes++;
	}
	assert_int_equal(reached, scene_time(to));
	assert_true(changes <= path->hand_offs);
	for (const char *line = folding->lines; *line; line = strchr(line, '\n') + 1)
		weighed += strtoull(memrchr(line, ' ', strcspn(line, "\n")), NULL, 10);
	assert_int_equal(weighed, scene_time(to) - scene_time(from));
	assert_int_equal(path->duration, weighed);
}

TEST(any_path_is_continuous_and_covers_its_span_once)
{
	uint64_t hand_offs = 0, guessed = 0, lost = 0;
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct play play = {.scene.recording = 1,
				    .random = {(unsigned short)seed, 1, 2},
				    .disorder = seed % 3 * 20,
				    .has_wakers = seed % 2};
		sorter_memory = seed % 4 < 2 ? 512 : 1 << 20;
		write_play(&play);
		FOLDING(whole, &play.scene, "--critical-path --unit ns");
		if (!strncmp(whole.lines, "error: ", strlen("error: ")))
			fail_msg("seed %u: %s", seed, whole.lines);
		assert_covers(&whole, 0, play.now);
		hand_offs += whole.profile.path->hand_offs;
		guessed += whole.profile.path->guessed_hand_offs;
		lost += whole.profile.path->wait_ns[PATH_WAIT_LOST] != 0;

		uint64_t from = below(&play, (uint32_t)play.now);
		uint64_t to = from + 1 + below(&play, (uint32_t)(play.now - from));
		CLEANUP(buffer_deinit) struct buffer flags = {0};
		buffer_printf(&flags,
			      "--critical-path=%d --unit ns --time %" PRIu64 "us,%" PRIu64 "us",
			      ROOT, from, to);
		FOLDING(part, &play.scene, buffer_text(&flags));
		assert_covers(&part, from, to);
		scene_deinit(&play.scene);
	}
	print_message("# %" PRIu64 " hand-offs, %" PRIu64 " guessed; %" PRIu64
		      " paths with losses\n",
		      hand_offs, guessed, lost);
	/* The plays did reach the cases that they are for. */
	assert_true(hand_offs / 5 > SEEDS && guessed > SEEDS && lost > SEEDS / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_path_is_continuous_and_covers_its_span_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
