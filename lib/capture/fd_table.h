/*
 * What the traced calls of one process say about its descriptors: when each was last closed or
 * replaced, and the name that was last seen for it.
 *
 * `traced_from` is always the time since which no call has gone unrecorded.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "capture/fds.h"

/* A shared copy of what a sighting found. */
struct fd_name {
	uint32_t references;
	struct event_wait_fd is; /* without `call` */
	char text[];
};

/* Gives NULL when memory runs out. */
struct fd_name *fd_name_create(const struct event_wait_fd *found);
/* Makes `*place` refer to `name`, and releases what it had. Either may be NULL. */
void fd_name_assign(struct fd_name **place, struct fd_name *name);

static inline void fd_name_release(struct fd_name **place)
{
	fd_name_assign(place, NULL);
}

/* A change takes effect at some moment between the two records of its call. */
struct fd_changes {
	uint64_t latest; /* of those records */
	uint32_t under_way;
};

struct fd_slot {
	struct fd_changes changes;
	struct fd_name *name;
	bool lists_members; /* see struct fd_sighting */
	uint64_t seen_at;
	uint64_t fresh_until;
};

/* Zeroed is empty. */
struct fd_table {
	bool is_hidden;		   /* its calls do not tell the whole story */
	struct fd_changes all;	   /* to descriptors that have no slot, or to any */
	struct fd_changes members; /* to what its epoll sets hold */
	uint64_t connected_at;	   /* the latest record of a connect() */
	VECTOR(struct fd_slot) slots;
	struct id_map by_fd;
};

void fd_table_destroy(struct fd_table *table);

/* Takes the first or the second record of a call that changes descriptors. Gives 0 or -ENOMEM. */
int fd_table_change(struct fd_table *table, enum fd_call_role role, uint32_t fd, bool begins,
		    uint64_t time, uint64_t traced_from);

/* Whether `fd` has meant one thing from `since` until now. */
bool fd_table_is_steady(const struct fd_table *table, uint32_t fd, uint64_t since,
			uint64_t traced_from);

/* Keeps a name, unless the table is full. Gives 0 or -ENOMEM. */
int fd_table_remember(struct fd_table *table, uint32_t fd, struct fd_name *name,
		      const struct fd_sighting *sighting);

/* The slot of `fd`, if its name is proven for a call that began at `entered`. Otherwise NULL. */
const struct fd_slot *fd_table_find(const struct fd_table *table, uint32_t fd, uint64_t entered,
				    uint64_t traced_from);
