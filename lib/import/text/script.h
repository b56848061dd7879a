/* `perf script` text: a heading for each event, and under it the stack, innermost frame first. */
#pragma once

#include "lib/import/text/emitter.h"

struct script_style {
	bool addresses;	    /* keep those of frames with no name */
	bool bare_headings; /* a name and an id are a heading, since the text has no better ones */
};

int script_read(struct lines *lines, struct emitter *emitter, struct script_style style,
		struct error *error);
