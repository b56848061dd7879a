/*
 * libtraceevent trusts a `format` file, and crashes on some damaged ones. So of a stranger's it
 * sees only a restatement: the numbers' names and places, and the letters of the task states.
 */
#pragma once

#include "base/buffer.h"

/* Gives 0 or -ENOMEM. */
int safe_format_restate(const char *format, struct buffer *restated);
