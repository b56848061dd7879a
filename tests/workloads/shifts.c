/*
 * shifts [ROUNDS]: works in early_work, writes its pid to the file "ready", and then takes turns at
 * late_work and naps, for ROUNDS or until there is a file "stop". A round lasts at least 30 ms and
 * faults 100 pages in. Another thread waits in stay_parked all the while. At the end it prints what
 * it measured, as "NAME VALUE" lines with times in microseconds; clock.h explains "stolen".
 */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "tests/workloads/clock.h"

/* Build with -O1, which neither merges these nor ends them in a jump. */
#define FRAME __attribute__((noinline))

enum {
	PAGES_A_ROUND = 100
};

static sem_t released;
static long stolen;

static long spin(long time)
{
	stolen -= stolen_us();
	long start = cpu_us(), spent = 0;
	for (; spent < time; spent = cpu_us() - start)
		for (volatile int i = 0; i < 20000; i++)
			continue;
	stolen += stolen_us();
	return spent;
}

FRAME static long early_work(void)
{
	return spin(100000);
}

FRAME static long late_work(void)
{
	return spin(10000);
}

FRAME static long nap(void)
{
	long start = wall_us();
	usleep(20000);
	return wall_us() - start;
}

FRAME static void *stay_parked(void *parked)
{
	long start = wall_us();
	sem_wait(&released);
	*(long *)parked = wall_us() - start;
	return NULL;
}

static void fault_in(void)
{
	size_t page = (size_t)getpagesize(), size = PAGES_A_ROUND * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		abort();
	for (size_t at = 0; at < size; at += page)
		((volatile char *)memory)[at] = 1;
	munmap(memory, size);
}

static long faults_so_far(void)
{
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

int main(int argc, char **argv)
{
	long rounds_max = argc > 1 ? strtol(argv[1], NULL, 10) : LONG_MAX;
	long parked = 0, worked = 0, napped = 0, rounds = 0, faults = faults_so_far();
	pthread_t thread;
	sem_init(&released, 0, 0);
	if (pthread_create(&thread, NULL, stay_parked, &parked))
		return 1;
	printf("early %ld\n", early_work());
	int ready = creat("ready", 0666);
	dprintf(ready, "%d\n", getpid());
	close(ready);
	/* It also stops when its folder is gone, so that a failed test leaves nothing running. */
	for (; rounds < rounds_max && access("stop", F_OK) && !access("ready", F_OK); rounds++) {
		worked += late_work();
		fault_in();
		napped += nap();
	}
	sem_post(&released);
	pthread_join(thread, NULL);
	printf("late %ld\nnapped %ld\nparked %ld\n", worked, napped, parked);
	printf("stolen %ld\n", labs(stolen));
	printf("rounds %ld\nfaults %ld\n", rounds, faults_so_far() - faults);
	return 0;
}
