/*
 * The file that a recording goes to. An older one is only moved aside at first: it becomes FILE.old
 * when the recording has really begun, and is put back if it never does. Devices, FIFOs and "-"
 * are written in place, and a symbolic link is refused.
 */
#pragma once

#include "record/output/output.h"

struct output_file {
	const char *path; /* borrowed */
	int fd;
	char *set_aside;  /* the older file's name for now, or NULL */
	bool provisional; /* we made the file, and remove it unless it is committed */
	bool has_chunks;
};

/* Call output_file_deinit whether or not it succeeds. */
int output_file_open(struct output_file *file, const char *path, struct error *error);
int output_file_commit(struct output_file *file, struct error *error);
void output_file_deinit(struct output_file *file);

struct output_stage output_file_stage(struct output_file *file);

/*
 * Makes a new file that only its owner can read. Under sudo, the owner is the user who ran sudo.
 * Gives the descriptor or a negative errno.
 */
int output_file_create_at(int folder, const char *name);

/*
 * Writes a chunk, after the file's header if it is the first. Gives 0 or a negative errno, which
 * includes EINTR, since that is how a stuck output is abandoned.
 */
int output_file_append(int fd, bool *has_chunks, const struct output_chunk *chunk);

static inline bool output_is_stdout(const char *path)
{
	return strcmp(path, "-") == 0;
}
