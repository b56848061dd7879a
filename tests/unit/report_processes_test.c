#include "event/info.h"
#include "report/analysis/short_commands.h"
#include "tests/support/family_scene.h"
#include "tests/support/story.h"

enum {
	MAKE = SCENE_PID
};

static void tell(struct story *story, double ms, uint32_t pid, const char *text)
{
	story_send(story, ms, (struct event){EVENT_ARGV, pid, .argv = {pid, .text = text}});
}

static void start(struct story *story)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, MAKE, "make");
}

/* The new thread runs at once. */
static void create(struct story *story, double ms, uint32_t creator, uint32_t pid, uint32_t tid,
		   const char *comm)
{
	story_send(
		story, ms,
		(struct event){EVENT_TASK, tid, .task = {TASK_FORKED, pid, creator, .comm = comm}});
	story_run(story, ms, tid);
}

static void execute(struct story *story, double ms, uint32_t pid, const char *comm)
{
	story_send(
		story, ms,
		(struct event){EVENT_TASK, pid, pid, .task = {TASK_EXECUTED, pid, .comm = comm}});
}

/* A child of `parent` that executes at once. A NULL line is unknown. */
static void spawn(struct story *story, double ms, uint32_t parent, uint32_t pid, const char *comm,
		  const char *line)
{
	create(story, ms, parent, pid, pid, "forked");
	execute(story, ms, pid, comm);
	if (line)
		tell(story, ms, pid, line);
}

static void quit(struct story *story, double ms, uint32_t tid)
{
	story_send(story, ms, (struct event){EVENT_EXIT, tid, .cpu = tid});
}

static const json_t *process(struct story *story, size_t position)
{
	return story_element(story->result, "processes", position);
}

static void assert_words(const json_t *object, const char *path, const char *expected)
{
	AUTO_FREE char *text = json_dumps(value_at(object, path), JSON_COMPACT);
	assert_non_null(text);
	assert_string_equal(text, expected);
}

static void tell_build(struct story *story)
{
	start(story);
	story_info(story, INFO_ARGV, "on");
	spawn(story, 10, MAKE, 200, "sh", "sh -c 'exec cc a.c'");
	spawn(story, 11, MAKE, 300, "sleep", NULL);
	story_wait(story, 12, 300, TASK_SLEEPING, "main;libc:nanosleep");
	execute(story, 20, 200, "cc");
	tell(story, 21, 200, "/bin/cc 'a b.c' ''");
	create(story, 30, 200, 200, 201, "helper");
	spawn(story, 35, 201, 400, "orphan", "orphan");
	quit(story, 40, 201);
	quit(story, 50, 200);
	story_run(story, 59, 300);
	quit(story, 60, 300);
	spawn(story, 70, MAKE, 200, "ld", "ld");
	quit(story, 80, 200);
	story_end(story, 100);
}

STORY_TEST(the_tree_survives_execs_orphans_and_reused_pids)
{
	static const char *const order[] = {"make", "cc", "orphan", "sleep", "ld"};
	tell_build(story);
	assert_count(story_json(story, "--view processes"), "process_count", ARRAY_LENGTH(order));
	for (size_t i = 0; i < ARRAY_LENGTH(order); i++)
		assert_text(process(story, i), "comm", order[i]);
	assert_unmeasured(process(story, 0), "parent_pid");
	assert_true(json_is_true(value_at(process(story, 0), "started_earlier")));

	const json_t *compiler = process(story, 1);
	assert_count(compiler, "parent_pid", MAKE);
	assert_count(compiler, "start_ns", 10 * STORY_MS);
	assert_count(compiler, "duration_ns", 40 * STORY_MS);
	assert_count(compiler, "running_ns", 50 * STORY_MS);
	assert_count(compiler, "thread_count", 2);
	assert_words(compiler, "argv", "[\"/bin/cc\",\"a b.c\",\"\"]");
	assert_words(compiler, "earlier",
		     "[{\"comm\":\"sh\",\"argv\":[\"sh\",\"-c\",\"exec cc a.c\"]}]");

	assert_count(process(story, 2), "parent_pid", 200);
	assert_count(process(story, 2), "duration_ns", 65 * STORY_MS);
	assert_true(json_is_true(value_at(process(story, 2), "unfinished")));
	assert_unmeasured(process(story, 3), "argv");
	assert_count(process(story, 3), "running_ns", 2 * STORY_MS);
	assert_count(process(story, 4), "pid", 200);
	assert_count(process(story, 4), "critical_path_ns", 0);
	assert_contains(story_text(story, "--view processes"), "    cc a b.c   [was sh]\n");
	assert_null(strstr(story->output, "--argv"));
}

