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

/*
 * An emulated guest's clocks run on while its host runs something else, so a phase that ends by CPU
 * time may get few samples there. With -DCOUNT_STEPS it takes one step for each millisecond that
 * was asked for, and the samples of the phases are in proportion to their work.
 */
#ifdef COUNT_STEPS
#define PROGRESS(steps, spent) (steps)
#else
#define PROGRESS(steps, spent) ((void)(steps), (spent))
#endif

/*
 * A host can stop a virtual CPU for many milliseconds, which the thread's clock counts and no
 * sample does. Real steps are far shorter than this, so none counts for more.
 */
#define STEP_MS_MAX 10

/* Prints "LABEL MILLISECONDS". */
#define TIMED(label, ms, step)                                                    \
	do {                                                                      \
		double last_ = cpu_ms(), spent_ = 0;                              \
		for (int steps_ = 0; PROGRESS(steps_, spent_) < (ms); steps_++) { \
			step;                                                     \
			double took_ = cpu_ms() - last_;                          \
			last_ += took_;                                           \
			spent_ += took_ < STEP_MS_MAX ? took_ : STEP_MS_MAX;      \
		}                                                                 \
		printf("%s %.1f\n", label, spent_);                               \
		fflush(stdout);                                                   \
	} while (0)

#define SPIN(turns) for (volatile int turn_ = 0; turn_ < (turns); turn_ = turn_ + 1)
