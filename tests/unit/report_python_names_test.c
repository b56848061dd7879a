/* How Python's frames are spelt, told apart, chosen and copied. */
#include "tests/support/story.h"

#define EVAL "main;_PyEval_EvalFrameDefault;"

static void begin(struct story *story)
{
	story_python(story, "/lib/libz.so.1");
	story_thread(story, 1, "python3");
}

static void tell_shop(struct story *story)
{
	begin(story);
	story_samples(story, 0, 1, 30,
		      EVAL
		      "py:<module>@/home/ann/shop.py:1+39;py:Shop.total@/home/ann/shop.py:10+2");
	story_samples(story, 30, 1, 10,
		      EVAL "py:<module>@/home/ann/shop.py:1+39;py:Shop.total@/home/ann/shop.py:10");
	story_samples(story, 40, 1, 5, EVAL "py:_find@<frozen importlib._bootstrap>:900+0");
	story_end(story, 45);
}

static const json_t *row_named(const json_t *top, const char *name)
{
	return story_row(top, "functions", "qualified_name", name);
}

STORY_TEST(a_function_is_named_with_its_file)
{
	tell_shop(story);
	const json_t *top = story_json(story, "--view top");
	assert_count(row_named(top, "Shop.total (shop.py)"), "self", 40);
	assert_text(row_named(top, "Shop.total (shop.py)"), "kind", "python");
	assert_count(row_named(top, "_find (<frozen importlib._bootstrap>)"), "self", 5);

	top = story_json(story, "--view top --lines --no-inline");
	assert_count(row_named(top, "Shop.total (shop.py:12)"), "self", 30);
	assert_count(row_named(top, "Shop.total (shop.py)"), "self", 10);
	assert_count(row_named(top, "<module> (shop.py:40)"), "total", 40);
}

STORY_TEST(flags_take_the_bare_name)
{
	tell_shop(story);
	const char *const flags[] = {"--grep ^Shop.total$", "--focus ^Shop.total$",
				     "--lines --grep total..shop.py.$"};
	for (size_t i = 0; i < ARRAY_LENGTH(flags); i++) {
		char command[100];
		snprintf(command, sizeof(command), "--view top %s", flags[i]);
		assert_null(strstr(story_text(story, command), "_find"));
		assert_contains(story->output, "Shop.total (shop.py");
	}
	const json_t *top = story_json(story, "--view top --hide ^Shop.total$");
	assert_count(row_named(top, "<module> (shop.py)"), "self", 40);
	assert_contains(story_text(story, "--view callers --function Shop.total"),
			"<module> (shop.py)");
}

STORY_TEST(a_copy_keeps_the_lines_and_redaction_drops_the_folders)
{
	tell_shop(story);
	story_keep_only(story, "--grep total");
	assert_contains(story_text(story, "--view top --lines"), "Shop.total (shop.py:12)");
	story_keep_only(story, "--redact");
	assert_contains(story_text(story, "--view top --lines"), "Shop.total (shop.py:12)");
	assert_contains(story_text(story, "--view top"), "<module> (shop.py)");
}

static void tell_namesakes(struct story *story, const char *folder, int shift)
{
	static const struct {
		const char *name, *file;
		int line;
	} functions[] = {{"<lambda>", "a.py", 3},
			 {"<lambda>", "a.py", 7},
			 {"<module>", "json/__init__.py", 1},
			 {"<module>", "re/__init__.py", 1},
			 {"run", "a.py", 20},
			 {"run", "b.py", 20}};
	begin(story);
	for (int i = 0; i < (int)ARRAY_LENGTH(functions); i++) {
		char stack[200];
		snprintf(stack, sizeof(stack), EVAL "py:%s@%s/%s:%d+0", functions[i].name, folder,
			 functions[i].file, functions[i].line + shift);
		story_samples(story, 100 * i, 1, 10 * (i + 1), stack);
	}
	story_end(story, 600);
}

STORY_TEST(functions_of_one_name_are_told_apart)
{
	tell_namesakes(story, "/v1", 0);
	const json_t *top = story_json(story, "--view top");
	assert_count(row_named(top, "<lambda> (a.py) [line 3]"), "self", 10);
	assert_count(row_named(top, "<lambda> (a.py) [line 7]"), "self", 20);
	assert_count(row_named(top, "<module> (__init__.py) [json/__init__.py]"), "self", 30);
	assert_count(row_named(top, "<module> (__init__.py) [re/__init__.py]"), "self", 40);
	assert_count(row_named(top, "run (a.py)"), "self", 50);
	assert_count(row_named(top, "run (b.py)"), "self", 60);
}

STORY_TEST(a_comparison_pairs_functions_that_moved)
{
	void *state;
	assert_int_equal(story_set_up(&state), 0);
	struct story *base = state;
	tell_namesakes(base, "/v1", 0);
	tell_namesakes(story, "/v2", 1);
	char flags[128];
	snprintf(flags, sizeof(flags), "--diff %s", base->scene.path);
	const json_t *result = story_json(story, flags);
	const json_t *row =
		story_row(result, "by_self", "qualified_name", "<lambda> (a.py) [line 8]");
	assert_count(row, "before", 20);
	assert_count(row, "after", 20);
	row = story_row(result, "by_self", "qualified_name",
			"<module> (__init__.py) [re/__init__.py]");
	assert_count(row, "before", 40);
	assert_count(row, "after", 40);
	story_tear_down(&state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(a_function_is_named_with_its_file),
		STORY(flags_take_the_bare_name),
		STORY(a_copy_keeps_the_lines_and_redaction_drops_the_folders),
		STORY(functions_of_one_name_are_told_apart),
		STORY(a_comparison_pairs_functions_that_moved),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
