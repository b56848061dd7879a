/* Defines a profile's stacks in the copy as they are first used, with their modules and names. */
#pragma once

#include "base/id_map.h"
#include "profile/profile.h"

/* Stands for the stack of MARKER_FILTERED, which the profile may not have. */
#define STACK_FILTERED UINT32_MAX

/* Zeroed but for `profile`, `source` and `table.sink`, it is ready. */
struct definer {
	const struct profile *profile;
	const struct line_texts *source; /* or NULL */
	struct id_map has_source; /* the modules whose source is in the copy, in any segment */
	struct stack_table table;
	/* From the profile's ids to the segment's. */
	struct id_map modules;
	struct id_map stacks;
	VECTOR(uint32_t) walk;
};

/* Forgets the segment's definitions. */
void definer_restart(struct definer *definer);

/* Rewrites one of the profile's stacks as the segment's. */
int definer_define(struct definer *definer, uint32_t *stack, struct error *error);

void definer_deinit(struct definer *definer);
