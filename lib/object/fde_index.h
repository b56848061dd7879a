/*
 * Finds the frame description entry (FDE) that covers an address in .eh_frame or .debug_frame. A
 * section has one FDE for each function, and this numbers them from 1 in order of address.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/start_index.h"
#include "base/vector.h"
#include "object/object.h"

/* The section to index. The index borrows its bytes. */
struct fde_section {
	const unsigned char *identity; /* the e_ident of the ELF header */
	bool is_eh_frame;
	Elf_Data *entries;
	uint64_t entries_address;
	Elf_Data *header; /* .eh_frame_hdr, or NULL. Its table is sorted in place if need be. */
	uint64_t header_address;
};

struct listed_fde {
	struct object_extent extent;
	uint64_t offset; /* in the section */
};

/* A zeroed index is empty. */
struct fde_index {
	struct fde_section section;
	const uint8_t *sorted;		  /* the search table in .eh_frame_hdr, or NULL */
	VECTOR(struct listed_fde) listed; /* made by a scan, if there is no such table */
	size_t count;
	struct start_index starts;
};

/* Fills a zeroed index. Returns 0 or a negative errno. */
MUST_CHECK int fde_index_build(struct fde_index *index, struct fde_section section);
void fde_index_deinit(struct fde_index *index);

/* The number of the last function that starts at or before `address`, or 0 if there is none. */
size_t fde_index_find(const struct fde_index *index, uint64_t address);

/* Reads the FDE of function `number`. Returns false unless it is valid and covers `address`. */
bool fde_index_read(const struct fde_index *index, size_t number, uint64_t address,
		    Dwarf_CFI_Entry *entry, struct object_extent *extent);

/* Whether libdw can run the instructions of this FDE in little memory. See frame_screen.h. */
bool fde_index_is_safe(const struct fde_index *index, const Dwarf_FDE *fde);

/*
 * libdw does its own binary search of .eh_frame_hdr, and each step of it is a cache miss. Given the
 * function that the search will end at, this prefetches all of those entries at once.
 */
void fde_index_prefetch_search(const struct fde_index *index, size_t number);

/* Decodes the address of .eh_frame from the first bytes of the .eh_frame_hdr at `here`. */
bool fde_header_target(struct cursor header, uint64_t here, bool is_64_bit, uint64_t *address);
