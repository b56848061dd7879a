/* When the events that tasks inherit have cost enough to be shed. */
#include "base/units.h"
#include "record/events/inheritance.h"
#include "tests/support/unit.h"

#define COST_WITH_2_CPUS (44 * NS_PER_US)
#define COST_WITH_64_CPUS (32 * COST_WITH_2_CPUS)

/* Creates `count` tasks, `gap` ns apart. Gives the number of the one that spent the budget, or 0.
 */
static uint64_t create_tasks(struct inheritance *inheritance, uint64_t count, uint64_t gap,
			     uint64_t cost)
{
	for (uint64_t task = 1; task <= count; task++)
		if (inheritance_charge(inheritance, inheritance->forks + 1, cost,
				       inheritance->time + gap))
			return task;
	return 0;
}

TEST(a_build_and_a_small_pool_shed_nothing_on_a_small_machine)
{
	struct inheritance inheritance = {0};
	assert_int_equal(create_tasks(&inheritance, 100000, 20 * NS_PER_MS, COST_WITH_2_CPUS), 0);
	assert_int_equal(create_tasks(&inheritance, 64, 50 * NS_PER_US, COST_WITH_2_CPUS), 0);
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
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_build_and_a_small_pool_shed_nothing_on_a_small_machine),
		cmocka_unit_test(a_long_calm_does_not_pay_for_a_later_flood),
		cmocka_unit_test(a_large_machine_sheds_after_a_few_tasks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
