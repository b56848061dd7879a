#include "base/range_index.h"
#include "tests/support/unit.h"

enum {
	COUNT = 400
};

struct range {
	uint64_t start;
	uint64_t size;
};

static void assert_same_as_a_search(const struct range_index *index, const struct range *ranges,
				    uint64_t address)
{
	int found[COUNT] = {0};
	range_index_for_each(probe, index, address)
		found[probe.id]++;
	for (size_t i = 0; i < COUNT; i++)
		assert_int_equal(found[i], address >= ranges[i].start &&
						   address - ranges[i].start < ranges[i].size);
}

TEST(finds_each_covering_range_once_at_any_size)
{
	CLEANUP(range_index_deinit) struct range_index index = {0};
	struct range ranges[COUNT] = {{0, UINT64_MAX}, {UINT64_MAX - 1, 5}, {0, 0}, {255, 256}};
	for (uint32_t i = 0; i < COUNT; i++) {
		if (i >= 4)
			ranges[i] = (struct range){hash_u64(i) >> hash_pair(i, 1) % 64,
						   hash_pair(i, 2) >> hash_pair(i, 3) % 64};
		assert_int_equal(range_index_add(&index, ranges[i].start, ranges[i].size, i), 0);
	}
	for (size_t i = 0; i < COUNT; i++) {
		assert_same_as_a_search(&index, ranges, ranges[i].start - 1);
		assert_same_as_a_search(&index, ranges, ranges[i].start);
		assert_same_as_a_search(&index, ranges, ranges[i].start + ranges[i].size - 1);
		assert_same_as_a_search(&index, ranges, ranges[i].start + ranges[i].size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_each_covering_range_once_at_any_size),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
