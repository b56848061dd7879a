/*
 * Causes page faults at two very different rates, in two threads. `gush` has 95% of the faults, and
 * `drip` takes nearly all the time. Sampled at a fixed frequency, most samples land in `drip`.
 */
#include <pthread.h>
#include <sys/mman.h>

#include "clock.h"

enum {
	PAGE = 4096,
	BATCH = 500,
};

static inline __attribute__((always_inline)) void touch_batch(long pause_us)
{
	char *pages = mmap(NULL, (size_t)BATCH * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		abort();
	madvise(pages, (size_t)BATCH * PAGE, MADV_NOHUGEPAGE);
	for (size_t page = 0; page < BATCH; page++) {
		((volatile char *)pages)[page * PAGE] = 1;
		for (long until = pause_us ? cpu_us() + pause_us : 0; until && cpu_us() < until;)
			continue;
	}
	munmap(pages, (size_t)BATCH * PAGE);
}

__attribute__((noinline)) static void drip(void)
{
	for (int i = 0; i < 4; i++)
		touch_batch(300);
}

__attribute__((noinline)) static void gush(void)
{
	for (int i = 0; i < 76; i++)
		touch_batch(0);
}

static void *second(void *unused)
{
	pthread_setname_np(pthread_self(), "second");
	gush();
	return unused;
}

int main(void)
{
	pthread_t thread;
	drip();
	return pthread_create(&thread, NULL, second, NULL) || pthread_join(thread, NULL);
}
