/*
 * Writes what a profile selected as one new recording that needs no other file: merged, filtered,
 * and with every name, inline frame and line that can be found for its frames.
 *
 * Threads and times that a filter leaves out are not in the copy. Samples and waits that it leaves
 * out keep their times, with MARKER_FILTERED for a stack, so that what remains weighs the same.
 */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

struct pack_options {
	bool redact;	  /* also remove host and user names, command arguments and directories */
	bool with_wakers; /* --grep and --exclude also look at a waker's stack */
	/* The lines to embed, or NULL. Those that an input embeds are not kept otherwise. */
	const struct line_texts *source;
};

/* The recording must have kept its events. Gives -ENODATA if the filters leave nothing. */
int profile_pack(const struct profile *profile, const struct pack_options *options, FILE *file,
		 struct error *error);
