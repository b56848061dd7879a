/*
 * Attaches to the descendants of the processes of -p: to all of them with --tree, and otherwise to
 * those that are born while we attach. Nothing is stopped, so the tree grows meanwhile. A child
 * inherits the events that its parent had when the fork began, and so may lack them in two ways:
 *
 * - It was born before we reached its parent. So after attaching to a process, we look again for
 *   its children.
 * - The fork had begun but not ended, so the child was not yet in /proc. A large process takes
 *   milliseconds to fork. The child may also have copied events that were not yet enabled. So in
 *   the first second we attach to each thread's children, up to its first since the enabling.
 *
 * Any of these may have inherited the events after all, so all are suspects (duplicates.h).
 */
#pragma once

#include "record/events/events.h"
#include "record/target/duplicates.h"
#include "record/target/family.h"

/* Zeroed does nothing. To use it, the caller sets the first part, all of which is borrowed. */
struct tree {
	struct events *events;
	struct duplicates *duplicates;
	struct id_map *attached; /* threads, as for attach_process */

	uint64_t began; /* when the first events were enabled */
	/* From each process, even a refused one, to how long after `began` its events were enabled.
	 */
	struct id_map tried;
	struct id_map has_forked; /* attached threads that have had that first child */
	bool told_of_doubt;
};

/*
 * Attaches to the descendants of `roots`, whose own tracking has been started, and starts theirs.
 * Appends them to `added`, for the caller to seed. Those that may not be recorded get a note.
 */
int tree_attach(struct tree *tree, const struct id_list *roots, struct family *added,
		struct error *error);

/* Like tree_attach, but leaves out the processes of `earlier`, and whatever they have started. */
int tree_attach_newborn(struct tree *tree, const struct id_list *roots,
			const struct family *earlier, struct family *added, struct error *error);

/* Starts the sampling of the events from `open.items[first]` on, once `added` has been seeded. */
void tree_start_sampling(struct tree *tree, size_t first, const struct family *added);

/*
 * Call it with each fork record that is no duplicate. If the child may lack events, this does for
 * it and its descendants what tree_attach does.
 */
int tree_take_fork(struct tree *tree, const struct perf_record *record, struct family *added,
		   struct error *error);

/* When to drain next. Nothing wakes the recorder at a fork. */
uint64_t tree_deadline(const struct tree *tree);

void tree_deinit(struct tree *tree);
