/*
 * The kernel's functions, from the text of /proc/kallsyms. The caller feeds it the text, and
 * addresses are the real ones: keeping them out of a recording is the caller's job. The text gives
 * no sizes, so a function is taken to end where the next begins. A zeroed one is empty.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

struct kallsyms_entry {
	uint64_t address;
	uint32_t name;	/* in `names` */
	uint16_t owner; /* a hash of its module's name; 0 for the kernel itself */
	bool local;
};

struct kallsyms {
	VECTOR(struct kallsyms_entry) entries;
	struct buffer names;
	uint64_t text_start; /* 0 until it has been seen, and when addresses are hidden */
	bool hidden;
};

struct kallsyms_function {
	const char *name;
	uint64_t start;
	uint64_t size; /* 0 unless the next function is of the same module */
};

/*
 * Takes the whole lines at the start of `text`, and says how many bytes they are. Returns 0 or
 * -ENOMEM.
 */
MUST_CHECK int kallsyms_add(struct kallsyms *table, const char *text, size_t size, size_t *taken);

/* Sorts the table. Call it once, after the last kallsyms_add(). */
void kallsyms_finish(struct kallsyms *table);

/* Finds the last function that starts at or before `address`. */
bool kallsyms_find(const struct kallsyms *table, uint64_t address,
		   struct kallsyms_function *function);

/*
 * Like kallsyms_find(), but from the kernel's own text for an address, "name+0x1f/0x80 [module]",
 * which it truncates after the name. The kernel prints only the first of a function's aliases. So
 * this changes the name to the one that kallsyms_find() would choose, or returns false if that
 * cannot be told. The name may grow by a byte.
 */
bool kallsyms_parse_place(char *text, uint64_t address, struct kallsyms_function *function);

void kallsyms_deinit(struct kallsyms *table);
