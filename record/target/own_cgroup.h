/*
 * The cgroup that --own-cgroup makes for the command. It is a child of the recorder's cgroup, so
 * the command stays under every limit that it would have had. No controller is enabled for it.
 *
 * A cgroup outlives the process that made it. So a small process, the keeper, waits for the
 * recorder to end, and removes the cgroup if the recorder was killed before it could do so itself.
 */
#pragma once

#include <sys/types.h>

#include "record/notes.h"

/* Zeroed means that there is none. */
struct own_cgroup {
	char *parent; /* the directory of the recorder's cgroup */
	char *path;
	pid_t keeper;
	int lifeline; /* a pipe's end, whose closing wakes the keeper */
};

/*
 * Makes the cgroup and moves the process `command` into it. Gives a descriptor of its directory.
 * It forks, so call it before starting a thread or opening an event or the output. Call
 * own_cgroup_remove whether or not it succeeds.
 */
int own_cgroup_create(struct own_cgroup *cgroup, pid_t command, struct error *error);

/*
 * Adds a note if the parent has limits that a runtime would look for in this cgroup. Gives 0 or
 * -ENOMEM.
 */
int own_cgroup_note_limits(const struct own_cgroup *cgroup, struct notes *notes);

/*
 * Moves whatever still runs there back to the parent, and removes the cgroup with those below it.
 * A failure is reported on standard error.
 */
void own_cgroup_remove(struct own_cgroup *cgroup);
