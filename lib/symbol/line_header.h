/* The one thing in the header of a DWARF 5 line table that libdw reads and does not give out. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/source.h"

/* Finds the MD5 of the unit's file numbered `index`. clang writes these, and gcc does not. */
bool line_header_md5(Dwarf_Die *unit, size_t index, uint8_t md5[SOURCE_MD5_SIZE]);
