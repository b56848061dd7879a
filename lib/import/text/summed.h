/*
 * Stacks that a tracer has summed itself. bpftrace, bcc and DTrace each print such an entry as its
 * frames, innermost first and one to a line, with perhaps a thread, and then its weight. A dialect
 * takes one tracer's lines apart, and builds each entry with the functions here.
 */
#pragma once

#include "lib/import/text/frame_list.h"
#include "lib/import/text/lines.h"
#include "lib/import/totals.h"

struct summed_frame {
	struct span name; /* empty if it has none */
	struct span module;
	struct span source; /* "file:line", or empty */
	uint64_t address;   /* 0 if the text has none */
	bool inlined;
	bool kernel; /* the line shows that it is; other frames are judged by their callers */
};

static inline struct summed_frame summed_frame_named(struct span name)
{
	return (struct summed_frame){name, .module = span_of(""), .source = span_of("")};
}

/* What the weights are. */
struct summed_event {
	struct event_source source;
	uint64_t period;    /* of a weight of 1; 0 if the unit is unknown */
	bool is_one_sample; /* a weight is an amount, such as a time, and not a number of samples */
};

struct summed {
	struct lines *lines;
	struct emitter *emitter;
	bool addresses; /* keep those of frames that have no name */
	struct totals totals;
	struct string_pool events; /* a source's id is one less than its name's */
	struct frame_list list;
	uint64_t dropped; /* stacks that had no weight */
	uint64_t items;	  /* entries so far, for the budget of events */

	/* The entry that is being read. Its spans point into `texts`. */
	struct string_pool texts;
	VECTOR(struct summed_frame) frames;
	size_t second; /* where the second of two stacks starts, or 0 */
	VECTOR(struct span) keys;
	struct totals_thread thread;
	size_t id_count; /* how many keys were taken for ids */
	bool lacks_kernel_stack;
	bool lacks_user_stack;
};

struct summed_dialect {
	const char *producer;
	/* Whether this line, after that one, is a sure sign of the dialect. Neither is blank. */
	bool (*recognize)(struct span before, struct span line);
	/* Reads all the lines. */
	int (*read)(struct summed *summed, struct error *error);
};

extern const struct summed_dialect bpftrace_dialect, bcc_dialect, memleak_dialect, dtrace_dialect;

/* Sets `dropped` to the number of stacks that were left out for lack of a weight. */
int summed_read(const struct summed_dialect *dialect, struct lines *lines, struct emitter *emitter,
		bool addresses, uint64_t *dropped, struct error *error);

/* Tidies the name, and takes one such as "0x7f12" for an address. */
int summed_add_frame(struct summed *summed, struct summed_frame frame, struct error *error);

/*
 * Adds a key that is no stack. Its meaning is not in the text: the first that is no number is taken
 * for the thread's name, the first two numbers for the pid and the tid, and others become frames.
 */
int summed_add_key(struct summed *summed, struct span key);

int summed_set_comm(struct summed *summed, struct span comm);

/* Ends the entry, and adds its weight. */
int summed_close(struct summed *summed, const struct summed_event *event, uint64_t weight,
		 struct error *error);

/* Forgets the entry so far. */
void summed_clear(struct summed *summed);

/* Forgets an entry that has no weight, and counts it for a warning if it has frames. */
void summed_drop(struct summed *summed);
