/*
 * Where a result goes. A regular file is written under another name and appears only when it is
 * committed, whole; standard output, pipes and devices are written directly. Zeroed is closed.
 */
#pragma once

#include <stdio.h>

#include "cli/reading.h"

struct profile_output {
	FILE *file;	 /* write here, unchecked: the commit finds any failure */
	bool owner_only; /* set it before opening, for a recording */
	const char *name;
	char *path;	 /* the final name, or NULL when writing directly */
	char *temporary; /* NULL while the file has no name at all */
};

/* Opens options->output, and refuses if that is an input or is still being recorded to. */
int profile_output_open(struct profile_output *output, const struct profile_options *options,
			struct error *error);

/* Flushes and closes it, and gives the file its name. Fails if any write did. */
int profile_output_commit(struct profile_output *output, struct error *error);

/* Discards a file that was not committed. */
void profile_output_deinit(struct profile_output *output);
