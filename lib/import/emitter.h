/*
 * Makes the events of an input that brings its own names, as text and pprof do: one segment, with
 * its modules, frames and stacks.
 */
#pragma once

#include "base/buffer.h"
#include "event/stack_table.h"
#include "event/texts.h"
#include "lib/import/text/span.h"

/* Set `sink` and `table.sink`, and zero the rest. */
struct emitter {
	const struct event_sink *sink;
	struct stack_table table;
	struct string_pool modules; /* a key for each, by its id */
	VECTOR(bool) spanned;	    /* by module: whether its one symbol has been sent */
	struct string_pool files;   /* source files */
	struct string_pool nests;   /* each is an array of struct emitter_level */
	VECTOR(uint32_t) nest_frames;
	struct buffer text;
	bool started;
	uint64_t end; /* the time at which the stream will end */
};

/* One of the functions at an address, which was inlined into the next. */
struct emitter_level {
	uint32_t frame; /* gives its name */
	uint32_t file;	/* in the emitter's `files`; 0 if it is unknown */
	uint32_t line;
};

void emitter_deinit(struct emitter *emitter);

/* Opens the segment at `time`. Nothing may be sent before. */
int emitter_start(struct emitter *emitter, const char *producer, uint64_t time,
		  struct error *error);

/* Ends the stream. If the reader `wants_lines` and no frame has one, a note gives the `remedy`. */
int emitter_finish(struct emitter *emitter, bool wants_lines, const char *remedy,
		   struct error *error);

/* What the path that perf or pprof gives for a module says about it. */
enum module_kind emitter_module_kind(struct span path);

/* The flags of a module whose frames have names. Readers demangle those that are `mangled`. */
static inline uint32_t emitter_named_flags(bool mangled)
{
	return mangled ? MODULE_PACKED : MODULE_NAMES_FINAL;
}

/* Interns the module at `path` that has the kind, the flags and the build id of `module`. */
int emitter_module(struct emitter *emitter, struct event_module module, struct span path,
		   uint32_t *id, struct error *error);

/* Interns a frame. An empty `name` leaves it unnamed. */
int emitter_frame(struct emitter *emitter, uint32_t module, struct span name, uint64_t address,
		  uint32_t *frame, struct error *error);

/*
 * Interns one frame that stands for 1 to EVENT_LINES_MAX `levels`, innermost first, so that --lines
 * and --no-inline apply to them. It is in the module of the last level, which must have one.
 */
int emitter_nest(struct emitter *emitter, const struct emitter_level *levels, size_t count,
		 uint32_t *frame, struct error *error);

/* Interns the stack of `count` frames, innermost first. */
int emitter_stack(struct emitter *emitter, const uint32_t *frames, size_t count, uint32_t *stack,
		  struct error *error);

/*
 * The sink keeps each stack too, so a large table here only doubles the memory. This empties such a
 * table, after which stacks are defined anew from id 1. Call it only when no stack's id is held.
 */
void emitter_recycle_stacks(struct emitter *emitter);
