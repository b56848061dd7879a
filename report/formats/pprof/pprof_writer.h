/*
 * Builds a pprof file piece by piece. Messages that are joined end to end read as one, so each
 * sample, location or function is packed as a profile of its own, and none has to be kept.
 *
 * Like a buffer, the writer remembers running out of memory, and reports it when it finishes.
 */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/string_pool.h"
#include "import/pprof.pb-c.h"

/* Zeroed is empty. */
struct pprof_writer {
	struct buffer bytes;
	struct buffer scratch;
	struct string_pool strings;
};

/* The index of the text, once it has been made safe to print. */
int64_t pprof_text(struct pprof_writer *writer, const char *text);
void pprof_add(struct pprof_writer *writer, const Pprof__Profile *piece);

/* Adds one item to a repeated field of the profile, such as `samples`. */
#define pprof_add_item(writer, field, item)                        \
	do {                                                       \
		Pprof__Profile piece_ = PPROF__PROFILE__INIT;      \
		piece_.n_##field = 1;                              \
		piece_.field = &(__typeof__(*piece_.field)){item}; \
		pprof_add(writer, &piece_);                        \
	} while (0)

/* Adds the strings, and writes it all with gzip. Gives 0 or -ENOMEM. */
MUST_CHECK int pprof_finish(struct pprof_writer *writer, FILE *out);
void pprof_writer_deinit(struct pprof_writer *writer);
