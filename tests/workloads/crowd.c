/* crowd COUNT MICROSECONDS: that many threads start together, and each runs for that long. */
#include <pthread.h>

#include "clock.h"

static pthread_barrier_t start;
static long duration;

static void *work(void *unused)
{
	pthread_barrier_wait(&start);
	while (cpu_us() < duration)
		for (volatile int i = 0; i < 20000; i++)
			continue;
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	unsigned count = (unsigned)strtoul(argv[1], NULL, 10);
	duration = strtol(argv[2], NULL, 10);
	pthread_barrier_init(&start, NULL, count);
	for (pthread_t thread; count--;)
		if (pthread_create(&thread, NULL, work, NULL))
			return 1;
	pthread_exit(NULL);
}
