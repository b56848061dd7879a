/*
 * The names under which two builds of a program match. The program may have been renamed, compilers
 * number their copies of a function anew, and code with no name moves whenever its file changes.
 */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

struct diff_naming {
	const struct profile *own; /* the side whose labels are being named */
	const struct profile *other;
	const struct profile *after; /* whichever of the two is the later one */
};

/*
 * Appends the name by which one of `own`'s labels is matched. Says whether it stands for all of its
 * module's unnamed code.
 */
bool diff_naming_spell(const struct diff_naming *naming, const struct profile_label *label,
		       struct buffer *out);

/* The later profile's module of the same name as one of `own`'s, or 0. */
uint32_t diff_naming_module(const struct diff_naming *naming, uint32_t module);
