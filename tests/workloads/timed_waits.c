/*
 * Spins, sleeps and waits for a lock, and prints what it measured of each, as "NAME MICROSECONDS".
 *
 * Its argument is one of:
 *
 *   lock      one thread holds a lock while it sleeps; another spins, naps and wants it
 *   contend   two threads spin on one CPU
 *   pool      one thread spins while 50 do nothing
 *   syscalls  runs in the kernel, and then spins
 *
 * Beside the times of its work it prints how far a recording may rightly differ from them:
 * "stolen" is explained in clock.h, and "unborn" is a thread's wait for a CPU before it could read
 * a clock.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "tests/workloads/clock.h"

/* Keeps a function's frame on the stack, under its own name. */
#define FRAME __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

#define MS 1000L

enum {
	ROUNDS = 5,
	POOL_SIZE = 50,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t lock_wanted;
static sem_t lock_held;

FRAME long spin(long length);
FRAME long spin(long length)
{
	long start = cpu_us();
	/* Reading the clock is a system call, so a long spin does it seldom and stays in user code.
	 */
	long rounds = 50000 + 4 * length;
	while (cpu_us() - start < length)
		for (volatile long i = 0; i < rounds; i++) {
		}
	return cpu_us() - start;
}

FRAME long nap(long length);
FRAME long nap(long length)
{
	long start = wall_us();
	usleep((useconds_t)length);
	return wall_us() - start;
}

FRAME long take_lock(void);
FRAME long take_lock(void)
{
	long start = wall_us();
	pthread_mutex_lock(&lock);
	return wall_us() - start;
}

FRAME void release_lock(void);
FRAME void release_lock(void)
{
	pthread_mutex_unlock(&lock);
	NO_TAIL_CALL();
}

static void *holder(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	for (int round = 0; round < ROUNDS; round++) {
		sem_wait(&lock_wanted);
		pthread_mutex_lock(&lock);
		sem_post(&lock_held);
		usleep(60 * MS);
		release_lock();
	}
	return unused;
}

static void *worker(void *unused)
{
	long spun = 0;
	long napped = 0;
	long locked = 0;
	long stolen = 0;
	prctl(PR_SET_NAME, "worker");
	long unborn = queued_us();
	long start = wall_us();
	for (int round = 0; round < ROUNDS; round++) {
		stolen -= stolen_us();
		spun += spin(60 * MS);
		stolen += stolen_us();
		napped += nap(40 * MS);
		sem_post(&lock_wanted);
		sem_wait(&lock_held);
		locked += take_lock();
		pthread_mutex_unlock(&lock);
	}
	long life = wall_us() - start;
	printf("spin %ld\nnap %ld\nlock %ld\nlife %ld\n", spun, napped, locked, life);
	printf("stolen %ld\nunborn %ld\n", labs(stolen), unborn);
	return unused;
}

static void *contender(void *name)
{
	prctl(PR_SET_NAME, name);
	long unborn = queued_us();
	long start = wall_us();
	long spun = spin(250 * MS);
	long life = wall_us() - start;
	printf("%s_spin %ld\n%s_life %ld\n", (char *)name, spun, (char *)name, life);
	printf("%s_queued %ld\n", (char *)name, queued_us() - unborn);
	printf("%s_unborn %ld\n", (char *)name, unborn);
	return NULL;
}

static void *idler(void *unused)
{
	prctl(PR_SET_NAME, "idler");
	pause();
	return unused;
}

static void run_both(void *(*first)(void *), void *(*second)(void *))
{
	pthread_t threads[2];
	if (pthread_create(&threads[0], NULL, first, "first") ||
	    pthread_create(&threads[1], NULL, second, "second"))
		abort();
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

static void stay_on_one_cpu(void)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		abort();
}

static void run_pool(void)
{
	for (int i = 0; i < POOL_SIZE; i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, idler, NULL))
			abort();
	}
	spin(300 * MS);
}

static void run_syscalls(void)
{
	static char block[1 << 20];
	int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	long unborn = queued_us();
	long stolen = stolen_us();
	long start = cpu_us();
	while (cpu_us() - start < 200 * MS)
		if (read(zero, block, sizeof(block)) < 0)
			abort();
	printf("kernel %ld\n", cpu_us() - start);
	printf("spin %ld\n", spin(200 * MS));
	printf("stolen %ld\nunborn %ld\n", labs(stolen_us() - stolen), unborn);
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";
	sem_init(&lock_wanted, 0, 0);
	sem_init(&lock_held, 0, 0);
	if (strcmp(mode, "lock") == 0) {
		run_both(holder, worker);
	} else if (strcmp(mode, "contend") == 0) {
		stay_on_one_cpu();
		run_both(contender, contender);
	} else if (strcmp(mode, "pool") == 0) {
		run_pool();
	} else if (strcmp(mode, "syscalls") == 0) {
		run_syscalls();
	} else {
		return 2;
	}
	return 0;
}
