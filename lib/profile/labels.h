/* Asks the symbolizer about a profile's frames, and makes the labels that they are shown as. */
#pragma once

#include "lib/profile/load/jit.h"

/*
 * Fills the profile's `labels`, `frame_names`, `frame_labels` and `naming_notes`. Only the frames
 * that an entry or the timeline uses are named. Gives 0 or -ENOMEM.
 */
int labels_name_frames(struct profile *profile, struct symbolizer *symbolizer,
		       const struct jit_epochs *jit);
