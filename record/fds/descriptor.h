/*
 * A quick look at one descriptor of a live thread, through /proc. It opens nothing of the target's,
 * and asks no file system for fresh attributes, which a stalled server would not give.
 */
#pragma once

#include <limits.h>

#include "event/event.h"

struct descriptor {
	uint32_t pid;
	uint32_t tid;
	uint32_t fd;
	enum fd_kind kind;
	uint64_t device;
	uint64_t inode;
	bool can_read;
	bool can_write;
	bool is_ipv6;
	char link[PATH_MAX]; /* a path, or such as "pipe:[1234]" */
};

/* False if it is closed, or the thread has gone or may not be read. */
bool descriptor_look(struct descriptor *descriptor, uint32_t pid, uint32_t tid, uint32_t fd);

/* The same in two steps, for a search: the first reads only `link`. */
bool descriptor_read_link(struct descriptor *descriptor, uint32_t pid, uint32_t tid, uint32_t fd);
bool descriptor_identify(struct descriptor *descriptor);
