/*
 * What each process ran: one command from its fork, and another from each exec. A command has a
 * name, and with `record --argv` its command line and the titles that the process gave itself
 * later. Memory follows the number of processes, however often one executes or changes its title.
 */
#pragma once

#include "recording/replay.h"

enum {
	COMMAND_TITLES_MAX = 16,
	COMMAND_CHAIN_MAX = 16, /* in one process; each further exec replaces the last command */
};

/* Lines and titles are the target's own bytes, as event_argv has them, and not safe to print. */
struct command {
	uint64_t start;
	enum task_reason reason; /* TASK_PRESENT, TASK_FORKED or TASK_EXECUTED */
	uint32_t previous;	 /* one more than the index of the process's command before; or 0 */
	uint32_t number;	 /* of commands before it in its process */
	const char *comm;	 /* the latest name of its main thread; safe to print */
	char *line;		 /* NULL if unknown */
	bool truncated;
	VECTOR(char *) titles; /* the first few that differ */
	uint64_t title_changes;
	uint64_t latest_hash; /* of its line or its latest title */
};

/* Zeroed is empty. */
struct commands {
	VECTOR(struct command) all;
	VECTOR(uint32_t) latest; /* by `process` of a recording_thread, as `previous` */
};

/* For the `event` function of any one replay, whatever it selects. Gives 0 or -ENOMEM. */
MUST_CHECK int commands_take(struct commands *commands, const struct recording *recording,
			     const struct replay_event *taken);

/* Makes a replay of its own for that. */
int commands_read(struct commands *commands, struct recording *recording, struct error *error);

/*
 * What the thread's process was running at `time`; UINT64_MAX gives its last command. Gives NULL
 * if the input does not tell of the process.
 */
const struct command *commands_find(const struct commands *commands,
				    const struct recording *recording, uint32_t thread,
				    uint64_t time);

/* Appends the command in a form for tables (short_commands.h), or its name if it has no line. */
void command_add_short(struct buffer *out, const struct command *command);

void commands_deinit(struct commands *commands);
