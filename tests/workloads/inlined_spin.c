/* Spins in a function that is inlined into another, so only debug info can name it. */
#include <time.h>

static volatile long turns;

static inline __attribute__((always_inline)) void inner_loop(void)
{
	for (int i = 0; i < 1000000; i++)
		turns++;
}

static __attribute__((noinline)) void outer_loop(void)
{
	while (clock() < CLOCKS_PER_SEC / 5)
		inner_loop();
}

int main(void)
{
	outer_loop();
	return 0;
}
