/*
 * Stacks that are deeper than the kernel's copy. Usage: deep_stacks SCENE MILLISECONDS [in-thread]
 *
 * Each leaf is only ever reached through the caller of the same name, so a stack that joins one to
 * another caller is known to be false.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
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

OWN_FRAME static void blue(int levels)
{
	levels ? recurse(levels, blue_leaf) : huge(blue_leaf);
	AFTER_THE_CALL;
}

static const struct scene {
	const char *name;
	long red_us, blue_us; /* the length of each one's turn */
	int red_levels, blue_levels;
} scenes[] = {
	{"steady", 20000, 0, 0, 0},	      {"turns", 20000, 20000, 0, 0},
	{"flicker", 130, 70, 0, 0},	      {"rare", 30000, 1000, 1, 0},
	{"recursion", 20000, 0, 2000, 0},     {"endless", 20000, 0, 20000, 0},
	{"shallow-deep", 400, 300, 150, 400},
};

OWN_FRAME static void *play(void *argument)
{
	const struct scene *scene = argument;
	while (microseconds(CLOCK_THREAD_CPUTIME_ID) < total_ms * 1000) {
		turn_us = scene->red_us;
		red(scene->red_levels, red_leaf);
		turn_us = scene->blue_us;
		if (turn_us)
			blue(scene->blue_levels);
	}
	return NULL;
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
	for (const struct scene *scene = scenes; scene < scenes + sizeof(scenes) / sizeof(*scene);
	     scene++) {
		pthread_t thread;
		if (strcmp(argv[1], scene->name) != 0)
			continue;
		if (argc > 3)
			return pthread_create(&thread, NULL, play, (void *)scene) ||
			       pthread_join(thread, NULL);
		return play((void *)scene) != NULL;
	}
	return 2;
}
