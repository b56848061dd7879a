/*
 * Stubs in the procedure linkage table have no symbols. Each is known by the slot that it jumps
 * through, whose relocation says what it calls. This holds whatever the linker's layout.
 */
#pragma once

#include "base/buffer.h"
#include "object/object.h"

struct plt_section {
	struct object_extent code;
	uint64_t stub_size;
};

/* A zeroed one has no stubs. */
struct plt {
	struct plt_section sections[4];
};

struct plt_stub {
	struct object_extent code;
	uint64_t resolver; /* of an indirect function in the same file, or 0 */
};

void plt_init(struct plt *plt, const struct object *object);

/*
 * Whether `address` is in a PLT. If so, replaces `callee` with the name of the function that the
 * stub leads to, which is empty for the lazy binder's code and for a stub with a resolver.
 */
bool plt_find(const struct plt *plt, const struct object *object, uint64_t address,
	      struct plt_stub *stub, struct buffer *callee);
