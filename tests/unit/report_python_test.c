/* What reports make of Python's stacks: hiding the interpreter, owners, and warnings. */
#include "event/info.h"
#include "tests/support/story.h"

/* The spare module is the interpreter here, and the program's stands for an extension. */
#define EVAL "spare:_PyEval_EvalFrameDefault;"
#define START "libc:__libc_start_main;spare:Py_RunMain;spare:0x100;" EVAL "py:<module>@/app/a.py;"
#define CALL "spare:PyObject_Vectorcall;"
#define LIB "/usr/lib/python3.11/"
#define PACKAGE "/venv/lib/python3.11/site-packages/"

static void begin_with(struct story *story, const char *interpreter)
{
	story_python(story, interpreter);
	story_thread(story, 1, "python3");
}

static void begin(struct story *story)
{
	begin_with(story, "/usr/lib/libpython3.11.so.1.0");
}

/* The stack of the event at `index`, with semicolons. It is good until the next call. */
static const char *stack_at(const json_t *events, size_t index)
{
	static char text[512];
	const json_t *stack = value_at(story_element(events, "events", index), "stack");
	size_t size = 0;
	for (size_t i = 0; i < json_array_size(stack); i++)
		size += (size_t)snprintf(text + size, sizeof(text) - size, "%s%s", i ? ";" : "",
					 json_string_value(json_array_get(stack, i)));
	return text;
}

STORY_TEST(the_interpreter_is_hidden_where_the_script_is_known)
{
	static const char *const cases[][2] = {
		{START "py:f@/app/a.py;" CALL "spare:builtin_sorted;" EVAL
		       "py:key@/app/a.py;spare:0x200",
		 "<module> (a.py);f (a.py);key (a.py)"},
		{START CALL "compress;libc:memcpy", "<module> (a.py);compress;memcpy"},
		{START CALL "compress;spare:PyObject_Malloc;libc:malloc",
		 "<module> (a.py);compress"},
		{START "spare:0x200;libc:malloc;libc:_int_malloc", "<module> (a.py)"},
		{START "spare:0x200;libc:0x300", "<module> (a.py)"},
		{START "spare:0x200;libc:memset;k:page_fault", "<module> (a.py);memset;page_fault"},
		{START CALL "spare:os_read;libc:read", "<module> (a.py);read"},
		{START "spare:_PyGC_Collect;spare:gc_collect_main;spare:visit",
		 "<module> (a.py);_PyGC_Collect"},
		{START "spare:0x400;libc:pthread_cond_timedwait",
		 "<module> (a.py);[gil];pthread_cond_timedwait"},
		{START "[gap];py:f@/app/a.py", "<module> (a.py);[gap];f (a.py)"},
		{"[truncated];" EVAL "py:f@/app/a.py", "[truncated];f (a.py)"},
		{EVAL "[gap];py:f@/app/a.py", "[gap];f (a.py)"},
		{"libc:__libc_start_main;[gap];py:f@/app/a.py;" CALL EVAL "py:g@/app/a.py",
		 "f (a.py);g (a.py)"},
		{"[truncated];py:f@/app/a.py;[gap];compress", "f (a.py);[gap];compress"},
		{"[truncated];[gap];py:f@/app/a.py", "[truncated];[gap];f (a.py)"},
		{START "spare:__PyLong_GetSmallInt_internal", "<module> (a.py)"},
		{"libc:__libc_start_main;main;spare:PyRun_String;" EVAL "py:f@/app/a.py",
		 "main;f (a.py)"},
		{"libc:__libc_start_main;spare:Py_FinalizeEx;libc:free",
		 "__libc_start_main;Py_FinalizeEx;free"},
	};
	begin(story);
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		story_samples(story, (double)i, 1, 1, cases[i][0]);
	story_end(story, 100);
	const json_t *events = story_json(story, "--view events --on-cpu");
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_string_equal(stack_at(events, i), cases[i][1]);
	events = story_json(story, "--view events --on-cpu --runtime-frames show");
	assert_contains(stack_at(events, 0), "f (a.py);PyObject_Vectorcall;builtin_sorted;");
}

