/*
 * new_threads COUNT: creates and joins COUNT threads that do nothing, one after another, and prints
 * the microseconds that each took.
 */
#include <pthread.h>
#include <stdio.h>

#include "clock.h"

static void *do_nothing(void *unused)
{
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	long count = strtol(argv[1], NULL, 10), start = wall_us();
	pthread_attr_t small_stack;
	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, 128 << 10);
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		if (pthread_create(&thread, &small_stack, do_nothing, NULL))
			return 1;
		pthread_join(thread, NULL);
	}
	printf("%.2f\n", (double)(wall_us() - start) / (double)count);
	return 0;
}
