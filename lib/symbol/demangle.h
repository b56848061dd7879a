/*
 * Demangles C++, Rust and D names with libiberty. The result has template arguments, but no
 * parameter list.
 */
#pragma once

#include "base/buffer.h"

/*
 * Puts the demangled name in `name`, replacing its contents. Returns false if `raw` is not mangled,
 * or if it or the result is unreasonably long.
 */
bool demangle(const char *raw, struct buffer *name);

/*
 * Appends what demangle() leaves off the end of a C++ or D name: the parameter list and any
 * qualifiers. Returns false if the name has none.
 */
bool demangle_parameters(const char *raw, struct buffer *parameters);
