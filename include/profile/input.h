/* The one place that opens an input, recognises it by its content, and turns it into events. */
#pragma once

#include "format/reader.h"

/* What messages call it: its path, or "standard input" for "-". */
const char *profile_input_name(const char *path);

/* Sends the whole input to `sink`. Every error names the input. */
int profile_input_read(const char *path, const struct event_sink *sink,
		       struct format_outcome *outcome, struct error *error);
