/*
 * Tells from a file's bytes whether it is worth keeping. It is not if it is empty, or is a
 * recording that measured nothing, or one that was cut off in its first tenth of a second.
 * Whatever cannot be judged is worth keeping: another kind of file, or a damaged recording.
 */
#pragma once

#include "format/reader.h"

/* Zeroed has seen no bytes. It must not move once it has. */
struct contents {
	bool worth_keeping; /* once set, it stays set, and no more bytes are looked at */
	struct event_sink sink;
	struct format_reader *reader;
	uint64_t start; /* of the first segment */
	bool started;
	bool measured;
};

/* Takes the file's next bytes. */
void contents_add(struct contents *contents, const void *bytes, size_t size);
void contents_deinit(struct contents *contents);

/* Judges a whole file, and reads no more of it than that takes. */
bool contents_worth_keeping(const char *path);
