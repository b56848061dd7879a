/*
 * What the main() of every program does alike: it words messages, refuses a wrong call, and answers
 * --help, --version and --complete from the program's table. These functions write only to the
 * files that they are given, and return the exit status instead of exiting.
 */
#pragma once

#include "cli/flags.h"

/* Writes the line "SPEAKER: LABELSENTENCE", with the sentence made safe for a terminal. */
void cli_say(FILE *messages, const char *speaker, const char *label, const char *sentence);

/* Reports the failure `result`, and gives the program's status for one. */
int cli_fail(const struct cli_program *program, FILE *messages, const struct error *error,
	     int result);

/* Reports a command line that could not be parsed, points to --help, and gives the status. */
int cli_refuse(const struct cli_program *program, FILE *messages, const struct error *error,
	       int result);

/*
 * Writes what `action` asks for to `out`, which is standard output, and flushes it. For
 * CLI_COMPLETE that is a line for each long flag: its name, and then any values to offer for it.
 * For CLI_RUN it only flushes. Gives 0, or the status of a failure if a write to `out` has failed.
 */
int cli_answer(const struct cli_program *program, enum cli_action action, FILE *out,
	       FILE *messages);
