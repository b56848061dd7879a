/* Loads the CFI sections of an object when they are first needed. */
#pragma once

#include "lib/object/frame_table.h"

/*
 * Sets `table` to the object's table for `section`. That is empty if the section is missing or
 * damaged, or memory ran out. The file is read only once. Returns 0 or -ENOMEM.
 */
int frame_table_load(struct object *object, enum frame_section section, struct frame_table **table);
