/* What the text importers share in making events: one segment, with its modules and stacks. */
#pragma once

#include "event/stack_table.h"
#include "event/texts.h"
#include "lib/import/text/lines.h"

/* Set `sink` and `table.sink`, and zero the rest. */
struct emitter {
	const struct event_sink *sink;
	struct stack_table table;
	struct string_pool modules; /* a kind's byte, then the path */
	struct buffer text;
	bool started;
};

void emitter_deinit(struct emitter *emitter);

/* Opens the segment at `time`. Nothing may be sent before. */
int emitter_start(struct emitter *emitter, const char *producer, uint64_t time,
		  struct error *error);

/* Says which lines were skipped, and ends the stream at `time`. */
int emitter_finish(struct emitter *emitter, const struct lines *lines, uint64_t time,
		   struct error *error);

/* An empty `name` leaves the frame unnamed. */
int emitter_frame(struct emitter *emitter, enum module_kind kind, struct span path,
		  struct span name, uint64_t address, uint32_t *frame, struct error *error);

/* The error for the latest line of a stack that has too many frames. */
int emitter_too_deep(const struct lines *lines, struct error *error);
