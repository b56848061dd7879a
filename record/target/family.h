/*
 * Finds the descendants of processes, from the parent that /proc gives for each. A process whose
 * parent has exited has been adopted by another, and is that one's descendant now.
 */
#pragma once

#include "record/procfs.h"

struct relative {
	uint32_t pid;
	struct procfs_thread leader;
};

/* AUTO_VECTOR releases it. */
struct family {
	VECTOR(struct relative) members;
};

/*
 * Appends the living descendants of `ancestors` to `found`, each after its parent. One that is
 * itself among `ancestors` is left out, and so are the recorder and its own descendants. Gives 0 or
 * a negative errno.
 */
int family_find(const struct id_list *ancestors, struct family *found, struct error *error);

/* The same among the processes of `all`, with `recorder` as the recorder. Gives 0 or -ENOMEM. */
int family_select(const struct family *all, const struct id_list *ancestors, uint32_t recorder,
		  struct family *found);

/*
 * Removes the processes of `unwanted`, and their descendants, from a family that family_find gave.
 * Gives 0 or -ENOMEM.
 */
int family_remove(struct family *family, const struct family *unwanted);

size_t family_threads(const struct family *family);
