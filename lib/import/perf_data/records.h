/*
 * Reads the records of a perf.data, and decompresses those of `perf record -z`. The records that
 * perf adds fill the header, and the kernel's go to the rounds to be sorted.
 */
#pragma once

#include <zstd.h>

#include "import/stream.h"
#include "lib/import/perf_data/header.h"
#include "lib/import/perf_data/rounds.h"

/* Start it with `header` and `rounds` set. */
struct records {
	struct perf_header *header;
	struct rounds *rounds;
	bool cut; /* they stopped short, or at damage that hides where the next one starts */
	bool has_kernel_records;
	uint64_t stored;	/* bytes of the input so far */
	uint64_t unpacked_size; /* of all the compressed records so far */
	ZSTD_DCtx *zstd;
	struct buffer unpacked; /* the start of a record whose rest is still packed */
};

/* Reads `size` bytes, or to the end of the stream. */
int records_read(struct records *records, struct byte_stream *stream, uint64_t size,
		 struct error *error);
void records_deinit(struct records *records);
