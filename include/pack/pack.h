/*
 * Writes the inputs as one new recording that needs no other file: merged, filtered, and with every
 * name, inline frame and line that can be found for its frames.
 *
 * Threads and times that a filter leaves out are not in the copy. Samples and waits that it leaves
 * out keep their times, with MARKER_FILTERED for a stack, so that what remains weighs the same.
 */
#pragma once

#include <stdio.h>

#include "profile/warnings.h"

/*
 * `redact` also removes host and user names, command arguments and directories. Adds what is wrong
 * with the inputs to `warnings`. Gives -ENODATA if the filters leave nothing.
 */
int profile_pack(const struct profile_options *options, bool redact, FILE *file,
		 struct profile_warnings *warnings, struct error *error);
