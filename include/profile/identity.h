/*
 * Tells apart functions that have the same name: the `main` of two programs, static functions in
 * two source files, and overloads. Each of them gets an identity (profile/label.h). A name that
 * only one function has, as most do, gets none.
 *
 * One function can have many copies: its own code, pieces that the compiler split off, a copy for
 * each call that was inlined, and all of those again in another build of the program. Copies are
 * grouped by their module, their parameters, their definition in the debug info, and their
 * address. Where that is not enough to say which is which, as in folded lines, they stay together.
 * So do all the versions of one generated function, in every process.
 *
 * The functions here give 0 or -ENOMEM.
 */
#pragma once

#include "profile/profile.h"

/*
 * Sets the `identity` of the profile's labels, and adds labels where one stood for the inlined
 * copies of several functions. It may read line tables, so call it only for a result that needs it.
 */
MUST_CHECK int profile_identify(struct profile *profile);

/* What a comparison knows about one module of one side. */
struct compared_module {
	const char *name; /* as the later side calls it */
	bool on_both_sides;
};

/* One side of a comparison. Its profile has been through profile_identify(). */
struct compared_side {
	const struct profile *profile;
	const char **names;			/* by label; interned, in one pool for both sides */
	struct compared_module *modules;	/* by module */
	const struct function_identity **found; /* by label: the result */
};

/* Gives a function the same identity on both sides. New identities are added to `identities`. */
MUST_CHECK int profile_identify_across(const struct compared_side *before,
				       const struct compared_side *after,
				       identity_list *identities);

/* The short name of the module that a label's function is in, or "". */
const char *profile_label_module(const struct profile *profile, const struct profile_label *label);

/*
 * Whether `name` is the whole name of the label's function in any form that tables show: bare, with
 * its detail, or with " in MODULE" after that. Gives true, false or -ENOMEM.
 */
MUST_CHECK int profile_label_is_named(const struct profile *profile,
				      const struct profile_label *label, const char *name,
				      struct buffer *scratch);
