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
	uint64_t tail; /* the reader moves it past each record; see perf_ring_release() */
};

/*
 * `memory` is the whole mapping: the control page, then a power of two of bytes. Returns 0, or
 * -EINVAL if the control page does not describe such a ring.
 */
int perf_ring_init(struct perf_ring *ring, void *memory, size_t size);

/* Updates `head`, to see what the kernel has written since the last call. */
void perf_ring_refresh(struct perf_ring *ring);

/*
 * Reads the next record's header, or returns false if there is none. An impossible size is changed
 * to 0.
 */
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

/*
 * Returns the next `size` bytes, which are copied into `spare` if they wrap. They are valid until
 * perf_ring_release().
 */
const void *perf_ring_record(const struct perf_ring *ring, size_t size, void *spare);

/* Lets the kernel write over all that lies before `tail`. */
void perf_ring_release(struct perf_ring *ring);
