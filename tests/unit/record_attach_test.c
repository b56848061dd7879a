/* The parts of attaching that need no kernel: /proc, families, duplicate records, ring sizes. */
#include "record/events/rings.h"
#include "record/procfs.h"
#include "record/target/duplicates.h"
#include "record/target/family.h"
#include "tests/support/unit.h"

TEST(a_name_may_hold_parentheses_and_spaces)
{
	struct procfs_thread thread;
	assert_true(procfs_parse_stat(
		"4000001 (a) R (b) D 1 2 3 0 -1 4194560 9 0 0 0 5 6 0 0 20 0 17 0 987654 100 200\n",
		&thread));
	assert_string_equal(thread.comm, "a) R (b");
	assert_int_equal(thread.state, TASK_UNINTERRUPTIBLE);
	assert_int_equal(thread.parent, 1);
	assert_int_equal(thread.threads, 17);
	assert_int_equal(thread.start_time, 987654);
	assert_false(thread.dead);
	assert_false(procfs_parse_stat("12 (cut) S 1 2", &thread));
	assert_false(procfs_parse_stat("", &thread));
}

TEST(mappings_are_spelt_as_the_kernels_records_spell_them)
{
	struct perf_mapping mapping;
	assert_true(procfs_parse_mapping(
		"7f00-9f00 r-xp 00026000 fe:1a 1234        /opt/my app (deleted)", &mapping));
	assert_int_equal(mapping.start, 0x7f00);
	assert_int_equal(mapping.size, 0x2000);
	assert_int_equal(mapping.offset, 0x26000);
	assert_int_equal(mapping.minor, 0x1a);
	assert_int_equal(mapping.inode, 1234);
	assert_true(mapping.executable);
	assert_string_equal(mapping.path, "/opt/my app (deleted)");

	assert_true(procfs_parse_mapping("1000-2000 rw-p 00000000 00:00 0 ", &mapping));
	assert_string_equal(mapping.path, "//anon");
	assert_false(mapping.executable);
	assert_false(procfs_parse_mapping("1000-2000 r-", &mapping));
}

TEST(descendants_follow_their_parents_and_never_include_the_recorder)
{
	enum {
		RECORDER = 60
	};
	static const struct relative processes[] = {
		{5, {.parent = 900, .threads = 1}}, /* born after the ids wrapped around */
		{20, {.parent = 1, .threads = 1}},
		{50, {.parent = 1, .threads = 1}},
		{51, {.parent = 50, .threads = 1, .dead = true}},
		{52, {.parent = 50, .threads = 3, .dead = true}}, /* only its leader has exited */
		{53, {.parent = 50, .threads = 1}},
		{RECORDER, {.parent = 50, .threads = 2}},
		{61, {.parent = RECORDER, .threads = 1}},
		{900, {.parent = 53, .threads = 4}},
	};
	AUTO_VECTOR struct family all = {0}, found = {0};
	AUTO_VECTOR struct id_list ancestors = {0};
	for (size_t i = 0; i < ARRAY_LENGTH(processes); i++)
		assert_int_equal(vector_append(&all.members, processes[i]), 0);
	assert_int_equal(vector_append(&ancestors.ids, 50), 0);
	assert_int_equal(vector_append(&ancestors.ids, 53), 0);
	assert_int_equal(family_select(&all, &ancestors, RECORDER, &found), 0);
	static const uint32_t expected[] = {52, 900, 5};
	assert_int_equal(found.members.count, ARRAY_LENGTH(expected));
	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
		assert_int_equal(found.members.items[i].pid, expected[i]);
	assert_int_equal(family_threads(&found), 8);
}

static bool admits(struct duplicates *duplicates, const struct perf_record *record)
{
	bool admitted;
	assert_int_equal(duplicates_admit(duplicates, record, &admitted), 0);
	return admitted;
}

static bool admit(struct duplicates *duplicates, uint32_t type, uint32_t tid, uint32_t cpu,
		  uint64_t id)
{
	struct perf_record record = {.type = type, .tid = tid, .cpu = cpu, .stream = id};
	return admits(duplicates, &record);
}

TEST(only_one_copy_of_a_suspect_threads_event_is_kept)
{
	CLEANUP(duplicates_deinit) struct duplicates duplicates = {0};
	assert_int_equal(duplicates_suspect(&duplicates, 7), 0);
	for (int round = 0; round < 2; round++) {
		assert_true(admit(&duplicates, PERF_RECORD_SAMPLE, 7, 0, 100));
		assert_false(admit(&duplicates, PERF_RECORD_SAMPLE, 7, 0, 200));
		/* On this CPU it inherited nothing. */
		assert_true(admit(&duplicates, PERF_RECORD_SAMPLE, 7, 1, 201));
	}
	assert_true(admit(&duplicates, PERF_RECORD_SAMPLE, 8, 0, 100));
	assert_true(admit(&duplicates, PERF_RECORD_SAMPLE, 8, 0, 200));
}

TEST(children_of_suspects_are_suspects_until_they_exit)
{
	CLEANUP(duplicates_deinit) struct duplicates duplicates = {0};
	assert_int_equal(duplicates_suspect(&duplicates, 7), 0);
	struct perf_record birth = {.type = PERF_RECORD_FORK, .tid = 9, .stream = 100};
	birth.family.parent_tid = 7;
	assert_true(admits(&duplicates, &birth));
	birth.stream = 200;
	assert_false(admits(&duplicates, &birth));

	assert_true(admit(&duplicates, PERF_RECORD_EXIT, 7, 0, 100));
	assert_true(admit(&duplicates, PERF_RECORD_SWITCH, 9, 0, 200));
	assert_false(admit(&duplicates, PERF_RECORD_SWITCH, 9, 0, 100));
	assert_true(admit(&duplicates, PERF_RECORD_EXIT, 9, 0, 200));
	assert_int_equal(duplicates.threads.count, 0);
}

TEST(rings_stay_within_their_budget)
{
	for (size_t cpus = 1; cpus <= 128; cpus++) {
		struct ring_sizes sizes = rings_choose_sizes(cpus, 999, 1ULL << 40);
		assert_in_range((sizes.heavy + sizes.light) * cpus, 18 << 20, 576 << 20);
		assert_true(sizes.heavy >= 4 << 20);
	}
	assert_int_equal(rings_choose_sizes(4, 999, 256 << 20).heavy, 4 << 20);
	assert_int_equal(rings_choose_sizes(4, 20000, 1ULL << 40).heavy, 64 << 20);
	assert_int_equal(rings_choose_sizes(128, 20000, 1ULL << 40).heavy, 4 << 20);
}

TEST(rings_shrink_by_steps_to_a_floor)
{
	for (uint64_t page = 4096; page <= 65536; page *= 4) {
		struct ring_sizes sizes = rings_choose_sizes(2, 999, 1ULL << 34), before = sizes;
		for (; rings_shrink(&sizes, page); before = sizes)
			assert_true(sizes.heavy + sizes.light < before.heavy + before.light);
		assert_in_range(sizes.heavy, page, 65536);
		assert_in_range(sizes.light, page, sizes.heavy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_may_hold_parentheses_and_spaces),
		cmocka_unit_test(mappings_are_spelt_as_the_kernels_records_spell_them),
		cmocka_unit_test(descendants_follow_their_parents_and_never_include_the_recorder),
		cmocka_unit_test(only_one_copy_of_a_suspect_threads_event_is_kept),
		cmocka_unit_test(children_of_suspects_are_suspects_until_they_exit),
		cmocka_unit_test(rings_stay_within_their_budget),
		cmocka_unit_test(rings_shrink_by_steps_to_a_floor),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
