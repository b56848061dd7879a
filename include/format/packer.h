/*
 * Compresses and checksums chunks. A .frec file is the header, then packed chunks in order, from
 * one that opens a segment. A packer keeps nothing from one chunk to the next but its memory.
 */
#pragma once

#include "format/encoder.h"

void format_add_header(struct buffer *out);

struct format_packer;

struct format_packer *format_packer_create(void);
void format_packer_destroy(struct format_packer *packer);
DEFINE_DESTROY_GUARD(format_packer)

/* Appends the chunk to `out` as it stands in a file. */
int format_pack(struct format_packer *packer, const struct format_chunk *chunk, struct buffer *out,
		struct error *error);
