/* Turns UTF-16 text, which is what PowerShell's `>` writes, into UTF-8. */
#pragma once

#include "import/stream.h"

/* From now on the stream gives UTF-8. */
int utf16_decode(struct byte_stream *stream, bool big_endian, struct error *error);
