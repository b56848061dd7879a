/*
 * Says of each label in a call tree whether it is code that the program's authors wrote. Those are
 * the functions that a summary should name, since they are the ones that a reader can change.
 */
#pragma once

#include "tree/tree.h"

enum code_role {
	/* The kernel, a language's standard library or runtime, start-up code, or a marker. */
	CODE_SYSTEM = 1,
	CODE_NATIVE, /* any other compiled function */
	CODE_SCRIPT, /* a function of Python's or one that a JIT named. Native code that it calls is
			its engine's. */
};

/* Gives a role for each of the tree's labels, which the caller frees, or NULL without memory. */
uint8_t *code_roles_of_tree(const struct profile *profile, const struct profile_tree *tree);
