/* The time in nanoseconds. Recordings run on CLOCK_MONOTONIC. */
#pragma once

#include <time.h>

#include "base/units.h"

#define CLOCK_NEVER UINT64_MAX

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}
