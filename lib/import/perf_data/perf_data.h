/*
 * Reads perf.data, in its file and pipe forms, and replays the kernel's records through capture.
 * The file is untrusted. AUX traces, directories, `perf stat record` and the other byte order are
 * refused by name. The file form keeps its description at its end, so from a pipe it is first
 * copied to a temporary file.
 */
#pragma once

#include "import/import.h"

/* By the first eight bytes, in either byte order. */
bool perf_data_recognize(const void *bytes, size_t size);

/* Nothing of `stream` may have been consumed. */
int perf_data_read(struct byte_stream *stream, const struct import_options *options,
		   const struct event_sink *sink, struct import_outcome *outcome,
		   struct error *error);
