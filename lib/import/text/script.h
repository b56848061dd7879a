/* `perf script` text: a heading for each event, and under it the stack, innermost frame first. */
#pragma once

#include "lib/import/text/emitter.h"

struct script_style {
	bool addresses;	    /* keep the addresses of frames that have no name */
	bool bare_headings; /* headings have only a comm and a tid, with no time or event */
};

int script_read(struct lines *lines, struct emitter *emitter, struct script_style style,
		struct error *error);
