/* Writes a loaded profile as folded lines: alone, or compared with a base. */
#pragma once

#include <stdio.h>

#include "cli/reading.h"
#include "profile/warnings.h"

/*
 * Gives 0 or a negative errno, and adds to `warnings` even when it fails. If --fail-above does not
 * allow the result, `regression` gets the reason. The caller checks `file` for a failed write.
 */
int collapse_write(const struct profile *profile, const struct profile_options *options, FILE *file,
		   struct profile_warnings *warnings, struct error *regression,
		   struct error *error);

/* The same, with the options that the profile was loaded with. A regression gives 1 and `error`. */
static inline int collapse_run(const struct profile *profile, FILE *file,
			       struct profile_warnings *warnings, struct error *error)
{
	struct error regression = {0};
	TRY(collapse_write(profile, profile->options, file, warnings, &regression, error));
	*error = regression;
	return regression.message[0] != '\0';
}
