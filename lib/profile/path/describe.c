/* What results say of a critical path that has been found. */
#include <inttypes.h>

#include "base/units.h"
#include "event/info.h"
#include "profile/critical_path.h"

/* Less than this may pass between the start of a recording and the first sight of its command. */
#define LATE_START (100 * NS_PER_MS)

void critical_path_deinit(struct critical_path *path)
{
	sorter_deinit(&path->slices);
	vector_deinit(&path->thread_ns);
}

const char *path_link_name(enum path_link link)
{
	static const char *const names[] = {NULL, "wake", "fork", "exit", "exec", "unknown"};
	return names[link];
}

const char *path_wait_name(enum path_wait wait)
{
	static const char *const names[PATH_WAIT_COUNT] = {NULL,	 "timer",	"device",
							   "interrupt",	 "outside",	"hand_off",
							   "unfinished", "unexplained", "lost"};
	return names[wait];
}

const char *critical_path_flag_to_explain(const struct recording *recording)
{
	const char *wakers = recording_info(recording, INFO_WAKERS);
	if (recording->filtered_stack || (wakers && !strcmp(wakers, "all")))
		return NULL;
	/* --wakers shows only what the recorded threads did to each other. */
	return recording->has_wakers || recording->threads.count < 2 ? "--wakers=all" : "--wakers";
}

static int warn_of_unexplained(struct profile_warnings *warnings, uint64_t ns, double share,
			       const struct recording *recording)
{
	const char *flag = critical_path_flag_to_explain(recording);
	return profile_warnings_add(
		warnings,
		"%.1f%% of the critical path (%s) is waits whose end is unexplained, so it stays on the thread that waited%s%s",
		100 * share, units_duration(ns).text,
		flag ? "; to see what ended them, record as root with " : "", flag ? flag : "");
}

static int warn_of_brief_wait(struct profile_warnings *warnings, const struct critical_path *path,
			      const struct recording *recording)
{
	if (!path->briefly_awaited.life)
		return 0;
	const struct recording_thread *thread =
		&recording->threads.items[path->briefly_awaited.thread];
	uint64_t ns = path->thread_ns.items[path->briefly_awaited.thread];
	if (ns <= path->duration / 4 || path->briefly_awaited.waited > ns / PATH_BRIEF_WAIT_RATIO)
		return 0;
	return profile_warnings_add(
		warnings,
		"%s/%" PRIu32
		" has %.1f%% of the critical path, but its exit was awaited for only %s; if it is a helper that was told to stop, or other work ended just before it, then shortening it saves no more than that",
		thread->comm, thread->tid, 100 * (double)ns / (double)path->duration,
		units_duration(path->briefly_awaited.waited).text);
}

int critical_path_warn(struct profile_warnings *warnings, const struct critical_path *path,
		       const struct recording *recording, double share_min)
{
	uint64_t unexplained = path->wait_ns[PATH_WAIT_UNEXPLAINED];
	uint64_t lost = path->wait_ns[PATH_WAIT_LOST];
	double whole = (double)path->duration;
	if (recording->filtered_stack)
		TRY(profile_warnings_add(
			warnings,
			"the input is a filtered copy, so the critical path may take another course, and the waits that the copy left out are not shown; give the filters to the path of the whole recording"));
	if (unexplained && (double)unexplained >= share_min * whole)
		TRY(warn_of_unexplained(warnings, unexplained, (double)unexplained / whole,
					recording));
	if (lost && (double)lost >= share_min * whole)
		TRY(profile_warnings_add(
			warnings,
			"for %.1f%% of the critical path (%s) records are missing, so it may have left the thread that it shows",
			100 * (double)lost / whole, units_duration(lost).text));
	if (path->guessed_hand_offs)
		TRY(profile_warnings_add(
			warnings,
			"the critical path has %s hand-off%s between threads, of which %s guessed from the timing of an exit or a start",
			units_count(path->hand_offs).text, path->hand_offs == 1 ? "" : "s",
			units_count(path->guessed_hand_offs).text));
	TRY(warn_of_brief_wait(warnings, path, recording));
	if (path->unreached_ns > MAX(LATE_START, path->duration / 10))
		TRY(profile_warnings_add(
			warnings,
			"the critical path leaves out the first %s, because it goes back to a thread whose creator is not in the input",
			units_duration(path->unreached_ns).text));
	if (path->walks > 1)
		TRY(profile_warnings_add(
			warnings,
			"the input has %" PRIu32
			" separate spans of time, and this is the sum of their critical paths",
			path->walks));
	const struct recording_thread *end = &recording->threads.items[path->end_thread];
	if (path->end != PATH_END_BUSIEST || recording->threads.count < 2)
		return 0;
	return profile_warnings_add(
		warnings,
		"the recording ends before the program does, so the critical path ends at its busiest thread; that is the same as --critical-path=%" PRIu32
		", which can name another",
		end->tid);
}
