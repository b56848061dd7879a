/*
 * Starts COUNT tasks that live for well under a millisecond, one after another, and prints the
 * microseconds that each took.
 *
 *	brief_tasks threads COUNT	threads that do nothing
 *	brief_tasks processes COUNT	processes that spin for a moment
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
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

static __attribute__((noinline)) void spin_briefly(void)
{
	for (volatile int i = 0; i < 100000; i++)
		continue;
}

static int run_process(void)
{
	pid_t child = fork();
	if (child == 0) {
		spin_briefly();
		_exit(0);
	}
	return child < 0 || waitpid(child, NULL, 0) != child;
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
	int (*run)(void) = strcmp(argv[1], "threads") == 0 ? run_thread : run_process;
	double start = microseconds();
	for (long i = 0; i < count; i++)
		if (run())
			return 1;
	printf("%.0f\n", (microseconds() - start) / (double)count);
	return 0;
}
