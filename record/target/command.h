/*
 * The command that the recorder runs. It is forked before the recorder changes anything about
 * itself, and held just short of exec while events are opened on it.
 */
#pragma once

#include <sys/types.h>

#include "record/options.h"

enum {
	STATUS_RECORDER_FAILED = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

struct command {
	pid_t pid; /* 0 if there is no command, or once it has been reaped */
	int gate;  /* the socket that holds it back from its exec; else -1 */
	const char *program;
	int status; /* as a shell gives it, once `pid` is 0 */
};

/* Forks `options->command`. If the recording takes standard output, the command gets stderr. */
int command_fork(struct command *command, const struct options *options, struct error *error);

/* Lets it run. If the exec fails, so does this, and `status` says why. */
int command_release(struct command *command, struct error *error);

/* Whether it has ended. It is not reaped, so its files in /proc stay readable. */
bool command_has_ended(const struct command *command);

/* Reaps it if it has ended, and says whether it has. It never waits. */
bool command_reap(struct command *command);

/* Ends a command that was never released. One that is running is left alone. */
void command_deinit(struct command *command);
