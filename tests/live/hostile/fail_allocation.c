/*
 * Preloaded, it fails allocation number $FAIL_ALLOCATION of a flamerec program. With that unset, it
 * appends to $ALLOCATION_LIST the number of each allocation that comes from a new call stack, or of
 * every one if $EVERY_ALLOCATION is set. Programs that it runs are left alone.
 */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	FRAMES = 8,
	SLOTS = 1 << 20,
};

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*): glibc's own allocator. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*) */

static atomic_long counted;
static long doomed;
static int list = -1;
static bool every;

__attribute__((constructor)) static void start(void)
{
	const char *number = getenv("FAIL_ALLOCATION"), *path = getenv("ALLOCATION_LIST");
	void *frame;
	unsetenv("LD_PRELOAD");
	backtrace(&frame, 1); /* the first call allocates */
	every = getenv("EVERY_ALLOCATION");
	counted = 0;
	if (number)
		doomed = strtol(number, NULL, 10);
	else if (path)
		list = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static bool has_new_stack(void)
{
	static atomic_bool seen[SLOTS];
	void *frames[FRAMES];
	uint64_t hash = 0;
	for (int i = backtrace(frames, FRAMES); i--;)
		hash = (hash + (uintptr_t)frames[i]) * 0x9e3779b97f4a7c15;
	return !atomic_exchange(&seen[(hash >> 32) % SLOTS], true);
}

static bool fails(void)
{
	long number = ++counted;
	char line[24];
	if (list >= 0 && (every || has_new_stack()) &&
	    write(list, line, (size_t)snprintf(line, sizeof(line), "%ld\n", number)) < 0)
		abort();
	if (number == doomed)
		errno = ENOMEM;
	return number == doomed;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return size && fails() ? NULL : __libc_realloc(ptr, size);
}
