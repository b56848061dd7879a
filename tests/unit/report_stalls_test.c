#include "base/hash.h"
#include "event/info.h"
#include "tests/support/story.h"

#define LOOP "main;loop;"
#define POLL LOOP "libc:epoll_wait;k:ep_poll"
#define IDLE POLL ";k:schedule"
#define QUEUE LOOP "take_job;libc:pthread_cond_wait;k:futex_wait;k:schedule"
#define FAST LOOP "serve;get"
#define SLOW LOOP "serve;keys"
#define SYNC LOOP "serve;save;libc:fsync;k:io_schedule"

enum {
	SERVER = 101
};

/* A thread whose life is told step by step. */
struct actor {
	struct story *story;
	uint32_t tid;
	const char *idle; /* the stack of its idle wait; NULL for none */
	double ms;
	uint64_t draws;
};

static struct actor start(struct story *story, const char *idle)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, SERVER, "server");
	return (struct actor){story, SERVER, .idle = idle};
}

static void block(struct actor *actor, double ms, enum task_state state, const char *stack)
{
	story_wait(actor->story, actor->ms, actor->tid, state, stack);
	story_run(actor->story, actor->ms += ms, actor->tid);
}

static void rest(struct actor *actor, double ms)
{
	block(actor, ms, actor->idle ? TASK_SLEEPING : TASK_BLOCKED, actor->idle);
}

static void work(struct actor *actor, int ms, const char *stack)
{
	story_samples(actor->story, actor->ms + 0.5, actor->tid, ms, stack);
	actor->ms += ms;
}

/* Jobs of 1 ms, with 4 ms of rest before and after each. */
static void serve(struct actor *actor, int jobs)
{
	rest(actor, 4);
	for (int i = 0; i < jobs; i++) {
		work(actor, 1, FAST);
		rest(actor, 4);
	}
}

/* It never sleeps, and one sample in fifty finds it in its idle wait. */
static void saturate(struct actor *actor, int ms)
{
	for (int i = 0; i < ms; i++) {
		uint64_t draw = hash_pair(actor->draws++, 0) % 50;
		work(actor, 1, !draw ? POLL : draw < 20 ? LOOP "serve;reply" : FAST);
	}
}

static void end(struct actor *actor)
{
	story_end(actor->story, actor->ms);
}

static const json_t *expect_stalls(struct story *story, const char *flags, uint64_t count)
{
	char all[128];
	(void)snprintf(all, sizeof(all), "--view stalls%s", flags);
	const json_t *result = story_json(story, all);
	assert_count(result, "stall_count", count);
	return count ? story_element(result, "stalls", 0) : result;
}

/* Follows the summary's pointer, if it has one. */
static void assert_pointer(struct story *story, bool expected)
{
	bool points = strstr(story_text(story, ""), "report --view stalls");
	assert_int_equal(points, expected);
	if (points)
		assert_true(value_count_at(story_json(story, "--view stalls"), "stall_count"));
}

static void assert_span(const json_t *stall, double start_ms, uint64_t ms)
{
	assert_count(stall, "start_ns", (uint64_t)(start_ms * STORY_MS));
	assert_count(stall, "duration_ns", ms * STORY_MS);
}

STORY_TEST(one_slow_job_is_found_among_thousands)
{
	struct actor server = start(story, IDLE);
	serve(&server, 1500);
	double began = server.ms;
	work(&server, 20, SLOW ";match");
	work(&server, 60, SLOW ";next");
	work(&server, 20, LOOP "reply");
	serve(&server, 1500);
	end(&server);
	const json_t *stall = expect_stalls(story, "", 1);
	assert_span(stall, began, 100);
	assert_count(stall, "thread.tid", SERVER);
	assert_count(stall, "usual_ns", STORY_MS);
	assert_count(stall, "running_ns", 100 * STORY_MS);
	assert_text(stall, "state", "running");
	assert_text(stall, "where", "loop > serve > keys > next");
	assert_string_equal(json_string_value(story_element(stall, "stack", 4)), "next");
	assert_true(json_number_value(value_at(stall, "stack_percent")) == 60);
	assert_contains(
		story_text(story, "--view stalls"),
		"server/101 for 100 ms from 7.504000 s (usually 1.00 ms): 100 ms running\n");
	assert_text(expect_stalls(story, " --hide ^(loop|next)$", 1), "where",
		    "main > serve > keys");
	assert_pointer(story, true);
}

