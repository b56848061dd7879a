/*
 * An ELF program or library: its identity, its segments, and its call frame information (CFI).
 *
 * The file is untrusted, and may be truncated or rewritten while it is open. So it is read, never
 * mapped, and only the parts that are asked for. Addresses are the file's own (link-time) ones.
 * Queries load parts of the file, so only one thread at a time may use an object. A query that
 * returns no errno answers "not known" if memory or the file fails it. Big-endian files are
 * refused.
 *
 * An object gives up its descriptor when the process is short of them, and opens the file again
 * when it next reads. Opening or reading one object may thus close another's file, so all objects
 * that have a file must belong to the same thread.
 */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "object/cfi.h"

enum {
	OBJECT_BUILD_ID_MAX = 64 /* bytes; a longer one counts as none */
};

struct object;

/* A PT_LOAD. The difference between offset and address can vary from segment to segment. */
struct object_segment {
	uint64_t offset;
	uint64_t address;
	uint64_t file_size;
	bool executable;
};

/* From `start` up to, but not including, `end`. */
struct object_extent {
	uint64_t start;
	uint64_t end;
};

/* What is learnt about a file when it is opened. */
struct object_info {
	uint64_t size;	  /* of the file, in bytes */
	uint16_t machine; /* EM_X86_64, EM_386, EM_AARCH64... */
	bool is_64_bit;
	bool is_program;      /* rather than a library; it may be PIE or static */
	bool needs_libraries; /* it has a DT_NEEDED entry */
	bool is_go;
	uint64_t entry;
	struct object_segment eh_frame_header; /* PT_GNU_EH_FRAME; empty if there is none */
};

/* Like file_open_regular(), but closes other objects' files if there is no descriptor left. */
MUST_CHECK int object_open_descriptor(const char *path);

/* Whether one more object would make another close its file. */
bool object_descriptors_are_short(void);

/*
 * Takes `fd`, even on failure. `path` is how it was opened, or NULL. Reads only headers and notes.
 * Returns -ENOEXEC for what is not a regular ELF file, and -EMFILE if there is no room for another
 * file that could not be opened again.
 */
int object_open_fd_at(int fd, const char *path, struct object **object, struct error *error);

static inline int object_open_fd(int fd, struct object **object, struct error *error)
{
	return object_open_fd_at(fd, NULL, object, error);
}

/* Opens an image in memory, such as the vdso. It keeps a copy of the bytes. */
int object_open_memory(const void *bytes, size_t size, struct object **object, struct error *error);

/* Accepts NULL. */
void object_destroy(struct object *object);
DEFINE_DESTROY_GUARD(object)

/*
 * Valid until the object is destroyed. Use it only for the headers and the sections' names, since
 * libelf can read nothing more once the file has been closed.
 */
Elf *object_elf(const struct object *object);

/* The file's descriptor, borrowed until another object is opened or read; -1 if there is none. */
int object_fd(const struct object *object);

/* Whether the file was closed to save a descriptor, and then could not be opened again. */
bool object_was_lost(const struct object *object);

/*
 * Whether the file has been written to since it was opened, or is lost, so that reads can no longer
 * be trusted.
 */
bool object_has_changed(const struct object *object);

/* Valid until the object is destroyed. */
const struct object_info *object_info(const struct object *object);
bool object_is_program(const struct object *object);
uint64_t object_entry(const struct object *object);

/* Sets `bytes` to the build id, and returns its size, which is 0 if there is none. */
size_t object_build_id(const struct object *object, const uint8_t **bytes);

/* Sets `segments` to the loadable segments, and returns their number. */
size_t object_segments(const struct object *object, const struct object_segment **segments);

/* The address of the byte at a file offset. False if no segment holds it. */
bool object_address_of(const struct object *object, uint64_t offset, uint64_t *address);

/*
 * Finds what to add to a file offset to get an address, in an executable mapping of `size` bytes
 * from file offset `offset`. The mapping may begin in a page that it shares with another segment.
 * Returns false if it overlaps none.
 */
bool object_mapping_bias(const struct object *object, uint64_t offset, uint64_t size,
			 uint64_t *bias);

/* The first section of that name, or NULL. */
Elf_Scn *object_section(const struct object *object, const char *name);

/* From the first PLT stub to the last; empty if there are none, or no section headers. */
struct object_extent object_plt(struct object *object);

/* From the first executable segment to the last; empty if there are none. */
struct object_extent object_code_extent(const struct object *object);

/* The segment whose bytes in the file include `address`, or NULL. */
const struct object_segment *object_segment_at(const struct object *object, uint64_t address);

/* Copies up to `size` bytes from a file offset. Returns the number copied. */
size_t object_read_at(const struct object *object, uint64_t offset, void *bytes, size_t size);

/* Copies up to `size` bytes from `address`, within one segment. Returns the number copied. */
size_t object_read(const struct object *object, uint64_t address, void *bytes, size_t size);

/* Like object_read(), but only for executable segments, and through a small cache. */
size_t object_read_code(struct object *object, uint64_t address, void *bytes, size_t size);

/*
 * Finds the function around `address` in .eh_frame or .debug_frame. If there is none, it returns
 * false and `function` means nothing.
 */
bool object_function(struct object *object, uint64_t address, struct object_extent *function);

/*
 * Works out how to get from the frame at `address` to its caller. The rule's kind is CFI_NONE if
 * nothing is known. This is slow, so the unwinder caches the answers (unwind/rule_cache.h).
 * Returns 0, or -ENOMEM if the CFI that might hold the answer could not be read.
 */
MUST_CHECK int object_find_rule(struct object *object, uint64_t address, struct cfi_rule *rule);

/* Like object_find_rule(), but for every register. Returns false if there is no usable row. */
bool object_find_row(struct object *object, uint64_t address, struct cfi_row *row);
