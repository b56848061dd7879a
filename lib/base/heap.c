#include "base/heap.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/macros.h"

#ifdef __GLIBC__

enum {
	/* Larger blocks keep mappings of their own, which grow without being copied. */
	BLOCK_MAX = 32 << 20,
	BLOCKS_RESERVED = 4,
	HUGE_PAGE = 2 << 20,
	PREPARED_MAX = 16 << 20,
	THREAD_STACK = 256 << 10,
	POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE, which older headers lack */
};

struct stretch {
	char *start;
	size_t size;
};

/* A page at a time, since each call holds the lock that changing the address space needs. */
static void *populate(void *context)
{
	AUTO_FREE struct stretch *stretch = context;
	for (size_t done = 0; done < stretch->size; done += HUGE_PAGE)
		if (madvise(stretch->start + done, HUGE_PAGE, POPULATE_WRITE))
			break;
	return NULL;
}

static void populate_aside(struct stretch wanted)
{
	pthread_attr_t attributes;
	if (wanted.size < HUGE_PAGE || pthread_attr_init(&attributes))
		return;
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	struct stretch *stretch = malloc(sizeof(*stretch));
	if (stretch)
		*stretch = wanted;
	pthread_t thread;
	if (stretch && pthread_create(&thread, &attributes, populate, stretch))
		free(stretch);
	pthread_attr_destroy(&attributes);
}

void heap_favor_speed(uint64_t expected)
{
	if (!mallopt(M_MMAP_THRESHOLD, BLOCK_MAX) ||
	    !mallopt(M_TRIM_THRESHOLD, 2 * BLOCKS_RESERVED * BLOCK_MAX))
		return;
	/* Advice holds only for addresses that the heap has, so stretch it without touching it. */
	void *volatile blocks[BLOCKS_RESERVED];
	size_t page = (size_t)getpagesize();
	size_t size = BLOCK_MAX - page;
	for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++)
		blocks[i] = malloc(size);
	uintptr_t start = (uintptr_t)blocks[0];
	for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++) {
		char *block = blocks[i];
		if (block)
			(void)madvise(block - (uintptr_t)block % page, size + page, MADV_HUGEPAGE);
		free(block);
	}
	if (start)
		populate_aside((struct stretch){(char *)(start - start % page),
						MIN(expected, PREPARED_MAX)});
}

#else

void heap_favor_speed(uint64_t expected UNUSED)
{
}

#endif
