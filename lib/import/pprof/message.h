/*
 * A pprof profile, decoded whole into memory, since its names may come last. What that costs is
 * kept within a budget, and so is the use of its strings.
 */
#pragma once

#include "import/pprof.pb-c.h"
#include "import/stream.h"
#include "lib/import/text/span.h"

/* Zeroed is empty. */
struct pprof_message {
	Pprof__Profile *profile;
	uint64_t stored;    /* the size of the file */
	uint64_t text_used; /* bytes */
};

/* Consumes the whole stream. */
int pprof_message_decode(struct pprof_message *message, struct byte_stream *stream,
			 struct error *error);

/* Finds a string by its index. A NUL follows the span. */
int pprof_message_text(struct pprof_message *message, int64_t index, struct span *text,
		       struct error *error);

/* Sets and returns the error for a profile that breaks the format's rules. */
int pprof_malformed(struct error *error, const char *cause);

void pprof_message_deinit(struct pprof_message *message);
