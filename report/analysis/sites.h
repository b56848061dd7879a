/*
 * Reduces the stack of a wait, or of a waker, to its site: the innermost of the program's own
 * functions, the library or kernel function that it called, and the kind of wait that this implies.
 */
#pragma once

#include "base/id_map.h"
#include "profile/profile.h"
#include "report/analysis/causes.h"

/* The names are the profile's, so equal ones have equal pointers. Either may be NULL. */
struct site {
	const char *function;
	const char *call;
	enum wait_cause cause;
	uint32_t
		depth; /* in the stack, of `function` or else of `call`; the outermost frame is 0 */
};

/* Remembers each stack's site. Set `profile` and zero the rest. */
struct site_finder {
	const struct profile *profile;
	struct profile_path path;
	VECTOR(struct site) sites;
	struct id_map by_stack;
	VECTOR(uint8_t) label_causes; /* by label: its cause plus 1, or 0 until it is looked up */
};

/* Each gives 0 or -ENOMEM. For a runnable or stopped thread, the state alone gives the site. */
MUST_CHECK int site_of_wait(struct site_finder *finder, enum task_state state, uint32_t stack,
			    struct site *site);
MUST_CHECK int site_of_stack(struct site_finder *finder, uint32_t stack, struct site *site);

int site_compare(const struct site *a, const struct site *b);
void site_finder_deinit(struct site_finder *finder);
