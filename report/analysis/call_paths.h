/*
 * Numbers the paths of functions that stacks have, so that stacks which differ only in addresses or
 * lines get one number. Unlike a call tree it has no weights, and grows as stacks are met. Path 0
 * is the empty one.
 */
#pragma once

#include "base/id_map.h"
#include "profile/profile.h"

struct call_path {
	uint32_t parent;
	uint32_t label;	  /* of its innermost function */
	uint32_t length;  /* in functions */
	bool has_unknown; /* frames are missing from it */
};

/* Set `profile` and zero the rest. */
struct call_paths {
	const struct profile *profile;
	VECTOR(struct call_path) all;
	VECTOR(uint32_t) by_stack; /* 0 until the stack is met */
	struct id_map functions;   /* from a function's interned name to its first label */
	struct id_map children;
	struct profile_path labels;
};

/* Gives 0 or -ENOMEM. After any call that succeeds, `all` has path 0. */
MUST_CHECK int call_paths_find(struct call_paths *paths, uint32_t stack, uint32_t *path);

/* The longest path with which both begin. */
uint32_t call_paths_common(const struct call_paths *paths, uint32_t a, uint32_t b);

void call_paths_deinit(struct call_paths *paths);
