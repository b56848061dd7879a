#include "base/cleanup.h"
#include "base/hash.h"
#include "base/start_index.h"
#include "tests/support/unit.h"

static uint64_t start_of(const void *starts, size_t at)
{
	return ((const uint64_t *)starts)[at];
}

static void assert_like_counting(const uint64_t *starts, size_t count)
{
	CLEANUP(start_index_deinit) struct start_index index = {0};
	assert_int_equal(start_index_build(&index, starts, count, start_of), 0);
	for (size_t at = 0; at < count; at++) {
		const uint64_t addresses[] = {0, starts[at] - 1, starts[at], starts[at] + 1,
					      UINT64_MAX};
		for (size_t i = 0; i < ARRAY_LENGTH(addresses); i++) {
			size_t expected = 0;
			while (expected < count && starts[expected] <= addresses[i])
				expected++;
			assert_int_equal(start_index_count_up_to(&index, addresses[i]), expected);
		}
	}
}

TEST(counts_among_clustered_and_repeated_starts)
{
	uint64_t starts[1000] = {0x400000};
	for (size_t at = 1; at < ARRAY_LENGTH(starts); at++)
		starts[at] = starts[at - 1] + (hash_u64(at) >> (at % 100 ? 58 : 40)) / 16 * 16;
	assert_like_counting(starts, ARRAY_LENGTH(starts));
}

TEST(counts_at_the_ends_of_the_address_space)
{
	assert_like_counting((uint64_t[]){7}, 1);
	assert_like_counting((uint64_t[]){0, UINT64_MAX}, 2);
	assert_like_counting((uint64_t[]){0, 0, UINT64_MAX}, 3);
}

TEST(is_empty_after_items_out_of_order)
{
	CLEANUP(start_index_deinit) struct start_index index = {0};
	const uint64_t lists[][3] = {{1, 9, 5}, {5, 1, 9}, {9, 9, 1}};
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
		assert_int_equal(start_index_build(&index, lists[i], 3, start_of), -EINVAL);
		assert_int_equal(start_index_count_up_to(&index, 9), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_among_clustered_and_repeated_starts),
		cmocka_unit_test(counts_at_the_ends_of_the_address_space),
		cmocka_unit_test(is_empty_after_items_out_of_order),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
