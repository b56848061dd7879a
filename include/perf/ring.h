/*
 * Reads a perf ring in memory that someone else has mapped. Records are handed out in place; only
 * one that wraps around the end is copied. Overwrite rings and AUX areas are not supported.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cursor.h"

enum {
	PERF_RECORD_SIZE_MAX = 1 << 16
};

struct perf_ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	uint64_t size;
	uint64_t head; /* as last seen */
	uint64_t tail; /* ahead of the kernel's copy until it is released */
};

/* `memory` is the whole mapping: the control page, then a power of two of bytes. Or -EINVAL. */
int perf_ring_init(struct perf_ring *ring, void *memory, size_t size);

/* Looks for what the kernel has written since the last call. Gives the bytes that wait. */
void perf_ring_refresh(struct perf_ring *ring);

/* False if nothing waits. A size that cannot be right becomes 0. */
bool perf_ring_peek(const struct perf_ring *ring, struct perf_event_header *header);

/* The word at `offset`, a multiple of 8, in the next record. */
static inline uint64_t perf_ring_word(const struct perf_ring *ring, uint64_t offset)
{
	uint64_t word;
	memcpy(&word, ring->data + ((ring->tail + offset) & (ring->size - 1)), sizeof(word));
	return word;
}

static inline void perf_ring_prefetch(const struct perf_ring *ring, uint64_t offset)
{
	if (offset < ring->head - ring->tail)
		__builtin_prefetch(ring->data + ((ring->tail + offset) & (ring->size - 1)));
}

/* The next record's `size` bytes, in place or in `spare`. Good until they are released. */
const void *perf_ring_record(const struct perf_ring *ring, size_t size, void *spare);

static inline void perf_ring_skip(struct perf_ring *ring, uint64_t size)
{
	ring->tail += size;
}

/* Lets the kernel write over all that was skipped. */
void perf_ring_release(struct perf_ring *ring);