STORY_TEST(a_program_with_python_linked_in_keeps_its_own_frames)
{
	begin_with(story, "/lib/libz.so");
	story_samples(story, 0, 1, 1,
		      "main;serve;PyObject_Call;_PyEval_EvalFrameDefault;py:f@/a.py;cfunction_call;"
		      "send_reply;0x40");
	story_end(story, 1);
	assert_string_equal(stack_at(story_json(story, "--view events"), 0),
			    "main;serve;f (a.py);send_reply;app+0x40");
}

STORY_TEST(advice_on_a_hidden_function_works)
{
	begin(story);
	story_samples(story, 0, 1, 10, START CALL "spare:builtin_sorted");
	story_end(story, 10);
	const char *const flags[] = {"--function builtin_sorted", "--focus builtin_sorted"};
	for (size_t i = 0; i < ARRAY_LENGTH(flags); i++) {
		char command[100];
		assert_int_equal(story_try(story, flags[i]), -ENODATA);
		assert_contains(story->error.message, "--runtime-frames show");
		(void)snprintf(command, sizeof(command), "%s --runtime-frames show", flags[i]);
		assert_contains(story_text(story, command), "builtin_sorted");
	}
	assert_contains(story_text(story, "--runtime-frames show"), "html --runtime-frames show");
	assert_int_equal(story_try(story, "--runtime-frames some"), -EINVAL);
	assert_int_equal(story_try(story, "--runtime-frames hide --format frec"), -EINVAL);
}

static const json_t *owner_at(const json_t *summary, size_t position)
{
	return story_element(summary, "running.own_functions", position);
}

STORY_TEST(the_summary_names_the_users_function_first)
{
	begin(story);
	story_samples(story, 0, 1, 40,
		      START "py:slow@/app/a.py;py:dumps@" LIB "json/__init__.py;py:encode@" LIB
			    "json/encoder.py;spare:0x200");
	story_samples(story, 40, 1, 20,
		      START "py:slow@/app/a.py;py:mean@" PACKAGE "np/core.py;sum");
	story_samples(story, 60, 1, 30,
		      START "py:_find_and_load@<frozen importlib._bootstrap>;py:<module>@" PACKAGE
			    "np/core.py");
	story_samples(story, 90, 1, 10, START "py:slow@/app/a.py;py:__init__@<string>");
	story_end(story, 100);
	const json_t *summary = story_json(story, "");
	assert_text(owner_at(summary, 0), "name", "slow (a.py)");
	assert_count(owner_at(summary, 0), "own", 70);
	assert_text(story_element(owner_at(summary, 0), "helpers", 0), "name",
		    "dumps (__init__.py)");
	assert_text(owner_at(summary, 1), "name", "<module> (a.py)");
	assert_non_null(story_row(summary, "running.hot_path", "name", "slow (a.py)"));
	assert_int_equal(json_array_size(value_at(summary, "warnings")), 0);
	assert_text(owner_at(story_json(story, "--runtime-frames show"), 0), "name", "slow (a.py)");
}

STORY_TEST(a_launcher_leaves_the_time_to_its_package)
{
	begin(story);
	story_samples(story, 0, 1, 100,
		      EVAL "py:<module>@/venv/bin/lint;py:main@" PACKAGE
			   "lint/cli.py;py:check@" PACKAGE "lint/rules.py;py:sub@" LIB
			   "re/__init__.py");
	story_end(story, 100);
	assert_text(owner_at(story_json(story, ""), 0), "name", "check (rules.py)");
}

STORY_TEST(a_comprehension_belongs_to_its_function)
{
	begin(story);
	story_samples(story, 0, 1, 70,
		      START "py:f@/app/a.py;" CALL EVAL "py:f.<locals>.<genexpr>@/app/a.py");
	story_samples(story, 70, 1, 30, START "py:f@/app/a.py");
	story_end(story, 100);
	const json_t *owner = owner_at(story_json(story, ""), 0);
	assert_text(owner, "name", "f (a.py)");
	assert_count(owner, "own", 100);
	assert_count(story_element(owner, "helpers", 0), "own", 70);
}

STORY_TEST(a_gap_is_shown_under_the_last_known_owner)
{
	begin(story);
	story_samples(story, 0, 1, 100, START "py:f@/app/a.py;" CALL EVAL "[gap];encode");
	story_end(story, 100);
	const json_t *owner = owner_at(story_json(story, ""), 0);
	assert_text(owner, "name", "f (a.py)");
	assert_text(story_element(owner, "helpers", 0), "name", "[gap]");
}

