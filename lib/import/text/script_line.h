/* The kinds of line in `perf script` text, taken apart. Nothing here keeps any state. */
#pragma once

#include "lib/import/text/span.h"

/* How much of a heading there is. The less it has, the more other lines look like it. */
enum heading_form {
	HEADING_NONE,
	HEADING_NAME, /* a thread's name alone */
	HEADING_BARE, /* some fields, which could be a folded line or a message too */
	HEADING_CERTAIN,
};

/*
 * "comm pid/tid [cpu] misc date time-of-day time: period event: rest". `perf script -F` can leave
 * out any of them.
 */
struct script_heading {
	struct span comm; /* may be empty */
	uint32_t pid;	  /* 0 if the text has none or has -1; likewise `tid` */
	uint32_t tid;
	uint32_t cpu; /* or EVENT_NO_CPU */
	bool has_ids;
	bool has_time;
	/* `perf record --off-cpu` dates its sums at the end of time. `time` is then 0. */
	bool time_is_placeholder;
	uint64_t time;
	uint64_t period;   /* 0 if absent */
	struct span event; /* may be empty */
	struct span rest;
	struct span frame; /* the one in `rest`, from its address on, as perf prints without -g */
};

enum heading_form script_parse_heading(struct span line, struct script_heading *heading);

/* Takes the address from a frame's line, "address symbol+0xoffset (module)", leaving the rest. */
bool script_take_address(struct span *line, uint64_t *address);

/*
 * A fast path for script_take_address() when the address is not wanted. It accepts only a line that
 * starts exactly as perf prints it: a tab, an address in 16 columns, and a space.
 */
bool script_skip_aligned_address(struct span *line);

/* Whether the line starts with a number in 16 columns, as -F addr, data_src and weight print. */
bool script_starts_with_data_field(struct span line);

/* Whether the line holds fields that perf prints after a stack, such as registers or branches. */
bool script_is_trailer(struct span line);

/* Whether the line is indented as the one that -F +srcline puts under each frame. */
static inline bool script_is_source_line(struct span line)
{
	return line.size > 2 && span_starts(line, "  ") && !is_blank(line.at[2]);
}
