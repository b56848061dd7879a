/* Writes the commands that messages suggest, so that they can be pasted into a shell. */
#pragma once

#include "profile/profile.h"

/* Appends `flamerec report FLAGS` for the profile's inputs, and for the folders that named them. */
void profile_add_report_command(struct buffer *out, const struct profile *profile,
				const char *flags);

/* Appends those inputs, even the usual one, and the folders of their debug files. */
void profile_add_inputs(struct buffer *out, const struct profile *profile);

/* These append the flags that ask for the same again, each after a space. */
void profile_add_weight_flag(struct buffer *out, const struct profile_query *query);

/* Only --cpu and --time, which are the filters that counters follow. */
void profile_add_window_flags(struct buffer *out, const struct selection *selection);

/* Every filter, the reshaping, and the flags that change which names a pattern matches. */
void profile_add_selection_flags(struct buffer *out, const struct profile *profile);
