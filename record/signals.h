/*
 * Signals, read from a descriptor so that no handler runs. Fork the command before signals_init, so
 * that it keeps the original mask, and start threads afterwards, so that they block the signals
 * too.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct signals {
	int fd; /* readable when signals_take has something to do */
	bool interrupt_ignored;
	int terminated_by;   /* SIGTERM or SIGHUP, once one has come; else 0 */
	bool dump_requested; /* SIGUSR2 has come; the caller clears it */
};

int signals_init(struct signals *signals, struct error *error);
void signals_deinit(struct signals *signals);

/*
 * Gives the number of a pending request to stop, or 0. SIGINT and SIGQUIT are passed on to
 * `command` (0 for none) if they cannot have reached it by themselves. SIGTERM and SIGHUP never
 * are.
 */
int signals_take(struct signals *signals, pid_t command);
