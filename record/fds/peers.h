/* Finds who holds the other end of a pipe, a FIFO or a Unix socket, among the recorded processes.
 */
#pragma once

#include "capture/fds.h"
#include "record/fds/descriptor.h"

/*
 * Sets `peer_pid` and `other_peers`. For a socket, `peer_inode` is that of its other end. The
 * search is bounded, and starts with the newest processes. Returns 0 or -ENOMEM.
 */
int peers_find(const struct capture *capture, const struct descriptor *end, uint64_t peer_inode,
	       struct event_wait_fd *found);
