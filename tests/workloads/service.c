/*
 * A process to attach to. It creates the file "ready" once its first threads have their names,
 * does its work after SIGUSR1, prints how many threads worked, and exits.
 *
 *	service pair		two threads spin for 300 ms and 100 ms of CPU time
 *	service idle COUNT	that many threads sleep throughout, and one spins for 100 ms
 *	service growing		threads keep appearing until the signal; each then spins for 2 ms
 *	service late COUNT	that many threads, born after the signal, spin for 50 ms each
 *	service plugin		a thread spends 100 ms in a library that the main thread loads late
 *	service headless	as pair, but the main thread has exited
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "tests/workloads/clock.h"

#define KEEP __attribute__((noinline))

enum {
	WORKERS_MAX = 600
};

static int gate[2]; /* a pipe that is closed at the signal */
static int never[2];
static atomic_int released, workers, unfinished, started, named;
static volatile unsigned long sink;
static double (*late_function)(double);
static const char *mode;
static long count;
static sigset_t go;

/*
 * An emulated guest's clocks run on while its host runs something else. With -DROUNDS_A_MS=N a spin
 * also does at least that much work, so that it gets its samples there.
 */
#ifndef ROUNDS_A_MS
#define ROUNDS_A_MS 0
#endif

static inline __attribute__((always_inline)) void spin(int64_t us)
{
	int64_t rounds_left = us / 1000 * ROUNDS_A_MS;
	for (int64_t end = cpu_us() + us; cpu_us() < end || rounds_left > 0; rounds_left--)
		for (int i = 0; i < 20000; i++)
			sink++;
}

static void take_name(const char *name)
{
	prctl(PR_SET_NAME, name);
	named++;
}

static void await_gate(const char *name)
{
	char byte;
	take_name(name);
	if (read(gate[0], &byte, 1) != 0)
		abort();
}

KEEP static void *spin_long(void *name)
{
	await_gate(name);
	spin(300000);
	unfinished--;
	return NULL;
}

KEEP static void *spin_short(void *name)
{
	await_gate(name);
	spin(100000);
	unfinished--;
	return NULL;
}

KEEP static void *spin_late(void *name)
{
	await_gate(name);
	spin(50000);
	unfinished--;
	return NULL;
}

KEEP static void *spin_briefly(void *name)
{
	await_gate(name);
	spin(2000);
	unfinished--;
	return NULL;
}

KEEP static void *use_plugin(void *name)
{
	await_gate(name);
	for (int64_t end = cpu_us() + 100000; cpu_us() < end;)
		for (int i = 1; i < 2000; i++)
			sink += (unsigned long)late_function(i);
	unfinished--;
	return NULL;
}

KEEP static void wait_for_nothing(size_t scratch_size)
{
	/* A frame of variable size can only be unwound through the frame pointer. */
	char *scratch = __builtin_alloca(scratch_size);
	sink += (unsigned long)read(never[0], scratch, scratch_size);
}

KEEP static void sleep_soundly(void)
{
	char byte;
	sink += (unsigned long)read(never[0], &byte, 1);
}

KEEP static void *sleeper(void *name)
{
	take_name(name);
	if (getenv("SERVICE_ALLOCA"))
		wait_for_nothing(strlen(name) * 16);
	sleep_soundly();
	sink++;
	return NULL;
}

static void start(void *(*function)(void *), const char *name)
{
	pthread_attr_t attributes;
	pthread_t thread;
	started++;
	if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, 1 << 18) ||
	    pthread_create(&thread, &attributes, function, (void *)name))
		abort();
	pthread_attr_destroy(&attributes);
}

static void start_worker(void *(*function)(void *), const char *name)
{
	unfinished++;
	workers++;
	start(function, name);
}

static void *spawner(void *name)
{
	take_name(name);
	while (!released && workers < WORKERS_MAX) {
		start_worker(spin_briefly, "worker");
		usleep(1000);
	}
	unfinished--;
	return NULL;
}

static void set_up(void)
{
	if (strcmp(mode, "plugin") == 0) {
		start_worker(use_plugin, "user");
	} else if (strcmp(mode, "pair") == 0 || strcmp(mode, "headless") == 0) {
		start_worker(spin_long, "long");
		start_worker(spin_short, "short");
	} else if (strcmp(mode, "idle") == 0) {
		while (count--)
			start(sleeper, "sleeper");
		start_worker(spin_short, "short");
	} else if (strcmp(mode, "growing") == 0) {
		/*
		 * The recorder attaches to one spawner early and to the other late, so only the
		 * first one's new threads inherit its events.
		 */
		unfinished += 2;
		start(spawner, "spawner");
		for (int i = 0; i < 200; i++)
			start(sleeper, "sleeper");
		start(spawner, "spawner");
	}
}

static void *conduct(void *name)
{
	(void)name;
	close(creat("ready", 0644));
	int number;
	sigwait(&go, &number);
	if (strcmp(mode, "plugin") == 0)
		late_function = (double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "j0");
	released = 1;
	close(gate[1]);
	while (strcmp(mode, "late") == 0 && count--)
		start_worker(spin_late, "late");
	while (unfinished)
		usleep(5000);
	printf("%d\n", workers);
	exit(0);
}

int main(int argc, char **argv)
{
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	if (argc < 2 || sigprocmask(SIG_BLOCK, &go, NULL) || pipe(gate) || pipe(never))
		return 2;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* lets Yama allow snapshots */
	mode = argv[1];
	count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	set_up();
	for (int first_threads = started; named < first_threads;)
		usleep(1000);
	if (strcmp(mode, "headless") != 0)
		conduct(NULL);
	start(conduct, "");
	pthread_exit(NULL);
}
