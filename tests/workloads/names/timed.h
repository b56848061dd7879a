/* Runs a step for an amount of the thread's own CPU time, and reports what it measured. */
#pragma once

#include <stdio.h>
#include <time.h>

#define NOT_INLINED __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

static INLINED double cpu_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Prints "LABEL MILLISECONDS". */
#define TIMED(label, ms, step)                                 \
	do {                                                   \
		double start_ = cpu_ms();                      \
		while (cpu_ms() - start_ < (ms))               \
			step;                                  \
		printf("%s %.1f\n", label, cpu_ms() - start_); \
		fflush(stdout);                                \
	} while (0)

#define SPIN(turns) for (volatile int turn_ = 0; turn_ < (turns); turn_ = turn_ + 1)
