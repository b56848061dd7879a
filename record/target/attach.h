/*
 * Opens events on threads that are already running, without stopping them. New threads inherit
 * events from a parent that has them, so /proc is read again until it shows nobody new.
 */
#pragma once

#include "record/events/events.h"
#include "record/target/duplicates.h"

/* Raises the descriptor limit as far as we may. Children that exist already keep theirs. */
void attach_raise_limit(void);

/*
 * Drops events from the plan, with a note, until the descriptor limit has room for that many
 * threads of the target and that many of their siblings, or nothing more can be dropped. Gives 0 or
 * -ENOMEM.
 */
int attach_fit_plan(struct plan *plan, struct rings *rings, size_t threads, size_t siblings);

/* Fails if the descriptor limit has no room for that many more threads. */
int attach_check_limit(const struct events *events, size_t threads, unsigned scopes,
		       struct error *error);

/*
 * Opens the events of `scopes` on every thread of the process that is not yet a key of `attached`,
 * and adds it there.
 */
int attach_process(struct events *events, uint32_t pid, unsigned scopes, struct id_map *attached,
		   struct duplicates *duplicates, struct error *error);

/* The same for a process of the target that may have inherited the events from its parent. */
int attach_descendant(struct events *events, uint32_t pid, struct id_map *attached,
		      struct duplicates *duplicates, struct error *error);
