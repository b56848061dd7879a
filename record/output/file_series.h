/*
 * Files named after a pattern and a time, such as flamerec-20270131T094500.123Z.frec for the
 * pattern flamerec.frec, which sort in the order that they were made. Each is written as NAME.part
 * and gets its name once it is whole and on the disk. Nothing that we did not make is ever
 * replaced or removed. The folder is held open, so changing its path later does not redirect us.
 */
#pragma once

#include "base/vector.h"
#include "record/output/output_file.h"

#define FILE_SERIES_SUFFIX OUTPUT_FILE_SUFFIX

struct file_series {
	char *stem;	    /* the pattern, less its suffix */
	size_t folder_size; /* of the stem's part that names the folder */
	int folder;
	uint64_t keep;		 /* how many finished files stay; 0 for all */
	VECTOR(uint64_t) stamps; /* of the finished files that stay, if `keep` is set */
	uint64_t stamp;		 /* the latest file's: milliseconds of the wall clock */
	char *name;		 /* the latest file's path */
	char *part;		 /* its path until it is finished */
	int fd;			 /* -1 between files */
	bool has_chunks;
	uint64_t finished;
};

/* Call file_series_deinit whether or not it succeeds. */
int file_series_init(struct file_series *series, const char *pattern, uint64_t keep,
		     struct error *error);
/* An unfinished file stays as NAME.part, unless it holds nothing. */
void file_series_deinit(struct file_series *series);

/* Begins a file that is named after `time`, which is on the recording's clock. */
int file_series_begin(struct file_series *series, uint64_t time, struct error *error);
int file_series_write(struct file_series *series, const struct output_chunk *chunk,
		      struct error *error);
int file_series_finish(struct file_series *series, struct error *error);
/* Removes the unfinished file, if there is one. */
void file_series_discard(struct file_series *series);

/*
 * The stage for --rotate: it starts a new file after each chunk that ends one. The recording's last
 * file gets its name too, but stays open.
 */
struct output_stage file_series_stage(struct file_series *series);
