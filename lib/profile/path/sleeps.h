/*
 * Finds who or what ended each sleep, as a timeline goes by, and lists the sleeps for the walk.
 *
 * A recorded wake-up says so itself. Otherwise it may be an exit (lib/profile/waits/exits.h), or
 * the exec that releases a vfork. Some of those wake the waiter just before their record is
 * written, so each thread's last sleep is held back in case such a record follows.
 */
#pragma once

#include "lib/profile/path/walk.h"
#include "profile/sites.h"

/* Set `sites.profile` and `sleeps`, and zero the rest. */
struct sleep_log {
	struct site_finder sites;
	struct sorter sleeps;
	VECTOR(struct sleeper) threads;
};

int sleep_log_take_interval(struct sleep_log *log, const struct sched_interval *interval,
			    struct error *error);
int sleep_log_take_event(struct sleep_log *log, const struct replay_event *taken);

/* Call it for each thread that had an interval, when its span is over. */
int sleep_log_flush(struct sleep_log *log, uint32_t thread, struct error *error);

void sleep_log_deinit(struct sleep_log *log);
