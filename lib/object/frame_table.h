/*
 * One of an object's two CFI sections, in memory and ready for libdw. Given the file itself, libdw
 * would read all of its debug info to reach .debug_frame, and all of a file that has no section
 * headers. So it is given a small ELF image that holds nothing but the CFI.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "base/vector.h"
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
	bool listed;
	VECTOR(struct frame_function) functions; /* sorted; made only where there is no header */
};

/* Fills a zeroed table. On any failure it is left with no `cfi`. */
void frame_table_load(struct frame_table *table, const struct object *object,
		      enum frame_section section);
void frame_table_deinit(struct frame_table *table);

/* What libdw knows about `address`, good until the next call. The caller frees it. Or NULL. */
Dwarf_Frame *frame_table_frame(struct frame_table *table, uint64_t address);

/* Where .eh_frame is, according to the first bytes of .eh_frame_hdr. */
bool frame_header_target(const struct object *object, uint64_t *address);

/* Whether .eh_frame_hdr has a table of the entries by address. */
bool frame_header_is_sorted(const struct frame_table *table);

/* Whether `address` has an entry, and libdw can follow it at a modest cost. */
bool frame_table_is_safe_at(struct frame_table *table, uint64_t address);

bool frame_table_function(struct frame_table *table, uint64_t address,
			  struct object_extent *function);
