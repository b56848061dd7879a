#include "base/file.h"
#include "base/hash.h"
#include "base/sorted.h"
#include "base/sorter.h"
#include "tests/support/unit.h"

static void assert_sorts(size_t count, size_t held_max)
{
	struct error error = {0};
	AUTO_VECTOR VECTOR(uint64_t) expected = {0};
	CLEANUP(sorter_deinit) struct sorter sorter = SORTER_OF(uint64_t, sorted_compare_u64);
	sorter.memory = held_max * sizeof(uint64_t);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(vector_append(&expected, hash_u64(i) % 300), 0);
		assert_ok(sorter_add(&sorter, vector_last(&expected), &error), &error);
	}
	vector_sort(&expected, sorted_compare_u64);
	assert_int_equal(sorter.spilled != 0, count > held_max);
	for (int reading = 0; reading < 2; reading++) {
		assert_ok(sorter_rewind(&sorter, &error), &error);
		vector_for_each(value, &expected) {
			assert_non_null(sorter_item(&sorter));
			assert_memory_equal(sorter_item(&sorter), value, sizeof(*value));
			assert_ok(sorter_step(&sorter, &error), &error);
		}
		assert_null(sorter_item(&sorter));
	}
}

TEST(items_come_in_order_however_few_fit_in_memory)
{
	static const size_t counts[] = {0, 1, 2, 63, 64, 65, 128, 1000};
	for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
		for (size_t held_max = 1; held_max <= 64; held_max *= 8)
			assert_sorts(counts[i], held_max);
}

TEST(a_folder_that_cannot_be_used_is_mended_by_tmpdir)
{
	struct error error = {0};
	CLEANUP(sorter_deinit) struct sorter sorter = SORTER_OF(uint64_t, sorted_compare_u64);
	sorter.memory = sizeof(uint64_t);
	setenv("TMPDIR", "/dev/null", 1);
	assert_ok(sorter_add(&sorter, &(uint64_t){2}, &error), &error);
	assert_int_equal(sorter_add(&sorter, &(uint64_t){1}, &error), -ENOTDIR);
	assert_contains(error.message, "/dev/null: Not a directory; set TMPDIR");
	setenv("TMPDIR", "/tmp", 1);
	assert_ok(sorter_add(&sorter, &(uint64_t){1}, &error), &error);
}

TEST(four_mebibytes_need_no_folder)
{
	struct error error = {0};
	CLEANUP(sorter_deinit) struct sorter sorter = SORTER_OF(uint64_t, sorted_compare_u64);
	setenv("TMPDIR", "/dev/null", 1);
	for (uint64_t i = 0; i < (4 << 20) / sizeof(i); i++)
		assert_ok(sorter_add(&sorter, &i, &error), &error);
	assert_ok(sorter_rewind(&sorter, &error), &error);
}

TEST(without_tmpdir_the_folder_is_tmp)
{
	struct error error = {0};
	unsetenv("TMPDIR");
	assert_int_equal(file_explain_temporary(-EROFS, &error), -EROFS);
	assert_contains(error.message, " in /tmp: Read-only file system; set TMPDIR to a writable");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(items_come_in_order_however_few_fit_in_memory),
		cmocka_unit_test(a_folder_that_cannot_be_used_is_mended_by_tmpdir),
		cmocka_unit_test(four_mebibytes_need_no_folder),
		cmocka_unit_test(without_tmpdir_the_folder_is_tmp),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
