/* The pure parts of the recorder's work on waits: storms, and the text of a thread's files. */
#include "base/units.h"
#include "record/waits/storm.h"
#include "record/waits/thread_files.h"
#include "tests/support/unit.h"

struct traffic {
	struct storm storm;
	uint64_t milliseconds;
	uint64_t switches;
	int changes;
};

static void add_traffic(struct traffic *traffic, uint64_t milliseconds, uint64_t switches_in_each)
{
	while (milliseconds--) {
		traffic->switches += switches_in_each;
		traffic->changes += storm_update(
			&traffic->storm, ++traffic->milliseconds * NS_PER_MS, traffic->switches, 0);
	}
}

TEST(steady_traffic_and_short_bursts_are_no_storm)
{
	struct traffic traffic = {0};
	add_traffic(&traffic, 5000, 15);
	add_traffic(&traffic, 2, 400);
	add_traffic(&traffic, 1000, 1);
	add_traffic(&traffic, 2, 400);
	assert_int_equal(traffic.changes, 0);
}

TEST(a_storm_begins_at_once_and_ends_only_in_a_real_calm)
{
	struct traffic traffic = {0};
	add_traffic(&traffic, 3, 400);
	assert_true(traffic.storm.active);
	add_traffic(&traffic, 50, 0);
	add_traffic(&traffic, 2000, 10);
	assert_int_equal(traffic.changes, 1);
	add_traffic(&traffic, 400, 1);
	assert_false(traffic.storm.active);
}

TEST(lost_stacks_bring_a_storm_on_sooner)
{
	struct storm storm = {0};
	assert_false(storm_update(&storm, NS_PER_MS, 300, 0));
	assert_true(storm_update(&storm, 2 * NS_PER_MS, 400, 50));
}

TEST(subsampling_falls_evenly_on_threads_that_take_turns)
{
	for (unsigned threads = 2; threads <= 64; threads++) {
		uint64_t sampled = 0;
		for (unsigned sample = 1; sample <= threads; sample++)
			sampled |= 1ULL << (sample * STORM_PERIOD % threads);
		assert_int_equal(__builtin_popcountll(sampled), threads);
	}
}

TEST(each_form_of_the_syscall_file_is_read)
{
	struct thread_syscall call;
	assert_int_equal(
		thread_parse_syscall("230 0x1 0x2 0x3 0x4 0x5 0x6 0x7ffc0 0x401000\n", &call), 0);
	assert_true(call.in_call);
	assert_int_equal(call.arguments[5], 6);
	assert_int_equal(call.sp, 0x7ffc0);
	assert_int_equal(thread_parse_syscall("-1 0x7ffc0 0x401000\n", &call), 0);
	assert_false(call.in_call);
	assert_int_equal(call.pc, 0x401000);
	assert_int_equal(thread_parse_syscall("running\n", &call), -EAGAIN);
	assert_int_equal(thread_parse_syscall("230 0x1\n", &call), -EINVAL);
}

TEST(totals_that_are_not_kept_are_not_zero)
{
	struct capture_times times;
	assert_false(thread_parse_times("0 0 0\n", &times));
	assert_true(thread_parse_times("900 0 3\n", &times));
	assert_int_equal(times.running, 900);
}

TEST(a_kernel_stack_is_cut_down_to_its_names)
{
	struct thread_kernel_stack stack = {
		.text = "[<0>] pipe_read+0x1/0x40\n[<0>] 0xffffffff\n[<0>] nfs_wait+0x2/0x9 [nfs]\n"};
	thread_parse_kernel_stack(&stack);
	assert_int_equal(stack.count, 2);
	assert_string_equal(stack.functions[0], "pipe_read");
	assert_string_equal(stack.functions[1], "nfs_wait");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_traffic_and_short_bursts_are_no_storm),
		cmocka_unit_test(a_storm_begins_at_once_and_ends_only_in_a_real_calm),
		cmocka_unit_test(lost_stacks_bring_a_storm_on_sooner),
		cmocka_unit_test(subsampling_falls_evenly_on_threads_that_take_turns),
		cmocka_unit_test(each_form_of_the_syscall_file_is_read),
		cmocka_unit_test(totals_that_are_not_kept_are_not_zero),
		cmocka_unit_test(a_kernel_stack_is_cut_down_to_its_names),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
