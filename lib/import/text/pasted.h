/*
 * Undoes what copying does to text. From a terminal it keeps the codes for its colours, and from a
 * web page it is indented with no-break spaces.
 */
#pragma once

#include "import/stream.h"

/* Adds a filter for each of the two that the stream's window shows. Clean text pays nothing. */
int pasted_restore(struct byte_stream *stream, struct error *error);