STORY_TEST(a_stall_says_whether_it_ran_was_blocked_or_queued)
{
	struct actor server = start(story, IDLE);
	serve(&server, 100);
	for (int i = 0; i < 100; i++) {
		work(&server, 1, SLOW);
		block(&server, 2, TASK_UNINTERRUPTIBLE, SYNC);
	}
	serve(&server, 100);
	block(&server, 200, TASK_RUNNABLE, FAST);
	serve(&server, 100);
	block(&server, 40, TASK_RUNNABLE, FAST);
	serve(&server, 100);
	block(&server, 90, TASK_STOPPED, IDLE);
	serve(&server, 100);
	end(&server);
	const json_t *stall = expect_stalls(story, "", 3);
	assert_text(stall, "state", "uninterruptible");
	assert_text(stall, "cause", "disk");
	assert_text(stall, "where", "serve > save > fsync");
	assert_count(stall, "blocked_ns", 200 * STORY_MS);
	assert_count(stall, "running_ns", 100 * STORY_MS);
	assert_count(story_element(story->result, "stalls", 1), "queued_ns", 200 * STORY_MS);
	assert_text(story_element(story->result, "stalls", 2), "cause", "stopped");
	assert_text(expect_stalls(story, " --state runnable", 1), "state", "runnable");
	expect_stalls(story, " --limit 1", 3);
	assert_int_equal(json_array_size(value_at(story->result, "stalls")), 1);
}

STORY_TEST(a_wait_inside_a_job_is_not_the_idle_wait_however_common)
{
	struct actor server = start(story, QUEUE);
	for (int job = 0; job < 60; job++) {
		rest(&server, job == 10 ? 5000 : 100);
		for (int query = 0; query < 8; query++)
			block(&server, job == 30 && !query ? 400 : 1, TASK_SLEEPING,
			      LOOP "serve;ask_database;libc:recv;k:sk_wait_data");
	}
	rest(&server, 1);
	end(&server);
	const json_t *stall = expect_stalls(story, "", 1);
	assert_count(stall, "duration_ns", 407 * STORY_MS);
	assert_text(stall, "cause", "network");
	assert_pointer(story, true);
}

STORY_TEST(steady_jobs_are_no_stalls_however_long)
{
	struct actor server = start(story, IDLE);
	for (int job = 0; job < 100; job++) {
		rest(&server, job % 2 ? 1 : 30);
		work(&server, 40 + job, SLOW);
		work(&server, 60, FAST);
	}
	rest(&server, 9000);
	end(&server);
	assert_count(expect_stalls(story, "", 0), "pool_count", 1);
	assert_contains(story_text(story, "--view stalls"), "No stalls: ");
	assert_pointer(story, false);
}

STORY_TEST(a_batch_job_has_no_idle_wait)
{
	struct actor job = start(story, NULL);
	for (int i = 0; i < 300; i++) {
		block(&job, 1, TASK_UNINTERRUPTIBLE, SYNC);
		block(&job, 1, TASK_SLEEPING, "main;print;libc:write;k:pipe_write");
		work(&job, i == 150 ? 900 : 1, SLOW);
	}
	end(&job);
	assert_count(expect_stalls(story, "", 0), "pool_count", 0);
	assert_contains(story_text(story, "--view stalls"), "No thread kept coming back");
	assert_pointer(story, false);
}

