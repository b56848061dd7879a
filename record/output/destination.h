/*
 * Where the options send a recording: to one file, to a series of them (--rotate), or to memory
 * (--last), from which it is dumped at each OUTPUT_ENDS_FILE and written out at the end. While
 * the output thread runs, the destination is that thread's.
 */
#pragma once

#include "record/options.h"
#include "record/output/file_series.h"
#include "record/output/output_file.h"
#include "record/output/recent_past.h"

struct destination {
	const struct options *options; /* borrowed */
	struct output_file file;       /* unless it rotates */
	struct file_series series;     /* the rotated files, or the dumps */
	struct recent_past past;
	_Atomic uint64_t flushed; /* bytes of `past` written at the end; any thread may read it */
};

/* Call destination_deinit whether or not it succeeds. A zeroed one may be given to that, too. */
int destination_open(struct destination *destination, const struct options *options,
		     struct error *error);
void destination_deinit(struct destination *destination);

struct output_stage destination_stage(struct destination *destination);

/* Once that stage has finished, this one appends to the recording's last file. */
struct output_stage destination_appendix(struct destination *destination);

/* Whether that file is a pipe or the like, whose reader waits until it is closed. */
bool destination_is_stream(const struct destination *destination);
