#include "tests/support/toolchain.h"
#include "tests/support/unit.h"
#include "unwind/rule_cache.h"

enum {
	ADDRESSES = 20000 /* enough for the table to double several times */
};

TEST(rules_and_tags_stay_the_same_as_the_cache_grows)
{
	toolchain_write("source.c", "int main(void) { return 0; }\n");
	toolchain_run("cc -static source.c -o built");
	CLEANUP(object_destroyp) struct object *object = toolchain_open("built");
	CLEANUP(rule_cache_destroyp) struct rule_cache *cache = rule_cache_create(object);
	assert_non_null(cache);
	uint64_t entry = object_entry(object);
	struct unwind_site site;
	for (uint32_t i = 0; i < ADDRESSES; i++) {
		rule_cache_find(cache, entry + i, &site);
		assert_int_equal(site.tag, 0);
		rule_cache_set_tag(cache, entry + i, i + 1);
	}
	for (uint32_t i = 0; i < ADDRESSES; i++) {
		struct cfi_rule rule;
		assert_int_equal(object_find_rule(object, entry + i, &rule), 0);
		rule_cache_find(cache, entry + i, &site);
		assert_memory_equal(&site.rule, &rule, sizeof(rule));
		assert_int_equal(site.tag, i + 1);
	}

	rule_cache_set_tag(cache, entry, (1 << 24) + 1);
	rule_cache_find(cache, entry, &site);
	assert_int_equal(site.tag, 0);
	rule_cache_clear_tags(cache);
	rule_cache_find(cache, entry + 1, &site);
	assert_int_equal(site.tag, 0);
}

TEST(an_answer_is_recalled_only_for_its_own_question)
{
	toolchain_write("source.c", "int main(void) { return 0; }\n");
	toolchain_run("cc source.c -o built");
	CLEANUP(object_destroyp) struct object *object = toolchain_open("built");
	CLEANUP(rule_cache_destroyp) struct rule_cache *cache = rule_cache_create(object);
	assert_non_null(cache);
	uint64_t at = object_entry(object), far = at + (1ULL << 30);
	rule_cache_remember(cache, (struct code_query){QUESTION_EVIDENCE, at, at + 1}, 7);
	rule_cache_remember(cache, (struct code_query){QUESTION_EVIDENCE, at, far + 1}, 8);
	uint32_t answer;
	assert_true(rule_cache_recall(cache, (struct code_query){QUESTION_EVIDENCE, at, at + 1},
				      &answer));
	assert_int_equal(answer, 7);
	const struct code_query others[] = {{QUESTION_EVIDENCE, at + 1, at},
					    {QUESTION_NO_RECORD, at, at + 1},
					    {QUESTION_EVIDENCE, at, far + 1}};
	for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
		assert_false(rule_cache_recall(cache, others[i], &answer));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_and_tags_stay_the_same_as_the_cache_grows),
		cmocka_unit_test(an_answer_is_recalled_only_for_its_own_question),
	};
	return cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
}
