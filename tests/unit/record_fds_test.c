/* The parts of --fds that need no target: the tables of sockets, and when its events pause. */
#include "base/cleanup.h"
#include "base/units.h"
#include "record/fds/pacing.h"
#include "record/fds/sockets.h"
#include "tests/support/unit.h"

#define REST " 01 00000000:00000000 00:00000000 00000000  1000        0 77 1 0000000000000000"

static void assert_named(bool (*parse)(const char *, uint64_t, struct buffer *), const char *line,
			 const char *expected)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	assert_false(parse(line, 1000, &name));
	assert_true(parse(line, 77, &name));
	assert_string_equal(buffer_text(&name), expected);
}

TEST(addresses_are_spelt_as_other_tools_spell_them)
{
	assert_named(sockets_parse_inet, "   0: 0100007F:1F90 0200007F:D431" REST,
		     "127.0.0.1:8080 -> 127.0.0.2:54321");
	assert_named(sockets_parse_inet, "  12: 00000000:0050 00000000:0000" REST, "0.0.0.0:80");
	assert_named(sockets_parse_inet,
		     "   0: 00000000000000000000000001000000:0050 "
		     "0000000000000000FFFF00000100007F:0051" REST,
		     "[::1]:80 -> 127.0.0.1:81");
	assert_named(sockets_parse_unix,
		     "0000000000000000: 00000003 00000000 00000000 0001 03    77 /run/a b",
		     "/run/a b");
	assert_named(sockets_parse_unix, "0000000000000000: 00000003 00000000 00000000 0001 03 77",
		     "");
}

/* Gives for how many of the milliseconds it was paused. While it is, nothing is counted. */
static unsigned run_pacer(unsigned each_ms, unsigned duration_ms)
{
	struct pacer pacer = {0};
	uint64_t count = 0;
	unsigned paused = 0;
	for (uint64_t ms = 1; ms <= duration_ms; ms++) {
		bool was_paused = pacer.is_paused;
		count += was_paused ? 0 : each_ms;
		bool changed = pacer_update(&pacer, NS_PER_S + ms * NS_PER_MS, count, 1000, 100);
		assert_int_equal(changed, was_paused != pacer.is_paused);
		paused += pacer.is_paused;
	}
	return paused;
}

TEST(a_burst_or_a_low_rate_causes_no_pause)
{
	assert_int_equal(run_pacer(1, 10000), 0);
	assert_int_equal(run_pacer(10, 10), 0);
}

TEST(a_flood_is_tried_again_ever_less_often)
{
	assert_in_range(run_pacer(10, 100), 80, 90);
	assert_in_range(run_pacer(10, 60000), 59800, 59950);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_are_spelt_as_other_tools_spell_them),
		cmocka_unit_test(a_burst_or_a_low_rate_causes_no_pause),
		cmocka_unit_test(a_flood_is_tried_again_ever_less_often),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
