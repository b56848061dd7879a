/* What both source files of the program with namesakes have. */
#pragma once

#include "tests/workloads/clock.h"

#define OUT_OF_LINE __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

INLINED void spin()
{
	for (long end = cpu_us() + 15000; cpu_us() < end;)
		for (volatile int i = 0; i < 10000; i = i + 1)
			continue;
}

/* One function, of which each source file has an inlined copy and an out-of-line one. */
INLINED void in_header()
{
	spin();
}

INLINED void run_both_copies()
{
	void (*volatile out_of_line)() = in_header;
	in_header();
	out_of_line();
}

void second();
