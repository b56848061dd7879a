/*
 * What the recorder says on standard error: whole lines, and on a terminal a progress note at the
 * right margin, where it is clear of the command's own output.
 */
#pragma once

#include "base/macros.h"

/* The text is made printable, since it may quote other people's names. */
void console_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Draws nothing if there is no terminal, if we are in the background, or if a write would block. */
void console_draw_progress(const char *text);
