/*
 * Capture makes no system calls, so it asks the recorder for whatever the rings do not hold:
 * snapshots, command lines and descriptors. This hands each request and its answer to their part.
 */
#include "lib/capture/parts.h"

/* The interface of capture/probe.h. */

int capture_set_probe(struct capture *capture, struct capture_probe probe)
{
	struct threads *threads = &capture->threads;
	capture->probe = probe;
	threads->snapshots.enabled = probe.snapshots;
	vector_for_each(task, &threads->tasks.threads) {
		TRY(snapshot_queue_consider(&threads->snapshots, thread_of(*task),
					    threads->loss_window_end));
		TRY(times_note_activity(&threads->times, thread_of(*task)));
	}
	return 0;
}

int capture_poll_times(struct capture *capture, uint64_t now, bool all, struct error *error)
{
	return times_poll(&capture->threads.times, &capture->threads.tasks, now, all, error);
}

uint64_t capture_times_due(const struct capture *capture)
{
	return capture_started(capture) ? capture->threads.times.due : NEVER;
}

int capture_recover(struct capture *capture, uint64_t now, struct error *error)
{
	return recovery_poll(&capture->recovery, now, error);
}

uint64_t capture_hidden_programs(const struct capture *capture)
{
	return capture->threads.hidden_programs;
}

void capture_set_subsampling(struct capture *capture, bool subsampling, uint64_t time)
{
	if (subsampling)
		capture->waits.subsampled_from = time;
	capture->waits.subsampled_until = subsampling ? NEVER : time;
}

bool capture_next_wait(struct capture *capture, uint64_t before, struct capture_wait *wait)
{
	struct threads *threads = &capture->threads;
	return snapshot_queue_next(&threads->snapshots, &threads->tasks, threads->loss_window_end,
				   before, wait);
}

bool capture_has_waits(const struct capture *capture)
{
	return capture->threads.snapshots.tids.count > 0;
}

int capture_take_snapshot(struct capture *capture, const struct capture_snapshot *snapshot,
			  struct error *error)
{
	return wait_take_snapshot(&capture->waits, snapshot, error);
}

/* The interface of capture/command_line.h. */

void capture_follow_command_lines(struct capture *capture)
{
	capture->threads.command_lines.enabled = true;
}

int capture_next_command_line(struct capture *capture, uint64_t now,
			      struct command_line_request *request)
{
	struct threads *threads = &capture->threads;
	TRY(command_lines_sweep(&threads->command_lines, &threads->tasks,
				threads->has_switch_records, now));
	return command_lines_next(&threads->command_lines, &threads->tasks,
				  threads->loss_window_end, now, request);
}

uint64_t capture_command_line_due(const struct capture *capture)
{
	return capture->threads.command_lines.due;
}

int capture_take_command_line(struct capture *capture, const struct command_line_reading *reading,
			      struct error *error)
{
	struct threads *threads = &capture->threads;
	return command_lines_take(&threads->command_lines, &threads->tasks,
				  threads->loss_window_end, reading, error);
}

/* The interface of capture/fds.h. */

void capture_follow_fds(struct capture *capture, const struct fd_call calls[FD_CALL_NUMBERS])
{
	capture->fds.calls.table = calls;
}

void capture_trace_calls_from(struct capture *capture, uint64_t time)
{
	capture->fds.calls.traced_from = time;
}

bool capture_next_fd_request(struct capture *capture, uint64_t now, struct fd_request *request)
{
	return fd_waits_next(&capture->fds, now, request);
}

uint64_t capture_fd_request_due(const struct capture *capture)
{
	return capture->fds.questions.count ? 0 : capture->fds.due;
}

int capture_abandon_fd_requests(struct capture *capture, struct error *error)
{
	return fd_waits_abandon(&capture->fds, error);
}

int capture_take_fd_sighting(struct capture *capture, const struct fd_sighting *sighting,
			     struct error *error)
{
	return fd_waits_take_sighting(&capture->fds, sighting, error);
}

int capture_list_processes(const struct capture *capture, uint32_t *pids, size_t max)
{
	return proc_list_newest(&capture->threads.tasks, pids, max);
}

/* The interface of capture/scripts.h. */

uint64_t capture_script_activity(const struct capture *capture)
{
	return capture->threads.interpreters + capture->stacks.scripts.stack_count;
}

bool capture_expect_sample(const struct capture *capture, uint64_t after,
			   struct expected_sample *expected)
{
	return scripts_find_expected(&capture->stacks.scripts, &capture->threads.tasks, after,
				     expected);
}

int capture_read_ahead(struct capture *capture, uint32_t tid)
{
	struct thread *thread = thread_find(&capture->threads.tasks, tid);
	return thread ? scripts_read_ahead(thread) : 0;
}

const char *capture_script_note(const struct capture *capture, size_t index)
{
	const struct string_pool *notes = &capture->stacks.scripts.notes;
	return index + 1 < string_pool_count(notes) ? string_pool_text(notes, (uint32_t)index + 1)
						    : NULL;
}
