/* Spins for 100 ms in `bottom`, under DEPTH calls that each have a buffer of 4 KiB. */
#include <stdlib.h>

#include "tests/workloads/names/timed.h"

static NOT_INLINED void bottom(void)
{
	TIMED("bottom", 100, SPIN(100000));
}

static NOT_INLINED int descend(int depth)
{
	volatile char buffer[4096];
	buffer[0] = (char)depth;
	if (depth)
		descend(depth - 1);
	else
		bottom();
	return buffer[0];
}

int main(int count, char **arguments)
{
	return descend(count > 1 ? atoi(arguments[1]) : 0) < 0;
}
