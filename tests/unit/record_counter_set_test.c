/* The test plays the kernel: each message on a socket is one reading of a CPU's clock. */
#include <sys/socket.h>

#include "record/counters/counter_set.h"
#include "tests/support/unit.h"

static bool is_stale_after(int equal_readings, uint64_t step)
{
	int ends[2];
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	for (int i = 0; i <= equal_readings; i++) {
		uint64_t time = 1000 + (i == equal_readings ? step : 0);
		const uint64_t reading[] = {1, time, time, 0};
		assert_int_equal(write(ends[1], reading, sizeof(reading)), sizeof(reading));
	}
	close(ends[1]);
	CLEANUP(counter_set_close)
	struct counter_set set = {.tid = -1, .clock = ends[0], .has_clock = true};
	return counter_set_is_stale(&set);
}

TEST(a_cpu_has_been_offline_only_if_its_clock_has_stopped_for_good)
{
	assert_false(is_stale_after(1, 1));
	assert_false(is_stale_after(40, 1));
	assert_true(is_stale_after(80, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cpu_has_been_offline_only_if_its_clock_has_stopped_for_good),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
