/*
 * Turns other tools' profiles into the event stream: perf.data, `perf script` text, pprof, folded
 * stacks, and the summed stacks of bpftrace, bcc and DTrace, each recognised by its content. What
 * an importer passes over or guesses, it says in an EVENT_NOTE.
 */
#pragma once

#include "event/event.h"
#include "import/stream.h"

struct import_options {
	const char *symfs; /* where the files that perf.data names are; or NULL */
	const char *const *debug_dirs;
	size_t debug_dir_count;
	bool addresses; /* text keeps those of frames with no name */
	bool lines;	/* source lines are wanted, so a note says if there are none */
};

/* What --strict objects to. */
struct import_outcome {
	bool cut;
	uint64_t unread; /* lines or records that could not be read */
};

/* Reads a stream that is not compressed. Fails with -ENOEXEC if it is in no format of ours. */
int import_read(struct byte_stream *stream, const struct import_options *options,
		const struct event_sink *sink, struct import_outcome *outcome, struct error *error);
