/*
 * What the waits of a recording were on, each distinct thing once. They are numbered from 1, with 0
 * for no descriptor, and have the same number in every replay.
 *
 * A server may use new sockets for ever. So the table has a limit, after which a new thing is known
 * only by its kind.
 */
#pragma once

#include "base/string_pool.h"
#include "event/event.h"

enum {
	RECORDING_FDS_MAX = 1 << 16,
	RECORDING_FD_TEXT_MAX = 8 << 20, /* bytes, of all their names */
};

struct recording_fd {
	struct event_wait_fd is; /* its strings are not safe to print */
	uint32_t peer;		 /* the thread with the id `is.peer_pid`, or UINT32_MAX */
};

/* Zeroed is empty. */
struct recording_fds {
	VECTOR(struct recording_fd) all;
	struct hash_index index;
	struct string_pool strings;
	size_t text_size;
};

/* Finds or adds it. Returns 0 or -ENOMEM. */
int recording_fds_add(struct recording_fds *fds, struct recording_fd fd, uint32_t *id);

static inline const struct recording_fd *recording_fds_get(const struct recording_fds *fds,
							   uint32_t id)
{
	return &fds->all.items[id - 1];
}

void recording_fds_deinit(struct recording_fds *fds);
