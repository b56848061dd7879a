/*
 * work [MS [GATE]]: spends twice MS in heavy_work, through two inlined calls, and MS in light_work.
 * Both are static, so that only a .symtab or a debug file names them. With GATE it first waits
 * until that file exists. Built as a library, it exports run_work.
 */
#include <stdlib.h>
#include <unistd.h>

#include "timed.h"

static INLINED void inner_step(void)
{
	SPIN(100000); /* the inner line */
}

static INLINED void outer_step(void)
{
	inner_step(); /* the outer line */
}

static NOT_INLINED void heavy_work(int ms)
{
	TIMED("heavy", ms, outer_step()); /* the heavy line */
}

static NOT_INLINED void light_work(int ms)
{
	TIMED("light", ms, SPIN(100001));
}

NOT_INLINED int run_work(int ms)
{
	heavy_work(2 * ms);
	light_work(ms);
	return 0;
}

int main(int count, char **arguments)
{
	while (count > 2 && access(arguments[2], F_OK))
		usleep(5000);
	run_work(count > 1 ? atoi(arguments[1]) : 100);
	return fflush(stdout);
}
