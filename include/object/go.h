/* The functions of a Go program, from the table that its runtime keeps and stripping leaves. */
#pragma once

#include "object/object.h"

/* Finds the Go function around `address`. */
bool object_go_function(struct object *object, uint64_t address, struct object_extent *function);

/* If `address` is in a closure, finds the function in whose source that closure is written. */
bool object_go_closure_parent(struct object *object, uint64_t address,
			      struct object_extent *parent);
