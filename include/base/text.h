/* Makes text and bytes from other people's files harmless to print. */
#pragma once

#include "base/buffer.h"

/*
 * Appends `text` as valid UTF-8. Each control character (C0, DEL, C1, line separators and
 * bidirectional overrides) and each byte that is not UTF-8 becomes '_'.
 */
void text_add_printable(struct buffer *out, const char *text);

/* Appends a code point, which must be below 0x110000, as UTF-8. */
void text_add_code_point(struct buffer *out, uint32_t code);

/* Writes 2 * `size` lower-case digits, and a NUL. */
void text_hex(char *digits, const uint8_t *bytes, size_t size);

/* Appends a name in the form that a folded line can hold: printable, and with ':' for ';'. */
void text_add_frame_name(struct buffer *out, const char *name);
