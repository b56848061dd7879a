/* The facts about the machine and the settings that a recording carries: see event/info.h. */
#pragma once

#include "base/buffer.h"
#include "record/plan.h"

int describe_recording(struct capture *capture, const struct options *options,
		       const struct plan *plan, struct error *error);

/* Appends a word so that a shell would read it back unchanged. */
void describe_add_quoted(struct buffer *out, const char *word);
