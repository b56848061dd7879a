/* Covers part of its stack with the text of $MARKER, then runs and waits just below it. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/workloads/clock.h"

enum {
	CPU_US = 150000,
	/* A guest's CPU time includes the time that its host ran something else. */
	ROUNDS_MIN = 10,
};

__attribute__((noinline)) int hold_marker(const char *marker)
{
	volatile char copies[8192];
	size_t length = strlen(marker);
	long end = cpu_us() + CPU_US;

	for (int round = 0; round < ROUNDS_MIN || cpu_us() < end; round++)
		for (size_t i = 0; i < 100 * sizeof(copies); i++)
			copies[i % sizeof(copies)] = marker[i % sizeof(copies) % length];
	usleep(100000);
	return copies[0] == marker[0];
}

int main(void)
{
	const char *marker = getenv("MARKER");

	return !(marker && *marker && hold_marker(marker));
}
