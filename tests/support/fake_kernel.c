#include "tests/support/fake_kernel.h"

#include <stdlib.h>

#include "tests/support/unit.h"

enum {
	CONTROL_SIZE = 4096
};

void fake_ring_init(struct fake_ring *ring, size_t data_size)
{
	*ring = (struct fake_ring){.mapped = CONTROL_SIZE + data_size};
	ring->control = calloc(1, ring->mapped);
	if (!ring->control)
		abort();
	ring->control->data_offset = CONTROL_SIZE;
	ring->control->data_size = data_size;
}

void fake_ring_deinit(struct fake_ring *ring)
{
	free(ring->control);
}

bool fake_ring_put(struct fake_ring *ring, const void *bytes, size_t size)
{
	struct perf_event_mmap_page *control = ring->control;
	/* Like the kernel, it keeps one byte free. */
	if (control->data_head - control->data_tail + size >= control->data_size)
		return false;
	uint8_t *data = (uint8_t *)control + CONTROL_SIZE;
	for (size_t at = 0; at < size; at++)
		data[(control->data_head + at) % control->data_size] = ((const uint8_t *)bytes)[at];
	control->data_head += size;
	return true;
}

static void add_record(struct buffer *out, uint32_t type, uint16_t misc, struct fake_origin origin,
		       struct buffer fields)
{
	uint64_t task = fake_pair(origin.pid, origin.tid);
	const uint64_t leader[] = {origin.id, task, origin.time};
	const uint64_t trailer[] = {task, origin.time, origin.id};
	struct perf_event_header header = {
		type, misc, (uint16_t)(sizeof(header) + sizeof(leader) + fields.size)};
	buffer_add(out, &header, sizeof(header));
	if (type == PERF_RECORD_SAMPLE)
		buffer_add(out, leader, sizeof(leader));
	buffer_add(out, fields.bytes, fields.size);
	if (type != PERF_RECORD_SAMPLE)
		buffer_add(out, trailer, sizeof(trailer));
	buffer_deinit(&fields);
}

void fake_ring_write(struct fake_ring *ring, uint32_t type, uint16_t misc,
		     struct fake_origin origin, struct buffer fields)
{
	struct buffer out = {0};
	if (ring->lost)
		add_record(&out, PERF_RECORD_LOST, 0, origin, FAKE_WORDS(origin.id, ring->lost));
	add_record(&out, type, misc, origin, fields);
	assert_int_equal(buffer_status(&out), 0);
	ring->lost = fake_ring_put(ring, out.bytes, out.size) ? 0 : ring->lost + 1;
	buffer_deinit(&out);
}

struct buffer fake_words(const uint64_t *words, size_t count)
{
	struct buffer fields = {0};
	buffer_add(&fields, words, count * sizeof(*words));
	return fields;
}

struct buffer fake_with_text(struct buffer fields, const char *text)
{
	buffer_add_text(&fields, text);
	do
		buffer_add_u8(&fields, 0);
	while (fields.size % sizeof(uint64_t));
	return fields;
}
