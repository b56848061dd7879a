/* When the events that tasks inherit have cost enough to be shed. */
#include "base/units.h"
#include "record/events/inheritance.h"
#include "tests/support/unit.h"

#define COST_WITH_2_CPUS (44 * NS_PER_US)
#define COST_WITH_64_CPUS (32 * COST_WITH_2_CPUS)

/*
 * Runs `count` tasks, `gap` ns apart, which end at once or never. Gives the number of the one that
 * spent the budget, or 0.
 */
static uint64_t run_tasks(struct inheritance *inheritance, uint64_t count, uint64_t gap,
			  uint64_t cost, bool they_end)
{
	for (uint64_t task = 1; task <= count; task++) {
		struct capture_counts counts = {.forks = inheritance->forks + 1,
						.exits = inheritance->exits + they_end};
		if (inheritance_charge(inheritance, &counts, cost, inheritance->time + gap))
			return task;
	}
	return 0;
}
#define create_tasks(...) run_tasks(__VA_ARGS__, true)
#define create_pool(...) run_tasks(__VA_ARGS__, false)

TEST(a_build_and_a_pool_shed_nothing_on_a_small_machine)
{
	struct inheritance inheritance = {0};
	assert_int_equal(create_tasks(&inheritance, 100000, 20 * NS_PER_MS, COST_WITH_2_CPUS), 0);
	assert_int_equal(create_pool(&inheritance, 1000, 50 * NS_PER_US, COST_WITH_2_CPUS), 0);
}

TEST(a_long_calm_does_not_pay_for_a_later_flood)
{
	struct inheritance inheritance = {0};
	assert_int_equal(create_tasks(&inheritance, 10, 1000 * NS_PER_S, COST_WITH_2_CPUS), 0);
	assert_in_range(create_tasks(&inheritance, 1500, NS_PER_MS, COST_WITH_2_CPUS), 100, 150);
}

TEST(a_large_machine_sheds_after_a_few_tasks)
{
	struct inheritance inheritance = {0};
	assert_in_range(create_tasks(&inheritance, 100, 2 * NS_PER_MS, COST_WITH_64_CPUS), 2, 5);
	inheritance = (struct inheritance){0};
	assert_in_range(create_pool(&inheritance, 1000, 2 * NS_PER_MS, COST_WITH_64_CPUS), 50, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_build_and_a_pool_shed_nothing_on_a_small_machine),
		cmocka_unit_test(a_long_calm_does_not_pay_for_a_later_flood),
		cmocka_unit_test(a_large_machine_sheds_after_a_few_tasks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
