/* Finds the code of _PyEval_EvalFrameDefault in a file, which may be stripped. */
#pragma once

#include "object/object.h"

/* Fills `parts`, the function itself first. Returns their number, or -ENOMEM. */
int evaluator_find(struct object *object, struct object_extent *parts, uint32_t capacity);
