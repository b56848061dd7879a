#include "perf/ring.h"

#include <errno.h>

int perf_ring_init(struct perf_ring *ring, void *memory, size_t size)
{
	struct perf_event_mmap_page *control = memory;
	if (size < sizeof(*control))
		return -EINVAL;
	uint64_t offset = control->data_offset;
	uint64_t data_size = control->data_size;
	if (offset > size || data_size > size - offset || data_size < sizeof(uint64_t) ||
	    (data_size & (data_size - 1)))
		return -EINVAL;
	*ring = (struct perf_ring){
		.control = control,
		.data = (const uint8_t *)memory + offset,
		.size = data_size,
		.head = control->data_tail,
		.tail = control->data_tail,
	};
	return 0;
}

void perf_ring_refresh(struct perf_ring *ring)
{
	/* Acquire: no read of a record may come before the read of the head that publishes it. */
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

bool perf_ring_peek(const struct perf_ring *ring, struct perf_event_header *header)
{
	uint64_t waiting = ring->head - ring->tail;
	if (!waiting)
		return false;
	*header = (struct perf_event_header){0};
	if (ring->tail % sizeof(uint64_t))
		return true;
	uint64_t word = perf_ring_word(ring, 0);
	memcpy(header, &word, sizeof(*header));
	if (header->size % sizeof(uint64_t) || header->size > MIN(waiting, ring->size))
		header->size = 0;
	return true;
}

const void *perf_ring_record(const struct perf_ring *ring, size_t size, void *spare)
{
	uint64_t offset = ring->tail & (ring->size - 1);
	uint64_t before_end = ring->size - offset;
	if (likely(size <= before_end))
		return ring->data + offset;
	memcpy(spare, ring->data + offset, before_end);
	memcpy((uint8_t *)spare + before_end, ring->data, size - before_end);
	return spare;
}

void perf_ring_release(struct perf_ring *ring)
{
	/* Release: our reads of the records end before the kernel may write over them. */
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
