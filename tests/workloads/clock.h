/* How the workloads time themselves. */
#pragma once

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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

/* The calling thread's own CPU time. */
static inline long cpu_us(void)
{
	return clock_us(CLOCK_THREAD_CPUTIME_ID);
}

/* How long the calling thread has waited for a CPU since it began; 0 if the kernel does not say. */
static inline long queued_us(void)
{
	char text[128] = "";
	int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	const char *second = read(fd, text, sizeof(text) - 1) > 0 ? strchr(text, ' ') : NULL;
	close(fd);
	return second ? strtol(second, NULL, 10) / 1000 : 0;
}

/*
 * Between two calls with no sleep between them, this grows by the time for which the thread had a
 * CPU and was not charged for it, because a virtual machine's host or an interrupt took it. A
 * recording counts that as running time, so a test allows for it beside the thread's CPU time.
 */
static inline long stolen_us(void)
{
	long queued, uncharged;
	do {
		queued = queued_us();
		uncharged = wall_us() - cpu_us();
	} while (queued != queued_us()); /* Preempted meanwhile, so the readings do not match. */
	return uncharged - queued;
}
