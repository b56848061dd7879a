/* What waits were on, in the views. */
#include "event/info.h"
#include "tests/support/story.h"

#define READ "main;take;libc:read;k:pipe_read"

static void start(struct story *story)
{
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_FDS, INFO_FDS_TRACED);
	story_thread(story, 101, "a");
	story_thread(story, 102, "b");
}

static void tell(struct story *story, double ms, struct event_wait_fd fd)
{
	story_send(story, ms, (struct event){EVENT_WAIT_FD, 101, .wait_fd = fd});
}

static void wait_on(struct story *story, double from, double to, const char *stack,
		    struct event_wait_fd fd)
{
	story_wait(story, from, 101, TASK_SLEEPING, stack);
	tell(story, from, fd);
	story_run(story, to, 101);
}

static void tell_usual_story(struct story *story)
{
	const struct event_wait_fd fifo = {FD_FIFO, 102, 2, "read", "/in"};
	start(story);
	wait_on(story, 1, 11, READ, fifo);
	wait_on(story, 12, 17, "main;save;libc:fsync",
		(struct event_wait_fd){FD_FILE, 0, 0, "fsync", "/log"});
	wait_on(story, 18, 23, READ, (struct event_wait_fd){FD_UNPROVEN, .call = "read"});
	story_wait(story, 24, 101, TASK_SLEEPING, READ);
	tell(story, 24, (struct event_wait_fd){.kind = FD_UNSEEN});
	tell(story, 26, fifo);
	story_wake(story, 54, 101, 102, "main;give");
	story_run(story, 60, 101);
	story_wait(story, 61, 101, TASK_SLEEPING, "main;libc:nanosleep");
	tell(story, 61, (struct event_wait_fd){.kind = FD_UNSEEN});
	tell(story, 62, (struct event_wait_fd){.kind = FD_NONE});
	story_run(story, 70, 101);
	story_end(story, 100);
}

STORY_TEST(sleeps_are_summed_by_what_they_were_on)
{
	tell_usual_story(story);
	for (int view = 0; view < 2; view++) {
		const json_t *on =
			value_at(story_json(story, view ? "--view sched" : ""), "waited_on");
		assert_count(on, "ns", 50 * STORY_MS);
		assert_count(on, "unknown_ns", 5 * STORY_MS);
		assert_count(on, "descriptor_count", 3);
		const json_t *first = story_element(on, "descriptors", 0);
		assert_text(first, "name", "/in");
		assert_text(first, "peer.comm", "b");
		assert_count(first, "ns", 40 * STORY_MS);
		assert_count(first, "waits", 2);
		assert_unmeasured(story_row(on, "descriptors", "kind", "unproven"), "name");
	}
	const char *text = story_text(story, "--view sched");
	assert_contains(text, "What waits were on: 50.0 ms, of which 10.0% is unknown");
	assert_contains(text, "read   fifo  /in, other end in b/102 and 2 more\n");
	assert_contains(text, "        on /in, other end");
	assert_contains(story_text(story, "--view events"), "    in fsync on /log\n");
}

STORY_TEST(the_filters_apply)
{
	tell_usual_story(story);
	assert_count(story_json(story, "--view sched --grep save"), "waited_on.ns", 5 * STORY_MS);
	assert_count(story_json(story, "--view sched --time 30ms,40ms"), "waited_on.ns",
		     10 * STORY_MS);
	assert_count(story_json(story, "--view sched --min-wait 20ms"), "waited_on.ns",
		     30 * STORY_MS);
}

STORY_TEST(a_name_from_after_a_loss_is_not_given_to_the_wait_before_it)
{
	start(story);
	story_wait(story, 1, 101, TASK_SLEEPING, READ);
	struct event_loss loss = {LOSS_TIMING, 1010 * STORY_MS, 1020 * STORY_MS, 4, false};
	story_send(story, 20, (struct event){EVENT_LOSS, .loss = loss});
	tell(story, 30, (struct event_wait_fd){FD_FIFO, 0, 0, "read", "/later"});
	story_run(story, 40, 101);
	story_end(story, 50);
	assert_count(story_json(story, "--view sched"), "waited_on.ns", 0);
}

STORY_TEST(names_beyond_the_limit_are_summed_by_kind)
{
	enum {
		BEYOND = 1000,
		ALL = RECORDING_FDS_MAX + BEYOND
	};
	start(story);
	for (unsigned i = 0; i < ALL; i++) {
		char name[32];
		(void)snprintf(name, sizeof(name), "127.0.0.1:%u", i);
		wait_on(story, 2 * i + 1, 2 * i + 2, NULL,
			(struct event_wait_fd){FD_TCP, 0, 0, "read", name});
	}
	story_end(story, 2 * ALL + 1);
	const json_t *on = value_at(story_json(story, "--no-limits"), "waited_on");
	assert_count(on, "ns", ALL * STORY_MS);
	assert_count(on, "descriptor_count", RECORDING_FDS_MAX + 1);
	assert_count(story_element(on, "descriptors", 0), "waits", BEYOND);
	assert_unmeasured(story_element(on, "descriptors", 0), "name");
}

STORY_TEST(a_recording_without_the_flag_has_no_such_figures_and_suggests_it)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, 101, "a");
	story_samples(story, 1, 101, 10, "main");
	story_wait(story, 20, 101, TASK_UNINTERRUPTIBLE, "main;save;libc:fsync;k:io_schedule");
	story_run(story, 90, 101);
	story_end(story, 100);
	assert_unmeasured(story_json(story, ""), "waited_on");
	assert_contains(story_text(story, ""), "flamerec record --fds -- COMMAND");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(sleeps_are_summed_by_what_they_were_on),
		STORY(the_filters_apply),
		STORY(a_name_from_after_a_loss_is_not_given_to_the_wait_before_it),
		STORY(names_beyond_the_limit_are_summed_by_kind),
		STORY(a_recording_without_the_flag_has_no_such_figures_and_suggests_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
