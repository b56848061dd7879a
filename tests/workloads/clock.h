/* How the workloads time themselves. */
#pragma once

#include <time.h>

static inline long clock_us(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline long wall_us(void)
{
	return clock_us(CLOCK_MONOTONIC);
}

/* The calling thread's own. */
static inline long cpu_us(void)
{
	return clock_us(CLOCK_THREAD_CPUTIME_ID);
}
