#include "base/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

#ifdef __GLIBC__

enum {
	/* Larger blocks keep mappings of their own, which grow without being copied. */
	BLOCK_MOST = 32 << 20,
	BLOCKS_RESERVED = 4,
};

void heap_favor_speed(void)
{
	if (!mallopt(M_MMAP_THRESHOLD, BLOCK_MOST) ||
	    !mallopt(M_TRIM_THRESHOLD, 2 * BLOCKS_RESERVED * BLOCK_MOST))
		return;
	/* Advice holds only for addresses that the heap has, so stretch it without touching it. */
	void *volatile blocks[BLOCKS_RESERVED];
	size_t page = (size_t)getpagesize();
	size_t size = BLOCK_MOST - page;
	for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++)
		blocks[i] = malloc(size);
	for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++) {
		char *block = blocks[i];
		if (block)
			(void)madvise(block - (uintptr_t)block % page, size + page, MADV_HUGEPAGE);
		free(block);
	}
}

#else

void heap_favor_speed(void)
{
}

#endif
