/*
 * Reads one code object, and later checks that the same one is still there. This is the only place
 * where text leaves the target.
 */
#pragma once

#include "base/buffer.h"
#include "lib/python/functions.h"
#include "lib/python/lines.h"
#include "lib/python/target.h"

enum {
	CODE_PARTS = 3 /* the object, and the text of its name and of its file */
};

/*
 * An object that takes the place of a freed one often gets the same addresses for its name and its
 * file too. So its fingerprint covers their text as well as its own fields.
 */
struct code_object {
	struct remote_range parts[CODE_PARTS];
	uint64_t fingerprint;
	uint64_t bytecode;
	uint32_t bytecode_size;
	uint32_t function; /* PYTHON_GAP if there are too many */
	bool is_shim;	   /* it is the interpreter's own, and tracebacks leave it out too */
	struct line_table lines;
};

/* Scratch space. Zeroed is ready. */
struct code_loader {
	struct buffer bytes;
	struct buffer name;
	struct buffer file;
};

/*
 * Fills `code`, which is zeroed or was filled before. Returns 1, or 0 if there is no live code
 * object at `address`, or -ENOMEM.
 */
MUST_CHECK int code_object_load(struct code_loader *loader, struct python_target *target,
				struct function_pool *functions, uint64_t address,
				struct code_object *code);

/* The size of its parts together. */
size_t code_object_size(const struct code_object *code);

/* Whether a new copy of its parts shows the same object, alive. */
bool code_object_is_in(const struct code_object *code, struct python_target *target,
		       const uint8_t *parts);

void code_loader_deinit(struct code_loader *loader);
