/* A thread's start-up and shut-down are no stalls. */
#include "tests/support/actor.h"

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

static void use_disk(struct actor *server)
{
	for (int i = 0; i < 8; i++)
		block(server, i == 6 ? 80 : 1, TASK_UNINTERRUPTIBLE, SYNC);
}

STORY_TEST(waits_for_a_disk_neither_end_start_up_nor_put_off_shut_down)
{
	struct actor server = start(story, IDLE);
	use_disk(&server);
	work(&server, 500, "main;load");
	serve(&server, 300);
	work(&server, 500, "main;store");
	use_disk(&server);
	story_send(story, server.ms, (struct event){EVENT_EXIT, .tid = SERVER});
	end(&server);
	expect_stalls(story, "", 0);
	assert_pointer(story, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(start_up_and_shut_down_are_no_stalls),
		STORY(the_summary_does_not_point_to_start_up_or_shut_down),
		STORY(nor_are_they_where_waits_have_no_stacks),
		STORY(waits_for_a_disk_neither_end_start_up_nor_put_off_shut_down),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
