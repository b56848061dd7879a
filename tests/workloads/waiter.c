/*
 * Waits in known places, and prints what it measured as "NAME VALUE" lines, times in microseconds.
 *
 *	nap	sleeps, then polls, which a disturbance would cut short
 *	hide	sleeps, having forbidden others to read it
 *	storm	two threads bounce a byte while a third naps; then a calm, and very short sleeps
 *	wake	one thread is woken by another, through a pipe, and by timers
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "tests/workloads/clock.h"

/* Build with -O1, which neither merges these nor ends them in a jump. */
#define FRAME __attribute__((noinline))

enum {
	ROUND_TRIPS = 60000,
	SHORT_SLEEPS = 100,
	WAKES = 20,
};

static int there[2];
static int back[2];
static atomic_bool finished;

static void require(int condition)
{
	if (!condition) {
		perror("waiter");
		exit(1);
	}
}

static long long timed_sleep(unsigned microseconds)
{
	long long start = wall_us();
	require(usleep(microseconds) == 0);
	return wall_us() - start;
}

static void send_byte(int fd)
{
	require(write(fd, "", 1) == 1);
}

static void receive_byte(int fd)
{
	char byte;
	require(read(fd, &byte, 1) == 1);
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;
	require(pthread_create(&thread, NULL, function, NULL) == 0);
	return thread;
}

FRAME static void long_sleep(void)
{
	printf("long_sleep %lld\n", timed_sleep(400000));
}

FRAME static void long_poll(void)
{
	struct epoll_event event;
	long long began = wall_us();
	require(epoll_wait(epoll_create1(0), &event, 1, 100) == 0);
	printf("long_poll %lld\n", wall_us() - began);
}

FRAME static void *echo(void *unused)
{
	pthread_setname_np(pthread_self(), "echo");
	for (int trip = 0; trip < 2 * ROUND_TRIPS; trip++) {
		receive_byte(there[0]);
		send_byte(back[1]);
	}
	return unused;
}

FRAME static void *nap_through_storm(void *unused)
{
	pthread_setname_np(pthread_self(), "napper");
	long long slept = 0;
	while (!finished)
		slept += timed_sleep(50000);
	printf("napper %lld\n", slept);
	return unused;
}

FRAME static void odd_trip(void)
{
	send_byte(there[1]);
	receive_byte(back[0]);
}

FRAME static void even_trip(void)
{
	send_byte(there[1]);
	receive_byte(back[0]);
}

FRAME static void short_sleeps(void)
{
	long long slept = 0;
	for (int count = 0; count < SHORT_SLEEPS; count++)
		slept += timed_sleep(1000);
	printf("short_sleeps %lld\n", slept);
}

FRAME static void storm(void)
{
	pthread_t echoing = start(echo);
	pthread_t napping = start(nap_through_storm);
	long long began = wall_us();
	for (int trip = 0; trip < ROUND_TRIPS; trip++) {
		odd_trip();
		even_trip();
	}
	printf("switch_rate %lld\n", 4LL * ROUND_TRIPS * 1000000 / (wall_us() - began));
	finished = 1;
	pthread_join(echoing, NULL);
	pthread_join(napping, NULL);
	timed_sleep(700000);
	short_sleeps();
}

FRAME static void *await_bytes(void *unused)
{
	pthread_setname_np(pthread_self(), "sleeper");
	for (int count = 0; count < WAKES; count++)
		receive_byte(there[0]);
	return unused;
}

FRAME static void ring_bell(void)
{
	send_byte(there[1]);
}

FRAME static void wake(void)
{
	pthread_t sleeper = start(await_bytes);
	for (int count = 0; count < WAKES; count++) {
		timed_sleep(15000);
		ring_bell();
	}
	pthread_join(sleeper, NULL);
	printf("wakes %d\n", WAKES);
}

int main(int argc, char **argv)
{
	require(argc == 2 && pipe(there) == 0 && pipe(back) == 0);
	if (strcmp(argv[1], "storm") == 0) {
		storm();
	} else if (strcmp(argv[1], "wake") == 0) {
		wake();
	} else if (strcmp(argv[1], "hide") == 0) {
		require(prctl(PR_SET_DUMPABLE, 0) == 0);
		long_sleep();
	} else {
		long_sleep();
		long_poll();
	}
	return 0;
}
