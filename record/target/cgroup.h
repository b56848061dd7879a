/* Finds a cgroup of the v2 hierarchy, and what runs in it. */
#pragma once

#include "record/procfs.h"

/* `name` is a path below the hierarchy's root, or to a cgroup's directory. Gives a descriptor. */
int cgroup_open(const char *name, struct error *error);

/* Finds the directory of the recorder's cgroup, for --own-cgroup. The caller frees it. */
int cgroup_find_ours(char **directory, struct error *error);

/* Appends the threads in the cgroup and those below it. Gives 0 or a negative errno. */
int cgroup_list_threads(int cgroup, struct id_list *list);

/* False once no process is left in or below it, or it has been removed. */
bool cgroup_is_populated(int cgroup);
