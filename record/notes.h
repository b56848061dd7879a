/*
 * A note is a sentence about something that a recording lacks, and how to get it next time. The
 * user sees it at once on standard error, and it is stored in the recording for its readers.
 */
#pragma once

#include "base/string_pool.h"
#include "base/vector.h"
#include "capture/capture.h"

/* Shows the note and stores it. */
int note_announce(struct capture *capture, struct error *error, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* The same, unless `*announced` says that it has been done. */
int note_announce_once(struct capture *capture, bool *announced, const char *note,
		       struct error *error);

/* Notes that are collected while planning, before there is a recording. Zeroed is empty. */
struct notes {
	bool skips_repeats;
	VECTOR(const char *) texts;
	struct string_pool strings;
};

/* Gives 0 or -ENOMEM. */
int notes_add(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
int notes_announce(const struct notes *notes, struct capture *capture, struct error *error);
void notes_deinit(struct notes *notes);
