/* Command lines, with the test playing both the kernel and the recorder that reads /proc. */
#include "base/shell.h"
#include "base/units.h"
#include "capture/command_line.h"
#include "tests/support/capture_rig.h"

#define WORDS(text) .bytes = (text), .size = sizeof(text)

/* Process 10 has executed "main" at time 1, and has not been read. */
static struct rig *start(void **state)
{
	struct rig *rig = *state;
	capture_follow_command_lines(rig->capture);
	rig_ok(rig, capture_start_segment(rig->capture, 1, &rig->error));
	rig_comm(rig, 1, 10, "main", true);
	rig_mmap(rig, 1, 10, 0x1000, "/app");
	rig_drain(rig, 1);
	return rig;
}

static struct command_line_request ask(struct rig *rig, uint64_t now, uint32_t pid)
{
	struct command_line_request request;
	rig_drain(rig, now);
	assert_int_equal(capture_next_command_line(rig->capture, now, &request), 1);
	assert_int_equal(request.pid, pid);
	return request;
}

/* Gives what capture sent for the reading, which ends at `ended`. */
static const char *answer(struct rig *rig, uint64_t ended, struct command_line_reading reading)
{
	reading.began = ended - 1;
	reading.ended = ended;
	rig_drain(rig, ended);
	rig_ok(rig, capture_take_command_line(rig->capture, &reading, &rig->error));
	return rig_drain(rig, ended);
}

#define ANSWER(rig, ended, ...) answer(rig, ended, (struct command_line_reading){__VA_ARGS__})

static bool has_request(struct rig *rig, uint64_t now)
{
	rig_drain(rig, now);
	return capture_next_command_line(rig->capture, now, &(struct command_line_request){0});
}

TEST(an_exec_is_read_until_it_has_arguments_and_each_segment_restates_them)
{
	struct rig *rig = start(state);
	assert_string_equal(ANSWER(rig, 5, ask(rig, 2, 10), .size = 0), "");
	uint64_t due = NS_PER_MS;
	assert_false(has_request(rig, 6));
	assert_in_range(capture_command_line_due(rig->capture), 7, due);
	assert_string_equal(ANSWER(rig, due + 5, ask(rig, due, 10), WORDS("cc\0it's\0\0a b")),
			    "1000005 argv 10 cc 'it'\\''s' '' 'a b'\n");
	rig_ok(rig, capture_start_segment(rig->capture, 2 * due, &rig->error));
	assert_contains(rig_drain(rig, 2 * due), "running -\n2000000 argv 10 cc 'it");
}

TEST(quoted_words_split_back)
{
	static const char *const words[] = {"cc", "it's", "", "a b", "\\", "\n"};
	CLEANUP(buffer_deinit) struct buffer line = {0}, word = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
		shell_add_word(&line, words[i]);
		buffer_add_u8(&line, ' ');
	}
	const char *rest = buffer_text(&line);
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
		assert_true(shell_next_word(&rest, &word));
		assert_string_equal(buffer_text(&word), words[i]);
	}
	assert_false(shell_next_word(&rest, &word));
}

TEST(a_reading_that_races_with_a_second_exec_is_dropped)
{
	struct rig *rig = start(state);
	struct command_line_request first = ask(rig, 2, 10);
	rig_comm(rig, 3, 10, "second", true);
	assert_string_equal(ANSWER(rig, 5, first, WORDS("either")), "");
	assert_string_equal(ANSWER(rig, 8, ask(rig, 6, 10), WORDS("second")), "8 argv 10 second\n");
	rig_comm(rig, 9, 10, "third", true);
	rig_drain(rig, 9);
	rig_ok(rig, capture_start_segment(rig->capture, 10, &rig->error));
	assert_null(strstr(rig_drain(rig, 10), "argv"));
}

TEST(a_reading_of_a_pid_that_may_have_been_reused_is_dropped)
{
	struct rig *rig = start(state);
	struct command_line_request request = ask(rig, 2, 10);
	rig_exit(rig, 3, 10);
	assert_string_equal(ANSWER(rig, 5, request, WORDS("a stranger")), "");
	rig->pid = 20;
	rig_fork(rig, 6, 20, 10, 10);
	assert_string_equal(ANSWER(rig, 8, request, WORDS("a newcomer")), "");
}

TEST(after_a_loss_the_name_must_still_be_the_programs)
{
	struct rig *rig = start(state);
	struct perf_record loss = {PERF_RECORD_LOST, .time = 2, .loss = {1, 2, 3, false}};
	rig_ok(rig, capture_take(rig->capture, &loss, &rig->error));
	struct command_line_request request = ask(rig, 4, 10);
	assert_true(request.needs_comm);
	assert_string_equal(ANSWER(rig, 6, request, WORDS("other"), .comm = "other"), "");
	assert_string_equal(ANSWER(rig, 8, request, WORDS("./main"), .comm = "main"),
			    "8 argv 10 ./main\n");
}

