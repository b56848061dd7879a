/*
 * Does a known amount of countable work.
 *
 *   counted fork CHILDREN PAGES    each child and grandchild faults PAGES in, and naps 100 times
 *   counted threads THREADS PAGES  threads start now, and fault PAGES in once a file "go" exists
 *   counted phases PAGES           faults PAGES in, sleeps for a second, then half as many more
 *   counted gated PAGES            the same, but sleeps until a file "go" exists
 *   counted loop N                 2N instructions
 *   counted churn N                starts N threads, one after another
 *   counted steady                 faults for ever, slowly
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	NAPS = 100,
	THREADS_MAX = 64,
};

static __attribute__((noinline)) void fault_in(long pages)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)pages * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		abort();
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		((volatile char *)memory)[at] = 1;
	munmap(memory, size);
}

static __attribute__((noinline)) void count_down(long n)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(n) : : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(n) : : "cc");
#endif
}

static void fork_family(long children, long pages)
{
	for (long i = 0; i < children; i++) {
		if (fork() != 0)
			continue;
		(void)fork();
		fault_in(pages);
		for (int nap = 0; nap < NAPS; nap++)
			usleep(500);
		wait(NULL);
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

static void *fault_when_told(void *pages)
{
	while (access("go", F_OK) != 0)
		usleep(5000);
	fault_in(*(long *)pages);
	return NULL;
}

static void run_threads(long count, long pages)
{
	pthread_t threads[THREADS_MAX];
	count = count < THREADS_MAX ? count : THREADS_MAX;
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, fault_when_told, &pages))
			abort();
	(void)puts("ready");
	(void)fflush(stdout);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void *do_nothing(void *argument)
{
	return argument;
}

static void churn(long count)
{
	for (pthread_t thread; count > 0; count--)
		if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
			abort();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long first = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	long second = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
	if (!strcmp(mode, "fork")) {
		fork_family(first, second);
	} else if (!strcmp(mode, "threads")) {
		run_threads(first, second);
	} else if (!strcmp(mode, "phases")) {
		fault_in(first);
		sleep(1);
		fault_in(first / 2);
	} else if (!strcmp(mode, "gated")) {
		fault_in(first);
		fault_when_told(&(long){first / 2});
	} else if (!strcmp(mode, "loop")) {
		count_down(first);
	} else if (!strcmp(mode, "churn")) {
		churn(first);
	} else if (!strcmp(mode, "steady")) {
		for (;; usleep(10000))
			fault_in(10);
	} else {
		return 2;
	}
	return 0;
}
