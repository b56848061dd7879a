#include "record/target/command_filter.h"

#include "base/clock.h"
#include "base/units.h"
#include "record/notes.h"
#include "record/procfs.h"

enum whereabouts {
	INSIDE, /* or not known to be anywhere else */
	OUTSIDE,
	VANISHED,
};

static enum whereabouts locate(const struct command_filter *filter, uint32_t tid)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	int result = procfs_read(&text, "/proc/%u/cgroup", tid);
	if (result)
		return result == -ENOENT || result == -ESRCH ? VANISHED : INSIDE;
	return strstr(buffer_text(&text), filter->cgroup_name) ? INSIDE : OUTSIDE;
}

/*
 * The kernel starts a cgroup's events a moment before it switches to the cgroup's task. A hardware
 * event can interrupt even then, and so sample the task that is on its way out.
 */
static bool is_of_bystander(const struct command_filter *filter, const struct perf_record *sample)
{
	if (sample->tid == PERF_NO_TASK || id_map_find(&filter->processes, sample->pid) ||
	    capture_has_thread(filter->capture, sample->pid, sample->tid))
		return false;
	return !sample->tid || locate(filter, sample->tid) == OUTSIDE;
}

int command_filter_admit(struct command_filter *filter, const struct perf_record *record,
			 bool *admitted)
{
	/* Until its exec, the command is alone in the cgroup, and runs the recorder's code. */
	bool is_exec =
		record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
	filter->has_executed |= is_exec;
	*admitted = filter->has_executed &&
		    !(record->type == PERF_RECORD_SAMPLE && is_of_bystander(filter, record));
	if (!*admitted || record->tid != record->pid)
		return 0;
	if (record->type == PERF_RECORD_EXIT)
		id_map_remove(&filter->processes, record->pid);
	bool starts = is_exec || record->type == PERF_RECORD_FORK;
	return starts ? id_map_set(&filter->processes, record->pid, 0) : 0;
}

int command_filter_locate_processes(struct command_filter *filter, struct error *error)
{
	TRY(capture_drain(filter->capture, clock_now(), error));
	id_map_for_each(process, &filter->processes)
		process->value = locate(filter, (uint32_t)process->key);
	return 0;
}

int command_filter_report_departures(const struct command_filter *filter, struct error *error)
{
	bool knows_every_exit = !capture_counts(filter->capture).has_lost_timing;
	size_t count = 0;
	id_map_for_each(process, &filter->processes)
		count += process->value == OUTSIDE ||
			 (process->value == VANISHED && knows_every_exit);
	if (!count)
		return 0;
	return note_announce(
		filter->capture, error,
		"%s %s moved to another cgroup, so what %s did from then on is missing, and its time may show in the wrong state; leave out --own-cgroup",
		units_count(count).text, count == 1 ? "process" : "processes",
		count == 1 ? "it" : "each");
}