STORY_TEST(a_forked_worker_does_not_belong_to_its_parents_function)
{
	begin(story);
	story_samples(story, 0, 1, 100,
		      START "py:BaseProcess._bootstrap@" LIB
			    "multiprocessing/process.py;py:worker@" LIB "multiprocessing/pool.py");
	story_end(story, 100);
	assert_text(owner_at(story_json(story, ""), 0), "name", "worker (pool.py)");
}

STORY_TEST(the_interpreters_end_owns_its_work)
{
	begin(story);
	story_samples(story, 0, 1, 60,
		      "spare:Py_RunMain;spare:Py_FinalizeEx;spare:0x100;spare:0x200");
	story_samples(story, 60, 1, 40,
		      "spare:Py_RunMain;spare:Py_FinalizeEx;spare:0x300;libc:free");
	story_end(story, 100);
	assert_text(owner_at(story_json(story, ""), 0), "name", "Py_FinalizeEx");
	assert_count(owner_at(story->result, 0), "own", 100);
}

static void tally(struct story *story, const char *name, uint64_t amount)
{
	story_send(story, 0, (struct event){.type = EVENT_TALLY, .tally = {name, amount}});
}

static const char *warnings_of(struct story *story)
{
	static char text[1024];
	story_end(story, 200);
	const json_t *warnings = value_at(story_json(story, "--view top"), "warnings");
	text[json_dumpb(warnings, text, sizeof(text) - 1, 0)] = '\0';
	return text;
}

static void tell_c_frames(struct story *story, const char *interpreter)
{
	begin_with(story, interpreter);
	story_samples(story, 0, 1, 200, "spare:Py_RunMain;" EVAL "spare:0x200");
}

STORY_TEST(an_old_python_is_told_why_it_has_only_c_frames)
{
	tell_c_frames(story, "/usr/bin/python3.9");
	const char *warnings = warnings_of(story);
	assert_contains(warnings, "Python 3.9 or older; to name them, use Python 3.10 to 3.14");
	assert_null(strstr(warnings, "debug symbols"));
}

STORY_TEST(a_failed_read_brings_no_advice_to_record_again)
{
	tell_c_frames(story, "/usr/bin/python3.12");
	story_info(story, INFO_PYTHON, "on");
	tally(story, TALLY_PYTHON_UNREAD, 200);
	const char *warnings = warnings_of(story);
	assert_contains(warnings, "in 100% of the stacks in Python, no Python function could be");
	assert_null(strstr(warnings, "to name them"));
}

STORY_TEST(late_reads_are_explained_once)
{
	begin(story);
	story_samples(story, 0, 1, 140, START "py:f@/app/a.py");
	story_samples(story, 140, 1, 60, "spare:Py_RunMain;" EVAL "[gap];py:f@/app/a.py");
	tally(story, TALLY_PYTHON_READ, 100);
	tally(story, TALLY_PYTHON_ESTIMATED, 40);
	tally(story, TALLY_PYTHON_GAP, 60);
	const char *warnings = warnings_of(story);
	assert_contains(warnings, "estimates in 20% of its stacks");
	assert_contains(warnings, "[gap] in 30%");
	assert_contains(warnings, "self time is measured all the same");
	assert_null(strstr(warnings, "frame-pointer"));
	assert_int_equal(json_array_size(value_at(story->result, "warnings")), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(the_interpreter_is_hidden_where_the_script_is_known),
		STORY(a_program_with_python_linked_in_keeps_its_own_frames),
		STORY(advice_on_a_hidden_function_works),
		STORY(the_summary_names_the_users_function_first),
		STORY(a_launcher_leaves_the_time_to_its_package),
		STORY(a_comprehension_belongs_to_its_function),
		STORY(a_gap_is_shown_under_the_last_known_owner),
		STORY(a_forked_worker_does_not_belong_to_its_parents_function),
		STORY(the_interpreters_end_owns_its_work),
		STORY(an_old_python_is_told_why_it_has_only_c_frames),
		STORY(a_failed_read_brings_no_advice_to_record_again),
		STORY(late_reads_are_explained_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
