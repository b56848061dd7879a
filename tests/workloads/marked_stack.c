/* Covers part of its stack with the text of $MARKER, then runs and waits just below it. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	CPU_NANOSECONDS = 150000000
};

static long cpu_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

__attribute__((noinline)) int hold_marker(const char *marker)
{
	volatile char copies[8192];
	size_t length = strlen(marker);

	for (long end = cpu_nanoseconds() + CPU_NANOSECONDS; cpu_nanoseconds() < end;)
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
