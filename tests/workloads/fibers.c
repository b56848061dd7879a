/* Works in a fiber that makecontext() starts, for the unwinder's tests. */
#include <stdlib.h>
#include <ucontext.h>

#include "tests/workloads/call_chains.h"
#include "tests/workloads/clock.h"

enum {
	STACK_SIZE = 64 << 10
};

FRAME void spin(void)
{
	for (volatile int turn = 0; turn < 1000000; turn++)
		;
}

FRAME void fiber(void)
{
	for (long end = cpu_us() + 50000; cpu_us() < end;)
		spin();
}

int main(void)
{
	static char stack[STACK_SIZE];
	static ucontext_t creator, created;
	if (getcontext(&created))
		return EXIT_FAILURE;
	created.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	created.uc_link = &creator;
	makecontext(&created, fiber, 0);
	return swapcontext(&creator, &created) ? EXIT_FAILURE : EXIT_SUCCESS;
}
