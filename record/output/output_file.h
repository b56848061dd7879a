/*
 * The file that a recording goes to. It is locked until it is closed (base/file_lock.h). If another
 * recorder is writing to its name, it takes the first free one of NAME.2.frec, NAME.3.frec and so
 * on. If the run fails before the file is worth keeping, the file is removed and the older ones are
 * put back. Devices, FIFOs and "-" are written in place, and a symbolic link is refused.
 */
#pragma once

#include "record/output/contents.h"
#include "record/output/older_files.h"
#include "record/output/output.h"

#define OUTPUT_FILE_SUFFIX ".frec"

struct output_file {
	char *path;
	int fd;
	bool created; /* by us, and not opened in place */
	bool has_chunks;
	bool finished; /* it has the recording's end */
	struct contents contents;
	struct older_files older;
};

/* The file must not move. Call output_file_deinit whether or not this succeeds. */
int output_file_open(struct output_file *file, const char *path, struct error *error);
void output_file_deinit(struct output_file *file);

/* Updates `path` if another program has renamed the file, and fails if one has deleted it. */
int output_file_locate(struct output_file *file, struct error *error);

struct output_stage output_file_stage(struct output_file *file);

/*
 * Makes and locks a new file that only its owner can read. Under sudo, the owner is the user who
 * ran sudo. Gives the descriptor or a negative errno, which is -EEXIST if the name is taken, and
 * -EBUSY if another recorder took it at the same moment.
 */
int output_file_create_at(int folder, const char *name);

/* The length of `path` without OUTPUT_FILE_SUFFIX, which it need not have. */
size_t output_file_stem_size(const char *path);

/*
 * Writes a chunk, after the file's header if it is the first. Gives 0 or a negative errno, which
 * includes EINTR, since that is how a stuck output is abandoned.
 */
int output_file_append(int fd, bool *has_chunks, const struct output_chunk *chunk);

static inline bool output_is_stdout(const char *path)
{
	return strcmp(path, "-") == 0;
}