STORY_TEST(a_shell_that_waits_for_its_commands_is_not_stalled)
{
	struct actor shell = start(story, "main;run;libc:read;k:pipe_read");
	for (int i = 0; i < 100; i++) {
		rest(&shell, 2);
		block(&shell, i == 50 ? 3000 : 1, TASK_SLEEPING,
		      "main;run;reap;libc:wait4;k:do_wait");
	}
	rest(&shell, 2);
	end(&shell);
	expect_stalls(story, "", 0);
	assert_pointer(story, false);
}

STORY_TEST(saturation_is_no_stall)
{
	struct actor server = start(story, IDLE);
	serve(&server, 1000);
	saturate(&server, 20000);
	serve(&server, 1000);
	end(&server);
	assert_true(
		value_count_at(story_element(expect_stalls(story, "", 0), "pools", 0), "backlogs"));
	assert_contains(story_text(story, "--view stalls"), "server was saturated at times");
	assert_pointer(story, false);
}

STORY_TEST(a_slow_job_is_measured_exactly_in_a_thread_that_never_sleeps)
{
	struct actor server = start(story, IDLE);
	saturate(&server, 5000);
	work(&server, 70, SLOW);
	work(&server, 1, "");
	block(&server, 9, TASK_RUNNABLE, SLOW);
	work(&server, 70, SLOW);
	saturate(&server, 5000);
	end(&server);
	const json_t *stall = expect_stalls(story, "", 1);
	assert_span(stall, 5000, 150);
	assert_unmeasured(stall, "usual_ns");
}

STORY_TEST(the_summary_tells_a_slow_job_from_the_saturation_around_it)
{
	struct actor server = start(story, IDLE);
	serve(&server, 500);
	saturate(&server, 5000);
	work(&server, 200, SLOW);
	saturate(&server, 5000);
	serve(&server, 500);
	end(&server);
	assert_pointer(story, true);
}

/* An interpreter spends so little of its time in the idle wait that no sample finds it there. */
static void read_and_write(struct actor *server, int ms)
{
	for (int i = 0; i < ms; i++)
		work(server, 1,
		     i % 8 ? i % 3 ? FAST : LOOP "parse" : LOOP "libc:read;k:sock_read_iter");
}

STORY_TEST(a_burst_of_requests_is_no_stall_on_a_quiet_server)
{
	struct actor server = start(story, IDLE);
	serve(&server, 100);
	read_and_write(&server, 2000);
	serve(&server, 100);
	end(&server);
	assert_count(story_element(expect_stalls(story, "", 0), "pools", 0), "backlogs", 1);
	assert_pointer(story, false);
}

STORY_TEST(a_long_call_counts_once_although_the_thread_is_hardly_ever_seen_idle)
{
	struct actor server = start(story, IDLE);
	serve(&server, 1);
	read_and_write(&server, 2000);
	for (int i = 0; i < 8; i++) {
		work(&server, 1, SLOW);
		work(&server, 24, SLOW ";next");
	}
	read_and_write(&server, 2000);
	serve(&server, 1);
	end(&server);
	assert_span(expect_stalls(story, "", 1), 2009, 200);
}

STORY_TEST(the_summary_does_not_point_to_a_busy_threads_batches)
{
	struct actor server = start(story, NULL);
	for (int batch = 0; batch < 100; batch++) {
		for (int job = 0; job < 40; job++)
			rest(&server, 0.1);
		work(&server, 60 + batch % 30, FAST);
	}
	rest(&server, 1);
	end(&server);
	assert_pointer(story, false);
}

STORY_TEST(a_backlog_of_jobs_from_a_queue_is_no_stall)
{
	struct actor worker = start(story, QUEUE);
	/* As in a queue near its capacity, a busy period has over n jobs with a chance of n^-0.5.
	 */
	for (int period = 0; period < 500; period++) {
		double chance = (double)(hash_pair(worker.draws++, 0) % 950 + 50) / 1000;
		rest(&worker, 1);
		work(&worker, (int)(1 / (chance * chance)), FAST);
	}
	rest(&worker, 1);
	end(&worker);
	expect_stalls(story, "", 0);
	assert_pointer(story, false);
}

