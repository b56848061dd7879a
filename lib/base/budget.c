#include "base/budget.h"

#include "base/units.h"

int budget_refuse(uint64_t max, const char *what, uint64_t stored, struct error *error)
{
	return error_set(
		error, E2BIG,
		"%s of input comes to over %s %s, which is the limit for that size" BUDGET_ADVICE,
		units_size(stored).text, units_count(max).text, what);
}

static int check_size(uint64_t unpacked, uint64_t max, uint64_t stored, struct error *error)
{
	if (unpacked <= max)
		return 0;
	return error_set(
		error, E2BIG,
		"%s of input unpacks to over %s, which is the limit for that size" BUDGET_ADVICE,
		units_size(stored).text, units_size(max).text);
}

int budget_check_unpacked(uint64_t unpacked, uint64_t stored, struct error *error)
{
	return check_size(unpacked, budget_unpacked(stored), stored, error);
}

int budget_check_gunzipped(uint64_t unpacked, uint64_t stored, struct error *error)
{
	return check_size(unpacked, budget_gunzipped(stored), stored, error);
}
