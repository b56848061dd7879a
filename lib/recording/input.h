/*
 * The one place that opens an input, recognises it by its content, and turns it into events. Each
 * function takes the input's path and name, fills in what was amiss with it, and names it in every
 * error but that of running out of memory.
 */
#pragma once

#include "lib/recording/reread.h"
#include "recording/recording.h"

/* Unless `file` is NULL, it learns how to read the input again. */
int input_read(struct recording_input *input, const struct recording *recording,
	       struct reread *file, const struct event_sink *sink, struct error *error);

/* Only for a .frec file. It waits for more until the sink has set `input->ended`. */
int input_follow(struct recording_input *input, const struct recording_options *options,
		 const struct event_sink *sink, struct error *error);
