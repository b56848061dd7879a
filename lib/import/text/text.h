/* Tells the kinds of text apart by what most of their first lines look like. */
#pragma once

#include "import/import.h"

/* As import_read(). */
int text_read(struct byte_stream *stream, const struct import_options *options,
	      const struct event_sink *sink, struct import_outcome *outcome, struct error *error);
