/* Finds the addresses of a target's socket by its inode, in the target's network namespace. */
#pragma once

#include "base/buffer.h"
#include "record/fds/descriptor.h"

/* The table of sockets that was read last. Zeroed is empty. */
struct socket_table {
	struct buffer text;
	uint64_t read_at;
};

/*
 * Appends "LOCAL -> REMOTE" for a TCP or UDP socket, or "LOCAL" if it is not connected. Appends
 * nothing if it is not found.
 */
void sockets_add_addresses(struct socket_table *table, const struct descriptor *socket,
			   struct buffer *name);

/*
 * Appends the path of a Unix socket, or else that of its peer, if either has one. Returns the inode
 * of the peer, or 0.
 */
uint64_t sockets_add_unix_path(struct socket_table *table, const struct descriptor *socket,
			       struct buffer *name);

/* The parsers behind those two, for a line of /proc/net/tcp or its like, and of /proc/net/unix. */
bool sockets_parse_inet(const char *line, uint64_t inode, struct buffer *name);
bool sockets_parse_unix(const char *line, uint64_t inode, struct buffer *name);
