/* Reads the memory of one Python process, and tells the types of its objects. */
#pragma once

#include <string.h>

#include "base/remote.h"
#include "lib/python/layout.h"

enum object_kind {
	OBJECT_CODE,
	OBJECT_STRING,
	OBJECT_BYTES,
	OBJECT_KIND_COUNT,
};

struct target_reader {
	remote_read_fn *read;
	void *context;
	uint64_t (*now)(void);
};

/* Set the first two fields, and `tid` before each use. */
struct python_target {
	struct target_reader reader;
	struct python_layout layout;
	uint32_t tid;	   /* the thread to read through */
	bool is_forbidden; /* a read has been refused */
	bool is_gone;	   /* the latest read found no such thread */
	uint64_t cost;	   /* roughly the nanoseconds that reads have taken; its owner resets it */
	uint64_t types[OBJECT_KIND_COUNT]; /* 0 until each is met */
};

/* Returns the number of bytes that were read. */
size_t target_read_ranges(struct python_target *target, const struct remote_range *ranges,
			  size_t count, void *bytes);

/* Returns false unless all of it was read. */
bool target_read(struct python_target *target, uint64_t address, void *bytes, size_t size);

/* Gives 0 if it cannot be read. */
uint64_t target_read_word(struct python_target *target, uint64_t address);

/* Whether `object`, a copy of an object's start, is of exactly that type and has not been freed. */
bool target_object_is(struct python_target *target, const uint8_t *object, enum object_kind kind);

/* Whether a value could point to an object. */
static inline bool target_may_be_pointer(uint64_t value)
{
	return value % 8 == 0 && value >= 1 << 16 && !(value >> 56);
}

static inline uint64_t field_u64(const uint8_t *object, uint32_t offset)
{
	uint64_t value;
	memcpy(&value, object + offset, sizeof(value));
	return value;
}

static inline uint32_t field_u32(const uint8_t *object, uint32_t offset)
{
	uint32_t value;
	memcpy(&value, object + offset, sizeof(value));
	return value;
}