STORY_TEST(filters_cut_the_times_and_choose_the_processes)
{
	tell_build(story);
	assert_count(story_json(story, "--view processes --time 45ms,65ms"), "process_count", 4);
	assert_count(process(story, 1), "duration_ns", 5 * STORY_MS);
	assert_count(process(story, 1), "running_ns", 5 * STORY_MS);
	assert_text(process(story, 1), "command", "cc a b.c ");
	const char *early = story_text(story, "--view processes --time 12ms,15ms");
	assert_contains(early, " make  [started earlier, no exit seen]\n");
	assert_contains(early, " sh -c exec cc a.c  [started earlier, ended later]\n");
	assert_count(story_json(story, "--view processes --comm make --comm orphan"),
		     "process_count", 2);
	assert_count(process(story, 1), "parent_pid", 200);
	assert_count(process(story, 1), "depth", 1);
	assert_int_equal(story_try(story, "--view processes --comm absent"), -ENODATA);
	assert_int_equal(story_try(story, "--view processes --time 9s,"), -ENODATA);
}

STORY_TEST(two_inputs_keep_their_processes_apart)
{
	tell_build(story);
	SCENE(other, .recording = 7);
	scene_begin(&other, 0);
	scene_child(&other, 5 * MS, MAKE, 200, "stranger");
	scene_end(&other, 9 * MS);
	char flags[128];
	(void)snprintf(flags, sizeof(flags), "--view processes %s", other.path);
	assert_count(story_json(story, flags), "process_count", 6);
	const json_t *stranger = story_row(story->result, "processes", "comm", "stranger");
	assert_unmeasured(stranger, "parent_pid");
	assert_count(stranger, "duration_ns", 4 * STORY_MS);
}

STORY_TEST(titles_are_kept_once_each_and_stay_text)
{
	start(story);
	create(story, 1, MAKE, 200, 200, "postgres");
	tell(story, 2, 200, "postgres: startup");
	tell(story, 3, 200, "postgres: startup");
	for (int i = 0; i < 100; i++)
		tell(story, 4 + i, 200, i % 2 ? "postgres: idle" : "postgres: \033[2JSELECT");
	execute(story, 200, MAKE, "true");
	story_end(story, 300);
	story_json(story, "--view processes");
	assert_words(process(story, 1), "titles", "[\"postgres: _[2JSELECT\",\"postgres: idle\"]");
	assert_count(process(story, 1), "title_changes", 100);
	assert_contains(story_text(story, "--view processes"), "= postgres: idle\n");
}

STORY_TEST(without_switches_no_time_is_an_unmeasured_zero)
{
	story_thread(story, MAKE, "make");
	story_send(story, 10,
		   (struct event){EVENT_TASK, 200, .task = {TASK_FORKED, 200, MAKE, .comm = "cc"}});
	story_samples(story, 11, 200, 5, "main");
	quit(story, 30, 200);
	story_end(story, 100);
	story_json(story, "--view processes");
	assert_unmeasured(process(story, 0), "running_ns");
	assert_unmeasured(process(story, 0), "critical_path_ns");
	assert_count(process(story, 0), "duration_ns", 100 * STORY_MS);
	assert_count(process(story, 1), "running_ns", 5 * STORY_MS);
	assert_count(process(story, 1), "duration_ns", 20 * STORY_MS);
	assert_contains(story_text(story, "--view processes"), "flamerec record --argv");
	assert_null(strstr(story_text(story, ""), "--view path"));
}

