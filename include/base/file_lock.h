/*
 * Keeps a file that is being written from being moved, replaced or removed. The writer holds a lock
 * on it, and whoever wants to take its name away must get a lock first. The kernel drops a lock
 * when its holder dies, so there is never a stale one.
 *
 * The locks are advisory: they bind only flamerec's own programs. On a file system without locks,
 * every file seems to be free.
 */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

enum file_lock_kind {
	FILE_LOCK_SHARED,
	FILE_LOCK_EXCLUSIVE, /* the descriptor must be open for writing */
};

/* Never waits. Gives 0, or -EBUSY if another holds a lock that conflicts. */
MUST_CHECK int file_lock(int fd, enum file_lock_kind kind);

/* Needed only if another process may share the descriptor. Otherwise closing it is enough. */
void file_unlock(int fd);

/* Whether `path` is, at this moment, a name of the open file. `folder` may be AT_FDCWD. */
bool file_has_name(int fd, int folder, const char *path);

/*
 * Locks the file that has this name, so that the caller may move, replace or remove it before
 * closing `*fd`. Gives 0, -ENOENT if nothing has the name, or -EBUSY if the file is being written
 * or moved. With 0, `*fd` is -1 if the file is not a regular one or cannot be opened.
 */
MUST_CHECK int file_lock_name(int folder, const char *path, enum file_lock_kind kind, int *fd);

/* Renames a file, unless the new name is taken. Gives 0 or a negative errno, such as -EEXIST. */
MUST_CHECK int file_rename_if_free(int folder, const char *from, const char *to);
