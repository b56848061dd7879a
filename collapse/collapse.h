/* Writes a loaded profile as folded lines: alone, or compared with a base. */
#pragma once

#include <stdio.h>

#include "cli/reading.h"
#include "diff/diff.h"

/*
 * Gives 0 or a negative errno, and adds to `warnings` even when it fails. If --fail-above does not
 * allow the result, `regression` gets the reason. The caller checks `file` for a failed write.
 */
int collapse_write(const struct profile *profile, const struct profile_options *options, FILE *file,
		   struct profile_warnings *warnings, struct regression *regression,
		   struct error *error);
