/*
 * Sorts any number of items in bounded memory, by an external merge sort: what does not fit goes in
 * sorted runs to a temporary file (base/file.h). Add all the items, rewind, and read them in order
 * as often as needed. Items are copied as bytes, and equal ones come in no particular order.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

/* Zeroed but for the first three fields, it is empty. */
struct sorter {
	size_t item_size;
	int (*compare)(const void *first, const void *second);
	size_t memory; /* bytes of items to hold at most */
	uint64_t count;
	struct buffer items;
	uint64_t spilled; /* bytes in the file, which is open if this is not 0 */
	int fd;
	VECTOR(struct sorted_run) runs; /* a heap, with the least item in the first */
};

/* What a new sorter holds before it needs a file. Only tests change it. */
extern size_t sorter_memory;

#define SORTER_OF(type, comparison) \
	((struct sorter){           \
		.item_size = sizeof(type), .compare = (comparison), .memory = sorter_memory})

MUST_CHECK int sorter_add(struct sorter *sorter, const void *item, struct error *error);

/* Goes to the least item. Nothing may be added afterwards. */
MUST_CHECK int sorter_rewind(struct sorter *sorter, struct error *error);

/* The item that has been reached, until the next step; NULL after the last. */
const void *sorter_item(const struct sorter *sorter);
MUST_CHECK int sorter_step(struct sorter *sorter, struct error *error);

void sorter_deinit(struct sorter *sorter);
