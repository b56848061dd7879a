/*
 * One of an object's two CFI sections, in memory and ready for libdw. Given the file itself, libdw
 * would read all of its debug info to reach .debug_frame, and all of a file that has no section
 * headers. So it is given a small ELF image that holds nothing but the CFI.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "base/start_index.h"
#include "base/vector.h"
#include "object/abi.h"
#include "object/object.h"

enum frame_section {
	FRAME_SECTION_EH,
	FRAME_SECTION_DEBUG,
	FRAME_SECTION_COUNT,
};

struct frame_function {
	struct object_extent extent;
	uint64_t entry; /* the offset of its FDE */
};

/* A stretch of a function over which one rule holds. */
struct frame_span {
	uint64_t start;
	uint32_t size;
	uint32_t next; /* the function's, counting from 1; or 0 */
	struct cfi_rule rule;
};

struct frame_table {
	Dwarf_CFI *cfi; /* NULL if the section is missing or unreadable */
	Dwarf *dwarf;	/* only for .debug_frame */
	Elf *elf;
	struct buffer image;
	Elf_Data *entries;
	uint64_t entries_address;
	Elf_Data *header; /* .eh_frame_hdr, or NULL */
	uint64_t header_address;
	uint32_t lookups;
	/* Functions are numbered from 1 in order of address: those of `sorted`, or else of
	 * `listed`. */
	const uint8_t *sorted; /* the header's table, or NULL */
	VECTOR(struct frame_function) listed;
	size_t count;
	struct start_index index;
	uint32_t *first_spans; /* by function. One that has a span has been found safe. */
	VECTOR(struct frame_span) spans;
};

/* Fills a zeroed table. On any failure it is left with no `cfi`. */
void frame_table_load(struct frame_table *table, const struct object *object,
		      enum frame_section section);
void frame_table_deinit(struct frame_table *table);

/* What libdw knows about `address`, good until the next call. The caller frees it. Or NULL. */
Dwarf_Frame *frame_table_frame(struct frame_table *table, uint64_t address);

/* The same, reduced. False if there is none. */
bool frame_table_rule(struct frame_table *table, uint64_t address, const struct abi *abi,
		      struct cfi_rule *rule);

/* Where .eh_frame is, according to the first bytes of .eh_frame_hdr. */
bool frame_header_target(const struct object *object, uint64_t *address);

/* Numbers the functions, for frame_table_load(). False if that fails. */
bool frame_table_index(struct frame_table *table);

/* The last function that starts at `address` or before, or 0. */
size_t frame_table_find(const struct frame_table *table, uint64_t address);

/* Fetches at once what libdw's own search for that function will read one step after another. */
void frame_table_prefetch_search(const struct frame_table *table, size_t number);

/* Whether that function covers `address`, and libdw can follow it at a modest cost. Sets `end`. */
bool frame_table_is_safe_at(const struct frame_table *table, size_t number, uint64_t address,
			    uint64_t *end);

bool frame_table_function(const struct frame_table *table, uint64_t address,
			  struct object_extent *function);
