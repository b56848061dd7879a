/*
 * A sink that writes events as text, with stacks spelt out: a file has its own frame numbers. The
 * digests in tests/data/format-1/ are of this text, so what it says of a field must not change.
 */
#pragma once

#include "base/buffer.h"
#include "event/stack_table.h"
#include "format/reader.h"

struct transcript {
	struct event_sink sink;
	struct stack_table table;
	struct buffer timed;
	uint64_t definitions; /* a sum of hashes: a chunk may reorder them */
	size_t counts[EVENT_TYPE_COUNT];
	size_t samples, stackless_samples, damages;
};

int transcript_take(void *context, const struct event *event, struct error *error);
void transcript_deinit(struct transcript *transcript);

/* Reads a recording into it, `piece` bytes at a time. */
int transcript_read(const void *bytes, size_t size, size_t piece, struct transcript *transcript,
		    struct format_outcome *outcome, struct error *error);

#define TRANSCRIPT(name)           \
	CLEANUP(transcript_deinit) \
	struct transcript name = {.sink = {.take = transcript_take, .context = &(name)}}
