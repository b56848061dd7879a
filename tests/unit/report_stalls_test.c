/* What the stalls view takes for a stall, and what it says of one. */
#include "tests/support/actor.h"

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

STORY_TEST(what_a_copy_left_out_is_not_the_idle_wait)
{
	struct actor server = start(story, IDLE);
	serve(&server, 300);
	rest(&server, 900);
	serve(&server, 300);
	block(&server, 200, TASK_UNINTERRUPTIBLE, SYNC);
	serve(&server, 300);
	end(&server);
	story_keep_only(story, "--min-wait 50ms");
	assert_text(expect_stalls(story, "", 1), "cause", "disk");
	assert_text(story_element(story->result, "pools", 0), "idle_wait", "loop > epoll_wait");
	assert_contains(json_string_value(story_element(story->result, "warnings", 0)),
			"filtered copy");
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
		STORY(with_few_stacks_a_long_poll_is_idle_and_a_long_sleep_is_not),
		STORY(a_thread_that_never_came_back_is_still_stalled),
		STORY(a_worker_with_few_jobs_is_judged_by_its_pool),
		STORY(a_worker_whose_jobs_are_all_long_is_not_judged_by_its_pool),
		STORY(lost_switches_make_no_stall),
		STORY(filters_choose_among_whole_stalls),
		STORY(for_any_events_stalls_are_in_order_apart_and_add_up),
		STORY(names_stay_text),
		STORY(a_recording_without_switches_cannot_answer),
		STORY(what_a_copy_left_out_is_not_the_idle_wait),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
