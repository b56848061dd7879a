/*
 * Spells where a wait was, as a short chain of calls from the function that wanted to wait to the
 * call that blocked: "secure_read > WaitEventSetWait > epoll_wait". Frames that are left out show
 * as "...". Waits with the same chain count as one place.
 */
#pragma once

#include "profile/sites.h"

enum {
	WHERE_CALLERS = 3
};

struct where {
	const char *text; /* interned, so equal ones have equal pointers; NULL without a stack */
	const char *callers[WHERE_CALLERS]; /* of the chain, nearest first; NULL past the last */
};

/* Remembers each stack's chain, and owns the texts. Set `sites` and zero the rest. */
struct where_finder {
	struct site_finder *sites;
	struct profile_path path;
	VECTOR(struct where) wheres;
	struct id_map by_stack;
	struct string_pool texts;
	struct buffer text;
};

/* Each gives 0 or -ENOMEM. */
MUST_CHECK int where_of_stack(struct where_finder *finder, uint32_t stack, struct where *where);

/* Puts one of its `callers` in front of the chain. */
MUST_CHECK int where_add_caller(struct where_finder *finder, struct where *where, size_t level);

void where_finder_deinit(struct where_finder *finder);
