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
	struct id_map processes; /* whose exit has not been recorded, and where each was found */
};

/* Says in `admitted` whether capture should take this record of the cgroup. Gives 0 or -ENOMEM. */
int command_filter_admit(struct command_filter *filter, const struct perf_record *record,
			 bool *admitted);

/*
 * Finding the processes that have left takes two steps. The first looks for each in /proc. One that
 * is missing may just have exited, so call the second, which announces a note, only once the rings
 * have been drained again and their losses are known.
 */
int command_filter_locate_processes(struct command_filter *filter, struct error *error);
int command_filter_report_departures(const struct command_filter *filter, struct error *error);
