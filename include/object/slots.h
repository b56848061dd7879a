/* The slots of the global offset table, through which code may call without a PLT stub. */
#pragma once

#include "base/buffer.h"
#include "object/object.h"

/*
 * Says what the loader puts in the slot at `address`. Replaces `callee` with the name of a symbol,
 * or else returns an address in the same file. Gives neither for any other kind of memory, since
 * the program may have changed that.
 */
uint64_t object_follow_slot(const struct object *object, uint64_t address, struct buffer *callee);
