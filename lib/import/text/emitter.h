/* What the text importers share in making events: one segment, with its modules and stacks. */
#pragma once

#include "event/stack_table.h"
#include "event/texts.h"
#include "lib/import/text/lines.h"

/* Set `sink` and `table.sink`, and zero the rest. */
struct emitter {
	const struct event_sink *sink;
	struct stack_table table;
	struct string_pool modules; /* each is one byte for the module's kind, then its path */
	struct buffer text;
	bool started;
};

void emitter_deinit(struct emitter *emitter);

/* Opens the segment at `time`. Nothing may be sent before. */
int emitter_start(struct emitter *emitter, const char *producer, uint64_t time,
		  struct error *error);

/* Sends a note if any lines were skipped, and ends the stream at `time`. */
int emitter_finish(struct emitter *emitter, const struct lines *lines, uint64_t time,
		   struct error *error);

/* Interns a frame and its module. An empty `name` leaves the frame unnamed. */
int emitter_frame(struct emitter *emitter, enum module_kind kind, struct span path,
		  struct span name, uint64_t address, uint32_t *frame, struct error *error);

/* Sets and returns the error for a stack with too many frames, naming the latest line. */
int emitter_too_deep(const struct lines *lines, struct error *error);