STORY_TEST(thousands_of_commands_fit_a_screen)
{
	start(story);
	double ms = 1;
	for (uint32_t job = 0, pid = 1000; job < 2500; job++, pid += 2) {
		char comm[16], line[32];
		(void)snprintf(comm, sizeof(comm), job % 10 ? "gcc" : "tool%u", job);
		(void)snprintf(line, sizeof(line), "cc1 file%u.c", job);
		spawn(story, ms, MAKE, pid, comm, comm);
		story_wait(story, ms, pid, TASK_SLEEPING, "main;libc:wait4");
		spawn(story, ms, pid, pid + 1, "cc1", line);
		quit(story, ms += job == 77 ? 50 : 2, pid + 1);
		story_run(story, ms, pid);
		quit(story, ms, pid);
	}
	story_end(story, ms);
	const json_t *result = story_json(story, "--view processes");
	assert_int_equal(json_array_size(value_at(result, "processes")), 5001);
	assert_text(story_element(result, "tree", 1), "comm", "gcc");
	assert_count(story_element(result, "tree", 2), "count", 2250);
	assert_count(story_element(result, "tree", 2), "depth", 2);
	assert_count(story_row(result, "commands", "comm", "cc1"), "running_ns", 5048 * STORY_MS);
	assert_text(story_element(result, "heaviest", 1), "command", "cc1 file77.c");
	size_t lines = 0;
	for (const char *at = story_text(story, "--view processes"); *at; at++)
		lines += *at == '\n';
	assert_in_range(lines, 20, 40);
}

STORY_TEST(a_short_form_keeps_what_tells_commands_apart)
{
	(void)story;
	static const char *const cases[][2] = {
		{"/bin/sleep 1", "sleep 1"},
		{"/usr/lib/gcc/12/cc1 -quiet -I . -MMD out/a.d -D X=1 lib/a.c -dumpbase a.c -dumpbase-ext .c -o /tmp/ccAbCdEf.s",
		 "cc1 ... lib/a.c"},
		{"gcc -std=gnu11 -O2 -Wall -Wextra -o build/lib/a.o -MMD lib/a.c",
		 "gcc ... lib/a.c"},
		{"as -I . -I include --gdwarf-5 --64 -o build/lib/a.o /tmp/ccAbCdEf.s",
		 "as ... -o build/lib/a.o"},
		{"/bin/sh -c 'cc -O2 -Wall -Wextra -Werror -pedantic -c '\\''my file.c'\\'''",
		 "sh ... my file.c"},
		{"ar rcs build/library.a build/one.o build/two.o build/three.o",
		 "ar rcs build/library.a build/one.o ..."},
		{"python3 -u /a/very/long/path/that/goes/on/for/a/good/while/to/the/tool.py",
		 "python3 ... .../that/goes/on/for/a/good/while/to/the/tool.py"},
		{"nginx: master process /usr/sbin/nginx", "nginx: master process /usr/sbin/nginx"},
		{"postgres: user database 127.0.0.1(50980) idle in transaction",
		 "postgres: user database 127.0.0.1(50980) idle in transaction"},
		{"echo '\n\xff'", "echo __"},
		{"'", ""},
		{" ", ""},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		CLEANUP(buffer_deinit) struct buffer text = {0};
		short_command_add(&text, cases[i][0], false);
		assert_string_equal(buffer_text(&text), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(the_tree_survives_execs_orphans_and_reused_pids),
		STORY(filters_cut_the_times_and_choose_the_processes),
		STORY(two_inputs_keep_their_processes_apart),
		STORY(titles_are_kept_once_each_and_stay_text),
		STORY(without_switches_no_time_is_an_unmeasured_zero),
		STORY(thousands_of_commands_fit_a_screen),
		STORY(a_short_form_keeps_what_tells_commands_apart),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
