/*
 * Four threads hand one job on: `prepare` through a queue to `convert`, that through a lock to
 * `check`, and that through a pipe to `store`. Beside them `bystand` runs for longer than any one
 * of those, but not than all. `relay FUNCTION` halves that function.
 *
 * Each function runs until a time on the wall clock, so that on a machine with few CPUs, halving
 * one does not speed up the others. It prints how long each took, how long the whole run did
 * ("run"), and how much of that was late ("late"), in microseconds.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>

#include "clock.h"

static const char *halved = "";
static long planned_us;

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
static bool has_job;
static pthread_mutex_t job_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t job_lock_taken;
static int job_pipe[2];

static long took_us[5];

#define STAGE(function, index, ms)                                               \
	__attribute__((noinline)) static void function(void)                     \
	{                                                                        \
		long length = (ms) * (strcmp(halved, #function) ? 1000L : 500L); \
		long start = wall_us();                                          \
		while (wall_us() < start + length)                               \
			for (volatile int i = 0; i < 20000; i++) {               \
			}                                                        \
		took_us[index] = wall_us() - start;                              \
		if (index)                                                       \
			planned_us += length;                                    \
	}

STAGE(bystand, 0, 450)
STAGE(prepare, 1, 300)
STAGE(convert, 2, 150)
STAGE(check, 3, 120)
STAGE(store, 4, 130)

static void *run_bystander(void *unused)
{
	bystand();
	return unused;
}

static void *run_preparer(void *unused)
{
	prepare();
	pthread_mutex_lock(&queue_lock);
	has_job = true;
	pthread_mutex_unlock(&queue_lock);
	pthread_cond_signal(&queue_filled);
	return unused;
}

static void *run_converter(void *unused)
{
	pthread_mutex_lock(&job_lock);
	sem_post(&job_lock_taken);
	pthread_mutex_lock(&queue_lock);
	while (!has_job)
		pthread_cond_wait(&queue_filled, &queue_lock);
	pthread_mutex_unlock(&queue_lock);
	convert();
	pthread_mutex_unlock(&job_lock);
	return unused;
}

static void *run_checker(void *unused)
{
	pthread_mutex_lock(&job_lock);
	check();
	if (write(job_pipe[1], "", 1) != 1)
		exit(1);
	pthread_mutex_unlock(&job_lock);
	return unused;
}

static void *run_storer(void *unused)
{
	char job;
	if (read(job_pipe[0], &job, 1) != 1)
		exit(1);
	store();
	return unused;
}

static pthread_t start(void *(*run)(void *))
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, run, NULL))
		exit(1);
	return thread;
}

int main(int argc, char **argv)
{
	halved = argc > 1 ? argv[1] : "";
	if (pipe(job_pipe) || sem_init(&job_lock_taken, 0, 0))
		return 1;
	long began = wall_us();
	start(run_converter);
	sem_wait(&job_lock_taken);
	start(run_checker);
	pthread_t storer = start(run_storer), bystander = start(run_bystander);
	start(run_preparer);
	pthread_join(bystander, NULL);
	pthread_join(storer, NULL);
	long run = wall_us() - began;
	printf("bystand %ld\nprepare %ld\nconvert %ld\ncheck %ld\nstore %ld\nrun %ld\nlate %ld\n",
	       took_us[0], took_us[1], took_us[2], took_us[3], took_us[4], run, run - planned_us);
	return 0;
}
