/*
 * Boils the stack of a wait, or of a waker, down to what a person asks first: which of the
 * program's functions it was, which call that made, and what kind of wait that is.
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
};

/* Remembers each stack's site. Set `profile` and zero the rest. */
struct site_finder {
	const struct profile *profile;
	struct profile_path path;
	VECTOR(struct site) sites;
	struct id_map by_stack;
	VECTOR(uint8_t) label_causes; /* each plus 1; 0 until it is looked up */
};

/* Gives 0 or -ENOMEM. A runnable thread was not waiting for anything on its stack. */
MUST_CHECK int site_of_wait(struct site_finder *finder, enum task_state state, uint32_t stack,
			    struct site *site);
MUST_CHECK int site_of_stack(struct site_finder *finder, uint32_t stack, struct site *site);

int site_compare(const struct site *a, const struct site *b);
void site_finder_deinit(struct site_finder *finder);
