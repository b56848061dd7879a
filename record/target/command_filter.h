/*
 * Makes the records of the command's own cgroup into what events on the command itself would give:
 * they start at its exec, and are about no other program. It also notices a process that leaves the
 * cgroup, which the kernel then stops recording without a word.
 */
#pragma once

#include "base/id_map.h"
#include "capture/capture.h"

/* The caller sets the first two, zeroes the rest, and releases `processes` at the end. */
struct command_filter {
	struct capture *capture;
	const char *cgroup_name; /* unique on the machine */
	bool has_executed;
	struct id_map processes; /* whose exit has not been recorded */
};

/* Says in `admitted` whether capture should take this record of the cgroup. Gives 0 or -ENOMEM. */
int command_filter_admit(struct command_filter *filter, const struct perf_record *record,
			 bool *admitted);

/* Announces a note if processes have left the cgroup. It drains the rings. */
int command_filter_report_departures(struct command_filter *filter, struct error *error);
