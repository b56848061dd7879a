/* Gives frames the names under which they are shown. */
#pragma once

#include "base/buffer.h"
#include "lib/profile/load/jit.h"

/* Appends a name as a folded line may hold it: printable, and with ':' for ';'. */
void label_add_name(struct buffer *out, const char *name);

/* Names each frame that an entry or the timeline uses, once. Gives 0 or -ENOMEM. */
int labels_name_frames(struct profile *profile, struct symbolizer *symbolizer,
		       const struct jit_epochs *jit);
