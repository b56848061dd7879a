/* A sink that writes events as text, with stacks spelt out: a file has its own frame numbers. */
#pragma once

#include "base/buffer.h"
#include "event/stack_table.h"

struct transcript {
	struct event_sink sink;
	struct stack_table table;
	struct buffer timed;
	uint64_t definitions; /* a sum of hashes: a chunk may reorder them */
	size_t samples, stackless_samples, damages;
};

int transcript_take(void *context, const struct event *event, struct error *error);
void transcript_deinit(struct transcript *transcript);

#define TRANSCRIPT(name) \
	CLEANUP(transcript_deinit) struct transcript name = {.sink = {transcript_take, &(name)}}
