/* Stalls in a busy thread, whose long stretches may be many jobs in a row. */
#include "tests/support/actor.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(saturation_is_no_stall),
		STORY(a_slow_job_is_measured_exactly_in_a_thread_that_never_sleeps),
		STORY(the_summary_tells_a_slow_job_from_the_saturation_around_it),
		STORY(a_burst_of_requests_is_no_stall_on_a_quiet_server),
		STORY(a_long_call_counts_once_although_the_thread_is_hardly_ever_seen_idle),
		STORY(the_summary_does_not_point_to_a_busy_threads_batches),
		STORY(a_backlog_of_jobs_from_a_queue_is_no_stall),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
