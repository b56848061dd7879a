/* Which functions the summary names for running time: the program's own, and the hot path. */
#include "tests/support/story.h"

#define START "_start;libc:__libc_start_main;libc:__libc_start_call_main;"

STORY_TEST(a_slow_command_is_named_above_its_helpers_and_the_library)
{
	story_thread(story, 101, "server");
	story_samples(story, 0, 101, 50, START "main;loop;keysCommand;dictNext");
	story_samples(story, 50, 101, 25, START "main;loop;keysCommand;libc:memcmp");
	story_samples(story, 75, 101, 15, START "main;loop;keysCommand");
	story_samples(story, 90, 101, 10, START "main;loop;reply;libc:write;k:vfs_write;k:copy");
	story_end(story, 100);
	assert_contains(story_text(story, ""),
			"  50.0%  50.0 ms  50.0%  app        dictNext\n"
			"  40.0%  40.0 ms  90.0%  app        keysCommand\n"
			"  25.0%  25.0 ms      -  libc.so.6    of which memcmp\n"
			"  10.0%  10.0 ms  10.0%  app        reply\n"
			"  10.0%  10.0 ms      -  libc.so.6    of which write\n"
			"  Hot path: loop (100.0%) > keysCommand (90.0%) > dictNext (50.0%)\n");
}

STORY_TEST(a_hot_path_does_not_end_in_start_up_code)
{
	story_thread(story, 101, "app");
	for (int i = 0; i < 10; i++) {
		char stack[256];
		(void)snprintf(
			stack, sizeof(stack), "%s0x%d0",
			i < 7 ? START
			      : "libc:clone3;libc:start_thread;<std::sys::thread::unix::Thread>::new::thread_start;",
			i + 1);
		story_samples(story, 10 * i, 101, 10, stack);
	}
	story_end(story, 100);
	assert_null(strstr(story_text(story, ""), "Hot path"));
	assert_null(strstr(story_text(story, "--grep clone3"), "Hot path"));
}

static const json_t *owner_at(const json_t *summary, size_t position)
{
	return story_element(summary, "running.own_functions", position);
}

#define GO_SYSCALL "k:entry_SYSCALL_64_after_hwframe;k:do_syscall_64;k:do_futex"

STORY_TEST(go_time_goes_to_the_caller_of_its_standard_library)
{
	story_thread(story, 101, "app");
	story_samples(story, 0, 101, 70,
		      "runtime.goexit.abi0;net/http.(*conn).serve;main.render;"
		      "encoding/json.Marshal;runtime.mallocgc");
	story_samples(story, 70, 101, 20, "runtime.mcall;runtime.futex.abi0;" GO_SYSCALL);
	story_samples(story, 90, 101, 10, "runtime.goexit.abi0;main.raw;" GO_SYSCALL);
	story_end(story, 100);
	const json_t *summary = story_json(story, "");
	assert_text(owner_at(summary, 0), "name", "main.render");
	assert_text(story_element(owner_at(summary, 0), "helpers", 0), "name",
		    "encoding/json.Marshal");
	assert_text(owner_at(summary, 1), "name", "runtime.futex.abi0");
	assert_text(story_element(owner_at(summary, 2), "helpers", 0), "name", "do_futex");
}

STORY_TEST(the_names_of_go_packages_mean_nothing_in_other_programs)
{
	story_thread(story, 101, "app");
	story_samples(story, 0, 101, 10, "main;sort.constprop.0");
	story_end(story, 10);
	assert_text(owner_at(story_json(story, ""), 0), "name", "sort.constprop.0");
}

STORY_TEST(a_script_owns_the_time_of_its_engine)
{
	story_send(story, 0,
		   (struct event){.type = EVENT_MODULE,
				  .module = {.id = STORY_SPARE_MODULE,
					     .kind = MODULE_JIT,
					     .flags = MODULE_PACKED,
					     .path = "[jit]"}});
	story_thread(story, 101, "node");
	story_samples(story, 0, 101, 70,
		      "uv_run;spare:JS:render a.js:2;spare:JS:write node:net:9;CEntry;Stringify");
	story_samples(story, 70, 101, 30, "uv_run;JSEntry;spare:JS:emit node:events:4");
	story_end(story, 100);
	const json_t *summary = story_json(story, "");
	assert_text(owner_at(summary, 0), "name", "JS:render a.js:2");
	assert_text(story_element(owner_at(summary, 0), "helpers", 0), "name", "Stringify");
	assert_text(owner_at(summary, 1), "name", "JS:emit node:events:4");
	assert_contains(story_text(story, ""), "JS:render a.js:2 (70.0%) > Stringify (70.0%)\n");
}

STORY_TEST(a_long_hot_path_keeps_the_last_own_function)
{
	char stack[64] = "main;save";
	story_thread(story, 101, "app");
	for (int i = 0; i < 5; i++) {
		(void)snprintf(stack + strlen(stack), sizeof(stack) - strlen(stack), ";k:f%d", i);
		story_samples(story, 20 * i, 101, 20, stack);
	}
	story_end(story, 100);
	assert_contains(story_text(story, ""),
			"Hot path: save (100.0%) > f2 (60.0%) > f3 (40.0%) > f4 (20.0%)\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_slow_command_is_named_above_its_helpers_and_the_library),
		STORY(a_hot_path_does_not_end_in_start_up_code),
		STORY(go_time_goes_to_the_caller_of_its_standard_library),
		STORY(the_names_of_go_packages_mean_nothing_in_other_programs),
		STORY(a_script_owns_the_time_of_its_engine),
		STORY(a_long_hot_path_keeps_the_last_own_function),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
