/*
 * libtraceevent trusts a tracepoint's `format` file, and crashes on some damaged ones. So it is
 * never given one from a perf.data. It gets a new one, built from only the offsets and sizes of the
 * fields that we read, and the letters of the task states.
 */
#pragma once

#include "base/buffer.h"

/* Gives 0 or -ENOMEM. */
int safe_format_restate(const char *format, struct buffer *restated);
