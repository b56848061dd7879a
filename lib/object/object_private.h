/* The inside of an object, shared by the files that open it and that read its CFI. */
#pragma once

#include <sys/stat.h>

#include "base/vector.h"
#include "object/object.h"

struct code_line;
struct rule_cache;

struct object {
	Elf *elf;
	int fd;	     /* -1 for an image */
	char *image; /* NULL for a file */
	uint64_t size;
	struct timespec modified;
	uint16_t machine;
	bool is_64_bit;
	bool is_program;
	bool needs_libraries;
	bool is_go;
	uint64_t entry;
	uint8_t build_id[OBJECT_BUILD_ID_MAX];
	size_t build_id_size;
	VECTOR(struct object_segment) segments;
	struct object_segment eh_frame_header; /* PT_GNU_EH_FRAME; empty if there is none */
	bool plt_is_known;
	struct object_extent plt;
	struct rule_cache *rules; /* these two are made on first use */
	struct code_line *code_lines;
};

/* Like object_read(), by file offset. */
size_t object_read_at(const struct object *object, uint64_t offset, void *bytes, size_t size);

/* The segment whose bytes in the file include `address`, or NULL. */
const struct object_segment *object_segment_at(const struct object *object, uint64_t address);

void rule_cache_destroy(struct rule_cache *cache);