static void start_up_and_shut_down(struct actor *server)
{
	story_send(server->story, 0,
		   (struct event){EVENT_TASK, SERVER,
				  .task = {TASK_EXECUTED, SCENE_PID, .comm = "server"}});
	block(server, 1, TASK_BLOCKED, NULL);
	work(server, 500, "main;load");
	serve(server, 300);
	work(server, 80, SLOW);
	serve(server, 300);
	work(server, 500, "main;store");
	block(server, 1, TASK_BLOCKED, NULL);
	work(server, 500, "main;store");
	story_send(server->story, server->ms, (struct event){EVENT_EXIT, .tid = SERVER});
	end(server);
	assert_count(expect_stalls(server->story, "", 1), "duration_ns", 80 * STORY_MS);
}

STORY_TEST(start_up_and_shut_down_are_no_stalls)
{
	struct actor server = start(story, IDLE);
	start_up_and_shut_down(&server);
	assert_pointer(story, true);
}

STORY_TEST(the_summary_does_not_point_to_start_up_or_shut_down)
{
	struct actor server = start(story, IDLE);
	block(&server, 300, TASK_SLEEPING, "main;libc:nanosleep");
	work(&server, 500, "main;load");
	serve(&server, 300);
	work(&server, 500, "main;store");
	block(&server, 300, TASK_UNINTERRUPTIBLE, SYNC);
	story_send(story, server.ms, (struct event){EVENT_EXIT, .tid = SERVER});
	end(&server);
	assert_pointer(story, false);
}

STORY_TEST(nor_are_they_where_waits_have_no_stacks)
{
	struct actor server = start(story, NULL);
	start_up_and_shut_down(&server);
	assert_unmeasured(story_element(story->result, "pools", 0), "idle_wait");
	assert_pointer(story, true);
}

STORY_TEST(with_few_stacks_a_long_poll_is_idle_and_a_long_sleep_is_not)
{
	struct actor server = start(story, NULL);
	serve(&server, 300);
	block(&server, 900, TASK_SLEEPING, IDLE);
	for (int i = 0; i < 2; i++) {
		serve(&server, 300);
		block(&server, 200, TASK_SLEEPING, "main;libc:nanosleep");
	}
	serve(&server, 300);
	end(&server);
	assert_text(expect_stalls(story, "", 2), "cause", "timer");
	assert_pointer(story, true);
}

STORY_TEST(a_thread_that_never_came_back_is_still_stalled)
{
	struct actor server = start(story, IDLE);
	serve(&server, 100);
	story_wait(story, server.ms, SERVER, TASK_SLEEPING, SLOW ";libc:pthread_mutex_lock");
	story_end(story, server.ms + 700);
	const json_t *stall = expect_stalls(story, "", 1);
	assert_span(stall, server.ms, 700);
	assert_true(json_is_true(value_at(stall, "unfinished")));
	assert_text(stall, "cause", "lock");
	assert_pointer(story, true);
}

STORY_TEST(a_worker_with_few_jobs_is_judged_by_its_pool)
{
	struct actor worker = start(story, QUEUE);
	for (uint32_t i = 0; i < 8; i++) {
		char comm[16];
		(void)snprintf(comm, sizeof(comm), "worker-%u", i);
		story_send(story, worker.ms,
			   (struct event){EVENT_TASK, worker.tid = 200 + i,
					  .task = {TASK_FORKED, SCENE_PID, SERVER, .comm = comm}});
		story_run(story, worker.ms, worker.tid);
		serve(&worker, 3);
		work(&worker, i == 5 ? 60 : 1, SLOW);
		story_wait(story, worker.ms, worker.tid, TASK_SLEEPING, QUEUE);
	}
	story_end(story, worker.ms + 5);
	assert_text(expect_stalls(story, "", 1), "thread.comm", "worker-5");
	assert_text(story_element(story->result, "pools", 0), "comm", "worker-*");
	assert_count(story_element(story->result, "pools", 0), "thread_count", 8);
}

