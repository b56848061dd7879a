/* `perf script` text: a heading for each event, and under it the stack, innermost frame first. */
#pragma once

#include "lib/import/emitter.h"
#include "lib/import/text/lines.h"
#include "lib/import/text/script_line.h"

struct script_style {
	bool addresses; /* keep the addresses of frames that have no name */
	bool has_tabs;	/* the frames have kept the tab that perf puts before them */
	/* The least that makes a line a heading. With none, blank lines end the stacks. */
	enum heading_form headings;
};

int script_read(struct lines *lines, struct emitter *emitter, struct script_style style,
		struct error *error);
