/* Text that was saved from a terminal, or by `grep --color=always`, has codes for its colours. */
#pragma once

#include "import/stream.h"

/* If the stream's window has such a code, the stream leaves them all out from now on. */
int colors_strip(struct byte_stream *stream, struct error *error);
