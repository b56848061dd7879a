/*
 * V8 compiles a JavaScript function again as it gets hotter, and puts the tier in each version's
 * name: "JS:~parse", "JS:^parse", "JS:+parse", "JS:*parse", and in older releases
 * "LazyCompile:*parse". Folded lines keep those spellings, while a table shows one "JS:parse".
 */
#pragma once

#include "profile/profile.h"

/* Appends `name` without its tier and returns true, or returns false if it has no tier. */
bool tier_add_plain_name(struct buffer *out, const char *name);

/* Renames the labels that have a tier, and marks them as `tier_dropped`. Gives 0 or -ENOMEM. */
MUST_CHECK int profile_drop_tiers(struct profile *profile);
