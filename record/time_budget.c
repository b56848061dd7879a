#include "record/time_budget.h"

#include "base/clock.h"
#include "base/macros.h"
#include "base/units.h"

#define BUDGET_MAX (500 * NS_PER_MS)
#define BUDGET_SHARE 4
#define ROUND_MAX (20 * NS_PER_MS)

void time_budget_begin_round(struct time_budget *budget)
{
	uint64_t now = clock_now();
	budget->left = MIN(budget->left + (now - budget->round_began) / BUDGET_SHARE, BUDGET_MAX);
	budget->round_began = now;
}

bool time_budget_allows(const struct time_budget *budget)
{
	return clock_now() - budget->round_began < MIN(budget->left, ROUND_MAX);
}

bool time_budget_end_round(struct time_budget *budget)
{
	uint64_t spent = clock_now() - budget->round_began;
	budget->left -= MIN(spent, budget->left);
	return spent >= ROUND_MAX;
}
