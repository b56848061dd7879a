/*
 * Usage: slow_line MILLISECONDS. Runs a loop in which one line takes nearly all the time, and then
 * sleeps. Tests find the lines by the words in capitals.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile uint64_t divisor = 3;

static inline uint64_t mix(uint64_t value)
{
	return (value ^ value >> 7) * 0x9e3779b97f4a7c15; /* INLINED */
}

__attribute__((noinline)) uint64_t crunch(uint64_t value)
{
	uint64_t by = divisor;
	for (int i = 0; i < 100000; i++) {
		value = mix(value); /* CALLS INLINED */
		value = ~(~(~(~(~(~(value / by) / by) / by) / by) / by) / by) / by; /* SLOW */
	}
	return value;
}

int main(int argc, char **argv)
{
	uint64_t value = 1;
	clock_t limit = (argc > 1 ? strtol(argv[1], NULL, 10) : 0) * (CLOCKS_PER_SEC / 1000);
	while (clock() < limit)
		value = crunch(value);			  /* CALLS CRUNCH */
	nanosleep(&(struct timespec){0, 30000000}, NULL); /* SLEEPS */
	printf("%d\n", value != 0);
	return 0;
}