TEST(a_fork_has_no_command_line_until_it_sets_a_title)
{
	struct rig *rig = start(state);
	ANSWER(rig, 3, ask(rig, 2, 10), WORDS("server\0-d"));
	rig_fork(rig, 4, 10, 11, 11);
	assert_false(has_request(rig, 5));
	uint64_t now = 3 * NS_PER_MS;
	struct command_line_request request = ask(rig, now, 11);
	assert_int_equal(request.parent_pid, 10);
	assert_string_equal(ANSWER(rig, now + 2, request, WORDS("server\0-d")), "");
	now *= 3;
	assert_string_equal(
		ANSWER(rig, now + 2, ask(rig, now, 11), WORDS("master"), .parent = PARENT_SAME),
		"");
	now *= 3;
	assert_string_equal(ANSWER(rig, now + 2, ask(rig, now, 11), WORDS("worker: idle  \0\0")),
			    "27000002 argv 11 worker: idle\n");
}

TEST(a_fork_of_a_parent_that_was_missed_does_not_get_its_line)
{
	struct rig *rig = start(state);
	rig_fork(rig, 2, 10, 11, 11);
	rig_exit(rig, 3, 10);
	assert_string_equal(
		ANSWER(rig, 3 * NS_PER_MS + 2, ask(rig, 3 * NS_PER_MS, 11), WORDS("the parent's")),
		"");
}

TEST(a_fork_of_a_parent_that_is_read_late_is_compared_with_it)
{
	struct rig *rig = start(state);
	rig_fork(rig, 2, 10, 11, 11);
	rig_fork(rig, 2, 10, 12, 12);
	uint64_t now = 3 * NS_PER_MS;
	assert_string_equal(ANSWER(rig, now + 2, ask(rig, now, 12), WORDS("worker"),
				   .parent = PARENT_DIFFERENT),
			    "3000002 argv 12 worker\n");
	struct command_line_request request = ask(rig, now + 2, 11);
	rig_comm(rig, now + 3, 10, "next", true);
	assert_string_equal(
		ANSWER(rig, now + 5, request, WORDS("the parent's"), .parent = PARENT_DIFFERENT),
		"");
}

TEST(titles_are_read_only_after_running_and_about_once_a_second)
{
	struct rig *rig = start(state);
	ANSWER(rig, 3, ask(rig, 2, 10), WORDS("server"));
	assert_false(has_request(rig, 10 * NS_PER_S));
	unsigned readings = 0, changes = 0;
	for (uint64_t now = 11 * NS_PER_S; now < 21 * NS_PER_S; now += 10 * NS_PER_MS) {
		struct command_line_request request;
		rig_switch(rig, now, 10, 0);
		rig_drain(rig, now);
		if (!capture_next_command_line(rig->capture, now, &request))
			continue;
		assert_true(request.is_title);
		const char *title = readings++ < 5 ? "idle" : "busy";
		changes += *ANSWER(rig, now + 2, request, .bytes = title, .size = 5) != '\0';
	}
	assert_in_range(readings, 9, 10);
	assert_int_equal(changes, 2);
}

TEST(a_long_command_line_is_cut_and_marked)
{
	static char bytes[EVENT_ARGV_MAX + 1];
	memset(bytes, 'x', sizeof(bytes));
	bytes[2] = '\0';
	struct rig *rig = start(state);
	const char *sent = ANSWER(rig, 4, ask(rig, 2, 10), WORDS(bytes));
	assert_int_equal(strlen(sent), strlen("4 argv 10 ...\n") + EVENT_ARGV_MAX);
	assert_contains(sent, "x...\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(an_exec_is_read_until_it_has_arguments_and_each_segment_restates_them),
		cmocka_unit_test(quoted_words_split_back),
		RIGGED(a_reading_that_races_with_a_second_exec_is_dropped),
		RIGGED(a_reading_of_a_pid_that_may_have_been_reused_is_dropped),
		RIGGED(after_a_loss_the_name_must_still_be_the_programs),
		RIGGED(a_fork_has_no_command_line_until_it_sets_a_title),
		RIGGED(a_fork_of_a_parent_that_was_missed_does_not_get_its_line),
		RIGGED(a_fork_of_a_parent_that_is_read_late_is_compared_with_it),
		RIGGED(titles_are_read_only_after_running_and_about_once_a_second),
		RIGGED(a_long_command_line_is_cut_and_marked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
