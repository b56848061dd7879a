/*
 * Reduces the stack of a wait, or of a waker, to its site: the innermost of the program's own
 * functions, the library or kernel function that it called, and the kind of wait that this implies.
 * In a Python program, the function is the script's that is nearest to being the user's own.
 */
#pragma once

#include "base/id_map.h"
#include "profile/causes.h"
#include "profile/profile.h"

enum {
	SITE_WRAPPERS_MAX =
		12 /* how many frames may lie between a site's function and its origin */
};

/* The names are the profile's, so equal ones have equal pointers. Either may be NULL. */
struct site {
	const char *function;
	const char *call;
	enum wait_cause cause;
	bool guessed;	      /* the cause comes from the names of the program's functions */
	bool in_go_scheduler; /* the thread has no goroutine to run */
	bool in_script;	      /* `function` is a Python function, and is at `origin` */
	/* Of the innermost frame outside the library, or else of `call`. The outermost is 0. */
	uint32_t depth;
	/*
	 * The depth of the function that wanted to wait. That is further out than `depth` if
	 * `function` has no name, or has one that shows it to be a wrapper, such as "WaitLatch".
	 */
	uint32_t origin;
};

/* What a label's name says. It is looked up when a stack first needs it. */
struct site_clue {
	bool known;
	bool is_library;
	uint8_t cause; /* enum wait_cause */
	uint8_t hint;  /* enum wait_hint */
};

/* Remembers each stack's site. Set `profile` and zero the rest. */
struct site_finder {
	const struct profile *profile;
	struct profile_path path;
	VECTOR(struct site) sites;
	struct id_map by_stack;
	VECTOR(struct site_clue) clues; /* by label */
};

/* Each gives 0 or -ENOMEM. For a runnable or stopped thread, the state alone gives the site. */
MUST_CHECK int site_of_wait(struct site_finder *finder, enum task_state state, uint32_t stack,
			    struct site *site);
MUST_CHECK int site_of_stack(struct site_finder *finder, uint32_t stack, struct site *site);

/* Whether a frame is a caller worth naming: not a marker, start-up code or nameless JIT code. */
bool site_is_telling_caller(const struct profile_label *label);

/* Whether a frame does not say which function it is: it has no name, or is a JIT's interpreter. */
bool site_is_nameless(const struct profile_label *label);

int site_compare(const struct site *a, const struct site *b);
void site_finder_deinit(struct site_finder *finder);
