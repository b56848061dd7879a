/*
 * Plays the kernel's side of a perf ring: builds records, writes them, and loses those that do not
 * fit.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

/* What every event of the fake kernel asks for; a record has these in their usual places. */
#define FAKE_SAMPLE_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct fake_ring {
	struct perf_event_mmap_page *control; /* the start of the mapping */
	size_t mapped;
	uint64_t lost; /* not yet reported */
};

struct fake_origin {
	uint64_t id;
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
};

void fake_ring_init(struct fake_ring *ring, size_t data_size);
void fake_ring_deinit(struct fake_ring *ring);

/* Copies bytes in as they are, if they fit. */
bool fake_ring_put(struct fake_ring *ring, const void *bytes, size_t size);

/* Writes a record around `fields`, which it releases, after a LOST record if one is owed. */
void fake_ring_write(struct fake_ring *ring, uint32_t type, uint16_t misc,
		     struct fake_origin origin, struct buffer fields);

struct buffer fake_words(const uint64_t *words, size_t count);
#define FAKE_WORDS(...) \
	fake_words((const uint64_t[]){__VA_ARGS__}, ARRAY_LENGTH(((const uint64_t[]){__VA_ARGS__})))
#define FAKE_NOTHING ((struct buffer){0})

/* Two 32-bit fields as one word. */
static inline uint64_t fake_pair(uint32_t first, uint32_t second)
{
	return (uint64_t)second << 32 | first;
}

/* `fields`, then the text with its NUL and padding. */
struct buffer fake_with_text(struct buffer fields, const char *text);
