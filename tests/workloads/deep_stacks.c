/*
 * Stacks that are deeper than the kernel's copy.
 * Usage: deep_stacks SCENE MILLISECONDS [in-thread | in-fiber | in-handler]
 *
 * Each leaf is only ever reached through the caller of the same name, so a stack that joins one to
 * another caller is known to be false.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline))
#else
#define OWN_FRAME __attribute__((noipa))
#endif
#define AFTER_THE_CALL __asm__ volatile("" ::: "memory")

enum {
	HUGE_FRAME = 128 << 10
};

static long turn_us, total_ms;

static long microseconds(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void spin(void)
{
	for (long end = microseconds(CLOCK_MONOTONIC) + turn_us;
	     microseconds(CLOCK_MONOTONIC) < end;)
		for (volatile int round = 0; round < 2000; round++)
			continue;
}

OWN_FRAME static void red_leaf(void)
{
	spin();
}

OWN_FRAME static void blue_leaf(void)
{
	spin();
}

/* Waits until the standard input ends. */
OWN_FRAME static void red_nap(void)
{
	for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
		continue;
}

/* Both leaves are called from one place, so nothing in the copy tells the callers apart. */
OWN_FRAME static void huge(void (*leaf)(void))
{
	volatile char buffer[HUGE_FRAME];
	for (size_t at = 0; at < sizeof(buffer); at += 2048)
		buffer[at] = 1;
	leaf();
	buffer[0] = buffer[1];
}

OWN_FRAME static void recurse(int levels, void (*leaf)(void)) // NOLINT(misc-no-recursion)
{
	volatile char buffer[200];
	buffer[0] = 1;
	if (levels)
		recurse(levels - 1, leaf);
	else
		leaf();
	buffer[1] = buffer[0];
}

/* The leaf is below a huge frame, or else below this many levels of recursion. */
OWN_FRAME static void red(int levels, void (*leaf)(void))
{
	levels ? recurse(levels, leaf) : huge(leaf);
	AFTER_THE_CALL;
}

OWN_FRAME static void blue(void)
{
	huge(blue_leaf);
	AFTER_THE_CALL;
}

static const struct scene {
	const char *name;
	long red_us, blue_us; /* the length of each one's turn */
	int red_levels;
} scenes[] = {
	{"steady", 20000, 0, 0},  {"turns", 20000, 20000, 0},	 {"flicker", 130, 70, 0},
	{"rare", 30000, 1000, 1}, {"recursion", 20000, 0, 2000}, {"endless", 20000, 0, 20000},
};

static const struct scene *scene;

OWN_FRAME static void *play(void *unused)
{
	/*
	 * A cut stack gets its root only once the recorder has read the thread that deep. Rare
	 * turns leave that to chance, so the first half of that scene is all deep.
	 */
	turn_us = 1000;
	while (!strcmp(scene->name, "rare") &&
	       microseconds(CLOCK_THREAD_CPUTIME_ID) < total_ms * 500)
		red(0, red_leaf);
	while (microseconds(CLOCK_THREAD_CPUTIME_ID) < total_ms * 1000) {
		turn_us = scene->red_us;
		red(scene->red_levels, red_leaf);
		turn_us = scene->blue_us;
		if (turn_us)
			blue();
	}
	return unused;
}

/* This plays deep down and then near the top, so that there is a plain stack to compare with. */
OWN_FRAME static void guest(void)
{
	play(NULL);
	total_ms += 30;
	turn_us = 1000;
	while (microseconds(CLOCK_THREAD_CPUTIME_ID) < total_ms * 1000)
		blue_leaf();
	AFTER_THE_CALL;
}

static void handler(int number __attribute__((unused)))
{
	guest();
	AFTER_THE_CALL;
}

static int play_in_fiber(void)
{
	static char stack[8 * HUGE_FRAME];
	static ucontext_t creator, created;
	if (getcontext(&created))
		return 1;
	created.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	created.uc_link = &creator;
	makecontext(&created, guest, 0);
	return swapcontext(&creator, &created) != 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	total_ms = strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "nap") == 0) {
		red(3000, red_nap);
		return 0;
	}
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		if (strcmp(argv[1], scenes[i].name) == 0)
			scene = &scenes[i];
	if (!scene)
		return 2;
	if (argc == 3)
		return play(NULL) != NULL;
	if (strcmp(argv[3], "in-fiber") == 0)
		return play_in_fiber();
	if (strcmp(argv[3], "in-handler") == 0)
		return sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL) ||
		       raise(SIGUSR1);
	pthread_t thread;
	return pthread_create(&thread, NULL, play, NULL) || pthread_join(thread, NULL);
}
