/*
 * Reads a .frec file again, exactly as it was the first time. The first reading leaves a hash of
 * each block, and no block is decoded again unless it still has that hash. So what has been
 * appended since is left out, and a file that was rewritten is an error and never gives other
 * events.
 */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"
#include "event/event.h"
#include "recording/progress.h"

struct reread_block {
	size_t size;
	uint64_t hash;
};

struct reread {
	const char *path;
	int fd; /* keeps a file that is deleted or replaced; if it is -1, `path` is opened again */
	VECTOR(struct reread_block) blocks;
};

/* Whether `path` names a regular file that holds a recording, not wrapped in gzip or zstd. */
bool reread_is_possible(const char *path);

/* Call these in the first reading: once with its descriptor, and then with each block in turn. */
void reread_hold(struct reread *file, int fd);
int reread_add_block(struct reread *file, struct cursor block);

int reread_run(const struct reread *file, const struct progress *progress,
	       const struct event_sink *sink, struct error *error);

void reread_deinit(struct reread *file);
