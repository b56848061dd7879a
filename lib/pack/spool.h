/*
 * Holds events in memory to be played again, since a pipe cannot be read twice and a filter needs
 * to know how things end. Each is kept as its difference from the last of its type, in about a
 * tenth of its size. Pointers are kept as they are. Zeroed is empty.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "event/event.h"

struct spooled {
	struct event event;
	uint32_t thread;
	uint32_t run;
	uint64_t sample; /* its place in the timeline, plus 1; 0 if it is not there */
};

struct spool {
	struct buffer bytes;
	struct spooled last[EVENT_TYPE_COUNT];
};

struct spool_player {
	struct cursor cursor;
	struct spooled last[EVENT_TYPE_COUNT];
	uint64_t values[EVENT_VALUES_MAX];
};

/* Copies a sample's values too. Gives 0 or -ENOMEM. */
int spool_add(struct spool *spool, const struct spooled *item);
void spool_deinit(struct spool *spool);

void spool_play(const struct spool *spool, struct spool_player *player);

/* Says whether there was another. */
bool spool_next(struct spool_player *player, struct spooled *item);
