/* Files are stamped by the wall clock, and recordings by the monotonic one. */
#pragma once

#include <time.h>

#include "base/units.h"

static inline uint64_t clocks_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t clocks_now(clockid_t clock)
{
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return clocks_ns(now);
}

/* When a file was written, by `clock`. 0 if that was before it started, or is yet to come. */
static inline uint64_t clocks_when(struct timespec stamp, clockid_t clock)
{
	uint64_t age = clocks_now(CLOCK_REALTIME) - clocks_ns(stamp);
	uint64_t now = clocks_now(clock);
	return age < now ? now - age : 0;
}
