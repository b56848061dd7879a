/* Whole-file reads and writes that survive signals and short transfers. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Returns 0 or a negative errno. */
MUST_CHECK int file_write_all(int fd, const void *bytes, size_t size);

/* Reads until `size` bytes or the end. Returns the number read or a negative errno. */
MUST_CHECK ssize_t file_read_fully(int fd, void *bytes, size_t size);

/*
 * Opens `path` for reading only if it is a regular file, without blocking on a FIFO or touching a
 * device. Returns the descriptor or a negative errno, which is -EINVAL for another kind of file.
 */
MUST_CHECK int file_open_regular(const char *path);

/*
 * Reads a whole regular file into `contents`, replacing what was there. Returns 0 or a negative
 * errno, which is -EFBIG if the file has more than `max` bytes.
 */
MUST_CHECK int file_read(const char *path, size_t max, struct buffer *contents);

/*
 * Makes a private file with no name in $TMPDIR, or else in /tmp. Returns its descriptor or a
 * negative errno.
 */
MUST_CHECK int file_create_temporary(void);

/* Explains `result`, the negative errno from making or using such a file, and returns it. */
int file_explain_temporary(int result, struct error *error);