STORY_TEST(a_worker_whose_jobs_are_all_long_is_not_judged_by_its_pool)
{
	struct actor worker = start(story, QUEUE);
	story_thread(story, 102, "server");
	story_wait(story, 0, 102, TASK_SLEEPING, QUEUE);
	serve(&worker, 200);
	story_wait(story, worker.ms, SERVER, TASK_SLEEPING, QUEUE);
	story_run(story, worker.ms, worker.tid = 102);
	for (int i = 0; i < 6; i++) {
		work(&worker, 80, SLOW);
		rest(&worker, 10);
	}
	end(&worker);
	expect_stalls(story, "", 0);
}

STORY_TEST(lost_switches_make_no_stall)
{
	struct actor server = start(story, IDLE);
	serve(&server, 100);
	uint64_t since = (1000 + (uint64_t)server.ms) * STORY_MS + 1;
	story_send(
		story, server.ms,
		(struct event){EVENT_LOSS, .cpu = EVENT_NO_CPU,
			       .loss = {LOSS_TIMING, since, since + 299 * STORY_MS, .count = 120}});
	work(&server, 300, FAST);
	work(&server, 1, POLL);
	serve(&server, 100);
	end(&server);
	expect_stalls(story, "", 0);
}

STORY_TEST(filters_choose_among_whole_stalls)
{
	struct actor server = start(story, IDLE);
	serve(&server, 199);
	work(&server, 100, SLOW);
	serve(&server, 200);
	work(&server, 50, LOOP "serve;sort");
	serve(&server, 200);
	work(&server, 15, SLOW);
	serve(&server, 200);
	end(&server);
	expect_stalls(story, "", 2);
	assert_span(expect_stalls(story, " --time 1010ms,1020ms", 1), 999, 100);
	assert_text(expect_stalls(story, " --grep sort", 1), "where", "main > loop > serve > sort");
	assert_span(expect_stalls(story, " --exclude sort", 1), 999, 100);
	expect_stalls(story, " --min-wait 12ms", 3);
	expect_stalls(story, " --min-wait 60ms", 1);
	assert_contains(story_text(story, "--view stalls --time 0,500ms"),
			"No stall passed the filters");
	assert_int_equal(story_try(story, "--view stalls --comm absent"), -ENODATA);
	assert_int_equal(story_try(story, "--view stalls --time 99s,"), -ENODATA);
	assert_pointer(story, true);
}

static void act_at_random(struct actor *actor)
{
	static const char *const stacks[] = {FAST, SLOW, SLOW ";next", POLL,
					     SYNC, IDLE, NULL,	       LOOP "libc:read"};
	uint64_t draw = hash_pair(actor->draws++, 1);
	const char *stack = stacks[(draw >> 8) % ARRAY_LENGTH(stacks)];
	int ms = (int)((draw >> 16) % 100);
	uint64_t now = (uint64_t)((1000 + actor->ms) * STORY_MS);
	switch (draw % 8) {
	case 0:
		work(actor, ms, stack);
		break;
	case 1:
		block(actor, ms, TASK_RUNNABLE + (draw >> 32) % 5, stack);
		break;
	case 2:
		saturate(actor, ms);
		break;
	case 3:
		story_send(actor->story, actor->ms,
			   (struct event){EVENT_LOSS, .cpu = EVENT_NO_CPU,
					  .loss = {(draw >> 32) % LOSS_KIND_COUNT, now,
						   .until = now + (uint64_t)ms * STORY_MS / 8}});
		break;
	case 4: /* a step back in time, or a switch that is missing */
		story_samples(actor->story, MAX(actor->ms - ms / 8.0, 0), actor->tid, 1, stack);
		story_run(actor->story, actor->ms, actor->tid);
		break;
	default:
		serve(actor, ms);
	}
}

