/*
 * brief_tasks KIND COUNT: does COUNT things that cost little alone and much when they are recorded,
 * one after another, and prints the microseconds that each took.
 *
 *	threads		starts a thread that does nothing
 *	exchanges	sends a byte to a second thread, and waits to get it back
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void *do_nothing(void *unused)
{
	return unused;
}

static int run_thread(void)
{
	pthread_t thread;
	return pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL);
}

static int there[2], back[2];

static void *echo(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		continue;
	return unused;
}

static int run_exchange(void)
{
	char byte = 0;
	return write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1;
}

static double microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	if (count <= 0)
		return 2;
	int (*run)(void) = strcmp(argv[1], "threads") == 0 ? run_thread : run_exchange;
	pthread_t echoing;
	if (run == run_exchange &&
	    (pipe(there) || pipe(back) || pthread_create(&echoing, NULL, echo, NULL)))
		return 1;
	double start = microseconds();
	for (long i = 0; i < count; i++)
		if (run())
			return 1;
	printf("%.0f\n", (microseconds() - start) / (double)count);
	return 0;
}
