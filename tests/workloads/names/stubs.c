/* Calls libc so cheaply and so often that a good part of the time is spent in the PLT. */
#include <stdlib.h>
#include <string.h>

#include "timed.h"

static const char *volatile empty = "";
static volatile long sink;

static NOT_INLINED void call_libc(void)
{
	for (int i = 0; i < 20000; i++)
		sink = labs(sink) + (long)strlen(empty);
}

static NOT_INLINED void read_clock(void)
{
	struct timespec now;
	for (int i = 0; i < 2000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(void)
{
	TIMED("libc", 300, call_libc());
	TIMED("clock", 100, read_clock());
	return 0;
}
