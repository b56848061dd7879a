/* Folds a loaded profile as its options ask: alone, or against a base. */
#pragma once

#include <stdio.h>

#include "profile/warnings.h"

/*
 * Gives 0, a negative errno, or 1 for a result that --fail-above does not allow, with the reason in
 * `error`. It adds to `warnings` even when it fails. The caller checks `file` for a failed write.
 */
int collapse_run(const struct profile *profile, FILE *file, struct profile_warnings *warnings,
		 struct error *error);
