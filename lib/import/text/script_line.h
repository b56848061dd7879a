/* The two kinds of line in `perf script` text, taken apart. Nothing here keeps any state. */
#pragma once

#include "lib/import/text/span.h"

/* "comm [pid/]tid [[cpu]] [time:] [period] [event:] rest" */
struct script_heading {
	struct span comm;
	uint32_t pid; /* 0 if the text has none or has -1; likewise `tid` */
	uint32_t tid;
	uint32_t cpu; /* or EVENT_NO_CPU */
	bool has_time;
	/* `perf record --off-cpu` dates its sums at the end of time. `time` is then 0. */
	bool time_is_placeholder;
	uint64_t time;
	uint64_t period;   /* 0 if absent */
	struct span event; /* may be empty */
	struct span rest;
};

bool script_parse_heading(struct span line, struct script_heading *heading);

/* Without a time or an event, a heading is just a name and numbers, as many other lines are. */
static inline bool script_heading_is_certain(const struct script_heading *heading)
{
	return heading->has_time || heading->event.size;
}

/* Takes the address from a frame's line, "address symbol+0xoffset (module)", leaving the rest. */
bool script_take_address(struct span *line, uint64_t *address);

/*
 * A fast path for script_take_address() when the address is not wanted. It accepts only a line that
 * starts exactly as perf prints it: a tab, an address in 16 columns, and a space.
 */
bool script_skip_aligned_address(struct span *line);

/* Splits "symbol+0xoffset (module)", and drops the offset. `module` is empty if there is none. */
void script_split_place(struct span place, struct span *symbol, struct span *module);