STORY_TEST(for_any_events_stalls_are_in_order_apart_and_add_up)
{
	struct actor actor = start(story, IDLE);
	for (int i = 0; i < 2000; i++)
		act_at_random(&actor);
	end(&actor);
	const json_t *stalls = value_at(story_json(story, "--view stalls --limit 0"), "stalls");
	assert_true(json_array_size(stalls) > 100);
	for (size_t i = 0; i < json_array_size(stalls); i++) {
		const json_t *stall = json_array_get(stalls, i);
		uint64_t from = value_count_at(stall, "start_ns"),
			 ns = value_count_at(stall, "duration_ns");
		assert_in_range(ns, 20 * STORY_MS, (uint64_t)actor.ms * STORY_MS - from);
		assert_int_equal(value_count_at(stall, "running_ns") +
					 value_count_at(stall, "blocked_ns") +
					 value_count_at(stall, "queued_ns") +
					 value_count_at(stall, "unknown_ns"),
				 ns);
		for (size_t j = 0; j < i; j++) {
			const json_t *longer = json_array_get(stalls, j);
			uint64_t other = value_count_at(longer, "start_ns");
			uint64_t other_ns = value_count_at(longer, "duration_ns");
			assert_true(other_ns >= ns &&
				    (other >= from + ns || other + other_ns <= from));
		}
	}
}

STORY_TEST(names_stay_text)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, SERVER, "a\033[2J");
	struct actor server = {story, SERVER, .idle = "b\033[2J;libc:poll"};
	serve(&server, 50);
	work(&server, 100, "c\033[2J");
	serve(&server, 50);
	end(&server);
	const char *text = story_text(story, "--view stalls");
	assert_null(strchr(text, '\033'));
	assert_contains(text, "in c_[2J\n");
	assert_contains(text, "a_[2J  b_[2J > poll\n");
	assert_pointer(story, true);
}

STORY_TEST(a_recording_without_switches_cannot_answer)
{
	story_thread(story, SERVER, "server");
	story_samples(story, 0, SERVER, 100, SLOW);
	story_end(story, 100);
	assert_int_equal(story_try(story, "--view stalls"), -ENODATA);
	assert_contains(story->error.message, "without --no-sched");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(one_slow_job_is_found_among_thousands),
		STORY(a_stall_says_whether_it_ran_was_blocked_or_queued),
		STORY(a_wait_inside_a_job_is_not_the_idle_wait_however_common),
		STORY(steady_jobs_are_no_stalls_however_long),
		STORY(a_batch_job_has_no_idle_wait),
		STORY(a_shell_that_waits_for_its_commands_is_not_stalled),
		STORY(saturation_is_no_stall),
		STORY(a_slow_job_is_measured_exactly_in_a_thread_that_never_sleeps),
		STORY(the_summary_tells_a_slow_job_from_the_saturation_around_it),
		STORY(a_burst_of_requests_is_no_stall_on_a_quiet_server),
		STORY(a_long_call_counts_once_although_the_thread_is_hardly_ever_seen_idle),
		STORY(the_summary_does_not_point_to_a_busy_threads_batches),
		STORY(a_backlog_of_jobs_from_a_queue_is_no_stall),
		STORY(start_up_and_shut_down_are_no_stalls),
		STORY(the_summary_does_not_point_to_start_up_or_shut_down),
		STORY(nor_are_they_where_waits_have_no_stacks),
		STORY(with_few_stacks_a_long_poll_is_idle_and_a_long_sleep_is_not),
		STORY(a_thread_that_never_came_back_is_still_stalled),
		STORY(a_worker_with_few_jobs_is_judged_by_its_pool),
		STORY(a_worker_whose_jobs_are_all_long_is_not_judged_by_its_pool),
		STORY(lost_switches_make_no_stall),
		STORY(filters_choose_among_whole_stalls),
		STORY(for_any_events_stalls_are_in_order_apart_and_add_up),
		STORY(names_stay_text),
		STORY(a_recording_without_switches_cannot_answer),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
