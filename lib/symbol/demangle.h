/* C++, Rust and D names as people write them, with template arguments and no parameter list. */
#pragma once

#include "base/buffer.h"

/* Replaces `name`. False if `raw` is not mangled, or would grow beyond all reason. */
bool demangle(const char *raw, struct buffer *name);
