/* Recognises a function whose whole body is a jump to another. */
#pragma once

#include "object/object.h"

/* Where the function at `start` jumps to at once, or 0. */
uint64_t forwarder_target(const struct object *object, uint64_t start);
