/*
 * Reads the records of a perf.data, and decompresses those of `perf record -z`. The records that
 * perf adds fill the header, and the kernel's go to the rounds to be sorted.
 */
#pragma once

#include <zstd.h>

#include "import/stream.h"
#include "lib/import/perf_data/header.h"
#include "lib/import/perf_data/rounds.h"
#include "lib/import/scout.h"

/*
 * perf describes the kernel and the processes that exist in records with no time. They come first,
 * except with --tail-synthesize or --overwrite. Then they are the tail, and need a pass of their
 * own.
 */
enum records_pass {
	RECORDS_ALL,
	RECORDS_TAIL, /* ends as soon as it is clear that there is none */
	RECORDS_NOT_TAIL,
};

/* What all the files of one input have cost so far; see base/budget.h. */
struct records_cost {
	struct byte_stream *input;
	uint64_t read;
	uint64_t unpacked;
};

/* Set the first four members, and zero the rest. */
struct records {
	struct perf_header *header;
	struct rounds *rounds;
	struct records_cost *cost;
	enum records_pass pass;

	bool ended;
	bool cut; /* they stopped short, or at damage that hides where the next one starts */
	bool has_kernel_records;
	bool has_timed_records;
	uint64_t latest; /* time */
	ZSTD_DCtx *zstd;
	struct scout scout;
	struct buffer unpacked; /* the start of a record whose rest is still packed */
};

/* Reads `size` bytes, or to the end of the stream. */
int records_read(struct records *records, struct byte_stream *stream, uint64_t size,
		 struct error *error);
/* Reads on until it has passed `size` more bytes, or has `ended`. */
int records_read_some(struct records *records, struct byte_stream *stream, uint64_t size,
		      struct error *error);
void records_deinit(struct records *records);
