#include "cli/progress.h"

#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	FIRST_DELAY_MS = 1000,
	REDRAW_MS = 200,
	BUSY_SHARE = 10, /* a reader that gets less than this part of a CPU is mostly waiting */
};

/*
 * A reader that mostly waits for a pipe is probably fed by a recorder, and the recorded program may
 * be using the terminal.
 */
static bool has_mostly_waited(const struct cli_progress *progress)
{
	return clock_now() >
	       add_saturating(progress->started, BUSY_SHARE * clock_read(CLOCK_PROCESS_CPUTIME_ID));
}

static bool is_in_background(FILE *terminal)
{
	pid_t foreground = tcgetpgrp(fileno(terminal));
	return foreground > 0 && foreground != getpgrp();
}

static void draw(void *context, unsigned pass, uint64_t done, uint64_t total)
{
	struct cli_progress *progress = context;
	if (!progress->terminal || clock_now() < progress->due)
		return;
	progress->due = clock_now() + REDRAW_MS * NS_PER_MS;
	if (is_in_background(progress->terminal) || (!total && has_mostly_waited(progress)))
		return;
	struct units_text amount = units_size(done);
	if (total)
		(void)snprintf(amount.text, sizeof(amount.text), "%d%%",
			       (int)(100 * (double)MIN(done, total) / (double)total));
	char line[80];
	int width = snprintf(line, sizeof(line), "%s: reading, pass %u: %s", progress->speaker,
			     pass, amount.text);
	progress->width = MAX(progress->width, width);
	(void)fprintf(progress->terminal, "\r%-*s", progress->width, line);
}

/* Spaces work on any terminal, even one that knows no escape sequences. */
static void wipe(void *context)
{
	struct cli_progress *progress = context;
	if (progress->width)
		(void)fprintf(progress->terminal, "\r%*s\r", progress->width, "");
	progress->width = 0;
}

void cli_progress_init(struct cli_progress *progress, const char *speaker, FILE *messages)
{
	*progress = (struct cli_progress){
		.listener = {draw, wipe, progress},
		.terminal = isatty(fileno(messages)) ? messages : NULL,
		.speaker = speaker,
		.started = clock_now(),
		.due = clock_now() + FIRST_DELAY_MS * NS_PER_MS,
	};
}

void cli_progress_give_way(struct cli_progress *progress, FILE *out)
{
	struct stat file;
	if (progress && (fstat(fileno(out), &file) != 0 || !S_ISREG(file.st_mode)))
		progress->terminal = NULL;
}
