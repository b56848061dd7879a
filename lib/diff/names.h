/*
 * The names under which two builds of a program match. The program may have been renamed, compilers
 * number their copies of a function anew, and code with no name moves whenever its file changes.
 */
#pragma once

#include "base/buffer.h"
#include "profile/identity.h"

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

/* Releases what diff_naming_describe() allocated, even after a failure. */
void diff_naming_release(struct compared_side *side);

/* Fills a zeroed side with `own`'s names, which are kept in `strings`. Gives 0 or -ENOMEM. */
MUST_CHECK int diff_naming_describe(const struct diff_naming *naming, struct string_pool *strings,
				    struct compared_side *side);
