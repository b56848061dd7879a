/*
 * Turns the bytes of a .frec file into events. The caller feeds it pieces of any size, so it serves
 * files, pipes, growing files and fuzzers alike, and it sends each chunk's events once the chunk is
 * whole. Files joined end to end read as one stream, with an EVENT_END for each.
 *
 * The sink can trust what it gets: every module, frame, stack and source id has been defined in
 * the segment, enums are in range, and no stack is deeper than EVENT_DEPTH_MAX. Damage is skipped
 * and reported as LOSS_DAMAGE; stacks that depended on it become 0, and an EVENT_TASK may be lost.
 */
#pragma once

#include "base/cleanup.h"
#include "event/event.h"

enum {
	FORMAT_MAGIC_SIZE = 16
};

/*
 * Whether the first FORMAT_MAGIC_SIZE bytes are those of a recording. A recording is valid zstd
 * too, so ask this before testing for zstd.
 */
bool format_recognize(const void *bytes, size_t size);

/* What a reader should warn about. */
struct format_outcome {
	uint32_t version;
	uint64_t bytes;
	uint64_t chunks;	/* read whole */
	uint64_t damaged_bytes; /* skipped, in `damaged_spans` places */
	uint64_t damaged_spans;
	uint64_t orphaned_stacks; /* events whose stack was defined in a damaged chunk */
	bool cut;		  /* it lacks its end: still being written, killed or cut short */
};

struct format_reader;

/* Borrows `sink`. Gives NULL when memory runs out. */
struct format_reader *format_reader_create(const struct event_sink *sink);
void format_reader_destroy(struct format_reader *reader);
DEFINE_DESTROY_GUARD(format_reader)

/* Follows a borrowed `table` in place of the built-in one. Call it before the first bytes. */
void format_reader_set_table(struct format_reader *reader, const struct record_table *table);

/* Fails for a file that is no recording or needs a newer reader, and when the sink fails. */
int format_reader_feed(struct format_reader *reader, const void *bytes, size_t size,
		       struct error *error);

/*
 * For a recording inside a gzip or zstd file: says how many bytes of that outer file have been
 * read. The limit on how far input may expand (base/budget.h) is then measured against that size.
 */
void format_reader_set_stored(struct format_reader *reader, uint64_t stored);

/* Says that no more bytes will come. Fails if not one chunk could be read. */
int format_reader_finish(struct format_reader *reader, struct format_outcome *outcome,
			 struct error *error);
