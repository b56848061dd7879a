#include "profile/query.h"

const char *profile_weight_name(enum profile_weight weight)
{
	static const char *const names[] = {"on-cpu", "off-cpu", "wall",
					    "wakers", "event",	 "critical-path"};
	return names[weight];
}

const char *profile_unit_name(enum profile_unit unit)
{
	static const char *const names[] = {"default", "samples", "events", "ns", "us", "ms"};
	return names[unit];
}
