#include "record/console.h"

#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "cli/program.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define GO_TO_COLUMN "\033[%dG"
#define ERASE_TO_END "\033[K"

static bool terminal_is_ready(void)
{
	const char *type = getenv("TERM");
	if ((type && strcmp(type, "dumb") == 0) || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return false;
	/* A command that has left line mode, such as an editor, owns the screen. */
	struct termios modes;
	if (tcgetattr(STDERR_FILENO, &modes) || !(modes.c_lflag & ICANON))
		return false;
	/* After Ctrl-S a write would block, and the rings would overflow while we waited. */
	struct pollfd terminal = {.fd = STDERR_FILENO, .events = POLLOUT};
	return poll(&terminal, 1, 0) == 1 && terminal.revents == POLLOUT;
}

void console_draw_progress(const char *text)
{
	if (!terminal_is_ready())
		return;
	struct winsize window = {0};
	(void)ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	/* The note is drawn after three spaces, which erase what a longer one left behind. */
	int column = (window.ws_col ? window.ws_col : 80) - (int)strlen(text) - 3;
	if (column > 0)
		(void)fprintf(stderr, SAVE_CURSOR GO_TO_COLUMN "   %s" RESTORE_CURSOR, column,
			      text);
}

static void erase_progress(void)
{
	if (terminal_is_ready())
		(void)fputs(ERASE_TO_END, stderr);
}

void console_say(const char *format, ...)
{
	char text[8192];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	erase_progress();
	cli_say(stderr, "flamerec", "", text);
}
