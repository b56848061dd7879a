/*
 * A file that is read now and then, and need not keep its descriptor in between. When the process
 * nears its limit on descriptors, the handles that were used least recently are closed, and each is
 * opened again by its next read, provided that it is still the same file.
 *
 * The limit is the process's, so all handles are in one list, and belong to one thread.
 */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "base/macros.h"

/* How a file could be found again. Those that are easiest to find are closed first. */
enum handle_reach {
	REACH_OWN_PATH,
	/* Only by the path that it was opened with, which may end with a process or a container. */
	REACH_GIVEN_PATH,
	REACH_NONE, /* it is never closed */
};

struct handle {
	/* The owner sets these two. The call says that `fd` is about to be closed. */
	void (*closing)(void *context);
	void *context;
	struct stat status; /* when it was first opened */
	bool was_lost;	    /* an attempt to open it again has failed */
	/* The rest is private to handle.c. */
	int fd; /* -1 while it is closed */
	char *own_path;
	char *given_path;
	enum handle_reach reach; /* the best that has not been ruled out */
	TAILQ_ENTRY(handle) in_use_order;
};

/*
 * Takes `fd`, even on failure, and may give it another number. `path` may be NULL. Returns 0 or a
 * negative errno, which is -EMFILE if this file could never be closed and too many others cannot.
 * Call handle_deinit either way.
 */
MUST_CHECK int handle_init(struct handle *handle, int fd, const char *path);
void handle_deinit(struct handle *handle);

/* The descriptor, which is good until another handle is used or made, or -1 if the file is lost. */
int handle_fd(struct handle *handle);

/* Whether the file is the one that was first opened, and has not been written to since. */
bool handle_is_unchanged(struct handle *handle);

/* Like file_open_regular(), but closes handles if there is no descriptor left. */
MUST_CHECK int handles_open_file(const char *path);

/* Whether one more handle would have to displace another. */
bool handles_are_crowded(void);
