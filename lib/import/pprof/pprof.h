/*
 * Profiles in pprof's format, which Go and many other profilers write. Each sample has a stack,
 * labels, and a value of each of the profile's sample types. None has a time.
 */
#pragma once

#include "import/import.h"

enum {
	PPROF_RECOGNIZE_SIZE = 48
};

/* The format has no magic number, so this goes by the fields with which its writers begin. */
bool pprof_recognize(struct cursor start);

/* Fails if this is the start of one of the older formats that pprof itself can convert. */
int pprof_refuse_legacy(struct cursor start, struct error *error);

/* As import_read(). */
int pprof_read(struct byte_stream *stream, const struct import_options *options,
	       const struct event_sink *sink, struct import_outcome *outcome, struct error *error);
