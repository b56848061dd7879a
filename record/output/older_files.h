/*
 * The earlier recordings under a name. To make room for a new one, FILE becomes FILE.old. What was
 * FILE.old is not deleted yet: it waits as FILE.old.spare until the new recording is worth keeping.
 * So a run that fails or is killed at its start costs no earlier recording.
 *
 * No file that is still being written is moved or removed.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Zeroed has moved nothing. */
struct older_files {
	const char *path; /* borrowed */
	char *old;
	char *spare;
	bool moved_file; /* to `old` */
	bool moved_old;	 /* to `spare` */
};

/*
 * Frees the name `path`. Gives -EBUSY, and moves nothing, if a file that would have to go is being
 * written. Call older_files_deinit whether or not it succeeds.
 */
int older_files_make_room(struct older_files *older, const char *path, struct error *error);

/* Removes the spare, even one that an earlier run left behind. */
void older_files_remove_spare(struct older_files *older);

/* Undoes the moves, which replaces the caller's own file. Says whether that file is gone. */
bool older_files_put_back(struct older_files *older);

/* Leaves the files where they are. */
void older_files_deinit(struct older_files *older);
