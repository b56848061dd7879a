/*
 * One CFI section in memory, and libdw's reader for it. The table never touches the object's file:
 * it owns a small ELF image that holds nothing but the CFI, which frame_load.c puts together.
 */
#pragma once

#include "base/buffer.h"
#include "lib/object/fde_index.h"
#include "object/abi.h"

enum frame_section {
	FRAME_SECTION_EH,    /* .eh_frame */
	FRAME_SECTION_DEBUG, /* .debug_frame */
	FRAME_SECTION_COUNT,
};

/* The sections of the image, in the order that libdw needs. */
enum {
	PART_NULL,
	PART_NAMES,
	PART_HEADER,
	PART_ENTRIES,
	PART_COUNT,
};

/* A range of addresses in one function, over which one rule holds. */
struct frame_span {
	uint64_t start;
	uint32_t size;
	uint32_t next; /* the function's next span, counting from 1; 0 ends the list */
	struct cfi_rule rule;
};

/* A zeroed table knows of no function. */
struct frame_table {
	bool is_loaded; /* loading has been tried */
	int status;	/* -ENOMEM if a lack of memory has left the table unusable */
	struct buffer image;
	Elf *elf;
	Dwarf *dwarf; /* only for .debug_frame */
	Dwarf_CFI *cfi;
	uint32_t lookups;
	struct fde_index fdes;
	/* The rules that libdw has given so far, as a list for each function number. */
	uint32_t *first_spans;
	VECTOR(struct frame_span) spans;
};

/*
 * libelf and libdw keep their error codes private, so the errno that malloc leaves is the only way
 * to tell a lack of memory from a damaged file. Clear errno before calling them, and call this when
 * they have failed. Returns -ENOMEM, or 0 if the file is to blame.
 */
static inline int elfutils_failure(void)
{
	return errno == ENOMEM ? -ENOMEM : 0;
}

/* An object stores one table for each section, and frees them. This is in object.c. */
struct frame_table *object_frame_tables(struct object *object);

/*
 * Opens a table whose `image` has been filled. Returns 0, -ENOMEM, or -EINVAL if the CFI is
 * damaged. After a failure, the table may only be passed to frame_table_deinit().
 */
MUST_CHECK int frame_table_open(struct frame_table *table, bool is_eh_frame);
void frame_table_deinit(struct frame_table *table);

/*
 * Sets `frame` to libdw's description of `address`, or to NULL if there is none. It is valid until
 * the next call, and the caller frees it. Returns 0 or -ENOMEM.
 */
int frame_table_frame(struct frame_table *table, uint64_t address, Dwarf_Frame **frame);

/* Reduces that description to a rule, which is CFI_NONE if there is none. Returns 0 or -ENOMEM. */
MUST_CHECK int frame_table_rule(struct frame_table *table, uint64_t address, const struct abi *abi,
				struct cfi_rule *rule);
