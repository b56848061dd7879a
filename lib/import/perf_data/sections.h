/* The file form: a table of sections, with the records in the middle and the features after. */
#pragma once

#include "import/stream.h"
#include "lib/import/perf_data/header.h"

/* Start it with `spool` at -1. */
struct sections {
	struct cursor memory; /* the whole file, if `fd` is -1 */
	int fd;
	int spool;	/* a temporary copy of an input that cannot seek */
	uint64_t start; /* of the file in `fd` */
	uint64_t size;

	struct byte_stream records;
	uint64_t records_offset;
	uint64_t records_size;
	bool cut;
};

/* Fills `header`. */
int sections_open(struct sections *sections, struct byte_stream *stream, struct perf_header *header,
		  struct error *error);
/* Puts `records` at the first record. */
int sections_rewind(struct sections *sections, struct error *error);
void sections_deinit(struct sections *sections);
