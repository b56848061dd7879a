/* Reduces libdw's description of a frame to our rules and rows. */
#pragma once

#include <elfutils/libdw.h>

#include "object/abi.h"
#include "object/cfi.h"

struct cfi_rule cfi_reduce_to_rule(Dwarf_Frame *frame, const struct abi *abi);

/* False if the frame has no usable CFA. */
bool cfi_reduce_to_row(Dwarf_Frame *frame, const struct abi *abi, struct cfi_row *row);
