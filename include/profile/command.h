/* Writes the commands that messages suggest, so that they can be pasted into a shell. */
#pragma once

#include "profile/profile.h"

/* Appends `flamerec report FLAGS` for the profile's inputs, and for the folders that named them. */
void profile_add_report_command(struct buffer *out, const struct profile *profile,
				const char *flags);
