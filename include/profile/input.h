/* The one place that opens an input, recognises it by its content, and turns it into events. */
#pragma once

#include "profile/profile.h"

/* What messages call it: its path, or "standard input" for "-". */
const char *profile_input_name(const char *path);

/* Sends the whole input to `sink`, and says in `input` what was amiss. Every error names it. */
int profile_input_read(const char *path, const struct profile_naming *naming,
		       const struct event_sink *sink, struct profile_input *input,
		       struct error *error);

/* A guess at the memory that loading the inputs will take. Only recordings in files count. */
uint64_t profile_input_expect_memory(const struct profile_options *options);
