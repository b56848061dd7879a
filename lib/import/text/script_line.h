/* The two kinds of line in `perf script` text, taken apart. Nothing here keeps any state. */
#pragma once

#include "lib/import/text/span.h"

/* "comm [pid/]tid [[cpu]] [time:] [period] [event:] rest" */
struct script_heading {
	struct span comm;
	uint32_t pid; /* 0 if absent, or -1 in the text; likewise `tid` */
	uint32_t tid;
	uint32_t cpu; /* or EVENT_NO_CPU */
	bool has_time;
	uint64_t time;
	uint64_t period;   /* 0 if absent */
	struct span event; /* may be empty */
	struct span rest;
};

bool script_parse_heading(struct span line, struct script_heading *heading);

/* With only a name and numbers, it could as well be any other line. */
static inline bool script_heading_is_certain(const struct script_heading *heading)
{
	return heading->has_time || heading->event.size;
}

/* "address symbol+0xoffset (module)": takes the address, and leaves the place. */
bool script_take_address(struct span *line, uint64_t *address);

/* Quicker, but only for a line just as perf prints it: a tab, 16 columns and a space. */
bool script_skip_aligned_address(struct span *line);

/* Drops the offset. `module` is empty if the text has none. */
void script_split_place(struct span place, struct span *symbol, struct span *module);
