/* Makes text and bytes from other people's files harmless to print. */
#pragma once

#include "base/buffer.h"

/*
 * Appends `text` as valid UTF-8. Each control character (C0, DEL, C1, line separators and
 * bidirectional overrides) and each byte that is not UTF-8 becomes '_'.
 */
void text_add_printable(struct buffer *out, const char *text);

/* Writes 2 * `size` lower-case digits, and a NUL. */
void text_hex(char *digits, const uint8_t *bytes, size_t size);

/* Appends a name in the form that a folded line can hold: printable, and with ':' for ';'. */
void text_add_frame_name(struct buffer *out, const char *name);
