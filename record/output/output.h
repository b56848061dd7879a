/*
 * The output thread: it compresses queued chunks and hands them to a stage, so that a slow disk
 * never holds up the thread that drains the rings. The queue accepts every chunk; its producer
 * bounds it by watching `queued`.
 */
#pragma once

#include "format/encoder.h"

enum output_ending {
	OUTPUT_GOES_ON,
	OUTPUT_ENDS_FILE, /* the chunk holds only an end record, and a new segment follows */
	OUTPUT_ENDS_RECORDING,
};

/* Where a chunk stands in the recording. */
struct output_place {
	uint64_t since; /* the start of its segment */
	uint64_t until; /* the time of its last mark */
	enum output_ending ending;
};

/* A chunk as it stands in a file. A file may begin at any that opens a segment. */
struct output_chunk {
	const uint8_t *bytes;
	size_t size;
	bool opens_segment;
	struct output_place place;
};

/*
 * Where chunks go. Both calls are made on the output thread, and a failure ends it. EINTR means
 * that the output is being abandoned: a stage fails on it, rather than trying again.
 */
struct output_stage {
	int (*take)(void *context, const struct output_chunk *chunk, struct error *error);
	int (*finish)(void *context, struct error *error); /* may be NULL */
	void *context;
};

struct output_status {
	size_t queued;	    /* bytes of memory that wait for the stage */
	uint64_t written;   /* bytes that it has taken */
	uint64_t files;	    /* files that it has ended */
	uint64_t file_size; /* bytes that it has taken for the current file */
	bool ended;	    /* finished, or failed */
};

struct output;

int output_create(struct output **created, struct output_stage stage, struct error *error);

/* Discards what is queued. A stage that is stuck in a call gets EINTR from it. */
void output_destroy(struct output *output);

/* Takes the encoder's pending chunk. Never waits. */
int output_push(struct output *output, struct format_encoder *encoder, struct output_place place,
		struct error *error);

/* Says that no more chunks will come. */
void output_close(struct output *output);

/* Fills `status` in any case, and gives the stage's failure if there was one. */
int output_check(struct output *output, struct output_status *status, struct error *error);

/* Becomes readable when the thread has ended. */
int output_fd(const struct output *output);
