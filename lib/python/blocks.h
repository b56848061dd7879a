/*
 * A copy of the blocks of memory that hold a thread's frames. Following a chain with one system
 * call for each frame would take so long that the thread would have moved on. Frames stay in much
 * the same places, so the blocks that recent walks used are all fetched at once.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "lib/python/target.h"

enum {
	BLOCK_BYTES = 1024
};

struct block_use {
	uint64_t address;
	uint32_t idle; /* walks since one used it */
};

/* What one thread's walks have used, in order of address. Zeroed is empty. */
typedef VECTOR(struct block_use) block_list;

/* Zeroed is ready. */
struct blocks {
	struct python_target *target;
	block_list *list;
	VECTOR(uint8_t) bytes;
	VECTOR(struct block_use) held; /* the blocks in `bytes`, in the same order */
	struct id_map by_address;
	bool is_out_of_memory;
};

/* Begins a walk, with a new copy of the blocks in `list`. */
void blocks_begin(struct blocks *blocks, struct python_target *target, block_list *list);

/* Copies at most BLOCK_BYTES, and fetches what is missing. False if they cannot be read. */
bool blocks_read(struct blocks *blocks, uint64_t address, void *bytes, size_t size);

/* Ends the walk, and brings the list up to date. Returns 0, or -ENOMEM for the whole walk. */
MUST_CHECK int blocks_end(struct blocks *blocks);

void blocks_deinit(struct blocks *blocks);
