/*
 * Threads that wait in known ways. Usage: wait_scenes chain|starved|causes
 *
 *   chain    "first" waits for a lock held by "second", which waits for one held by "third".
 *   starved  "sleeper" naps on a CPU that two hogs keep busy, and prints its own time in the queue.
 *   causes   one thread for each cause of waiting, named after it.
 */
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The barrier keeps the last call from becoming a jump, which would take the frame away. */
#define STEP __attribute__((noinline)) static
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

struct actor {
	const char *name;
	void (*act)(void);
	pthread_t thread;
};

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t ready;
static atomic_bool done;
static int pipe_ends[2], socket_ends[2];

static void check(int fine, const char *what)
{
	if (!fine) {
		perror(what);
		exit(1);
	}
}

STEP void nap(long ms)
{
	nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
	KEEP_FRAME();
}

STEP void want_outer(void)
{
	pthread_barrier_wait(&ready);
	pthread_mutex_lock(&outer);
	pthread_mutex_unlock(&outer);
	KEEP_FRAME();
}

STEP void hold_outer_want_inner(void)
{
	pthread_mutex_lock(&outer);
	pthread_barrier_wait(&ready);
	pthread_mutex_lock(&inner);
	pthread_mutex_unlock(&inner);
	pthread_mutex_unlock(&outer);
	KEEP_FRAME();
}

STEP void hold_inner(void)
{
	pthread_mutex_lock(&inner);
	pthread_barrier_wait(&ready);
	nap(400);
	pthread_mutex_unlock(&inner);
	KEEP_FRAME();
}

STEP void hog(void)
{
	while (!done)
		continue;
}

STEP void nap_often(void)
{
	/* A batch thread that wakes up does not preempt the one that is running. */
	check(!sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}), "SCHED_BATCH");
	for (int i = 0; i < 60; i++)
		nap(1);
	char line[128];
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	check(file && fgets(line, sizeof(line), file), "schedstat");
	(void)fclose(file);
	char *queued;
	(void)strtoull(line, &queued, 10);
	printf("%llu\n", strtoull(queued, NULL, 10));
	done = 1;
}

STEP void sleep_then_release(void)
{
	hold_inner();
	check(write(pipe_ends[1], "x", 1) == 1 && write(socket_ends[1], "x", 1) == 1, "write");
}

STEP void want_inner(void)
{
	pthread_barrier_wait(&ready);
	pthread_mutex_lock(&inner);
	pthread_mutex_unlock(&inner);
	KEEP_FRAME();
}

STEP void read_pipe(void)
{
	char byte;
	pthread_barrier_wait(&ready);
	check(read(pipe_ends[0], &byte, 1) == 1, "read");
}

STEP void read_socket(void)
{
	char byte;
	check(recv(socket_ends[0], &byte, 1, 0) == 1, "recv");
}

STEP void poll_nothing(void)
{
	check(poll(NULL, 0, 400) == 0, "poll");
}

STEP void wait_for_child(void)
{
	pid_t child = fork();
	if (!child) {
		pthread_setname_np(pthread_self(), "offspring");
		nap(400);
		_exit(0);
	}
	check(waitpid(child, NULL, 0) == child, "waitpid");
}

static void *perform(void *argument)
{
	const struct actor *actor = argument;
	pthread_setname_np(pthread_self(), actor->name);
	actor->act();
	return NULL;
}

static void play(struct actor *cast)
{
	for (struct actor *actor = cast; actor->name; actor++)
		check(!pthread_create(&actor->thread, NULL, perform, actor), "pthread_create");
	for (struct actor *actor = cast; actor->name; actor++)
		pthread_join(actor->thread, NULL);
}

static void stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();
	check(cpu >= 0, "sched_getcpu");
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	check(!sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";
	pthread_barrier_init(&ready, NULL, 3);
	if (!strcmp(scene, "chain")) {
		play((struct actor[]){{"first", want_outer, 0},
				      {"second", hold_outer_want_inner, 0},
				      {"third", hold_inner, 0},
				      {0}});
	} else if (!strcmp(scene, "starved")) {
		stay_on_this_cpu();
		play((struct actor[]){
			{"hog", hog, 0}, {"hog", hog, 0}, {"sleeper", nap_often, 0}, {0}});
	} else if (!strcmp(scene, "causes")) {
		check(!pipe(pipe_ends) && !socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends),
		      "pipe");
		play((struct actor[]){{"timer", sleep_then_release, 0},
				      {"lock", want_inner, 0},
				      {"pipe", read_pipe, 0},
				      {"network", read_socket, 0},
				      {"poll", poll_nothing, 0},
				      {"child", wait_for_child, 0},
				      {0}});
	} else {
		(void)fputs("usage: wait_scenes chain|starved|causes\n", stderr);
		return 2;
	}
	return 0;
}
