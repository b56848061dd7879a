/* Command lines that must not be tried for real, in case they were accepted. */
#include "record/options.h"
#include "tests/support/unit.h"

static void assert_refused(char *last, char *more, const char *message)
{
	char *words[] = {"flamerec-record", "--own-cgroup", last, more, NULL};
	CLEANUP(options_deinit) struct options options;
	struct error error = {0};
	assert_int_equal(options_parse(&options, more ? 4 : 3, words, &error), -EINVAL);
	assert_contains(error.message, message);
}

static void own_cgroup_goes_with_a_command_and_no_other_target(void **state UNUSED)
{
	char *targets[] = {"-a", "-G/", "-p1", "-t1"};
	for (size_t i = 0; i < ARRAY_LENGTH(targets); i++)
		assert_refused(targets[i], "true", "cannot go with -p, -t, -G or -a");
	assert_refused("-q", NULL, "needs a command");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(own_cgroup_goes_with_a_command_and_no_other_target),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
