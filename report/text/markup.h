/* Puts any bytes into XML or HTML, as an element's text or inside a quoted attribute. */
#pragma once

#include "base/buffer.h"

void markup_add_text(struct buffer *out, const char *text);
