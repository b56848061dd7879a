/*
 * Gives a descriptor its name and its peer. That is slow for sockets and pipes, so their answers
 * are kept for a while. They go by the inode, and so hold whatever has become of the descriptor.
 */
#pragma once

#include "record/fds/peers.h"
#include "record/fds/sockets.h"

enum {
	DESCRIBER_KEPT = 4096
};

struct description {
	uint64_t key;
	uint64_t first_seen;
	uint64_t fresh_until;
	uint32_t peer_pid;
	uint32_t other_peers;
	char *name;
};

/* Zeroed but for `capture`, it is ready. */
struct describer {
	const struct capture *capture;
	struct socket_table sockets;
	struct description kept[DESCRIBER_KEPT];
};

/* Fills in `found` but for its call, with a name that lasts until the next. Gives 0 or -ENOMEM. */
int describer_describe(struct describer *describer, const struct descriptor *descriptor,
		       struct event_wait_fd *found, uint64_t *fresh_until);
void describer_deinit(struct describer *describer);
