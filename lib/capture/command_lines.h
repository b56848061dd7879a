/*
 * Decides when each process's command line is to be read, judges whether a reading is that
 * process's own, and sends EVENT_ARGV. What it knows of a process is in its struct proc_process.
 */
#pragma once

#include "base/buffer.h"
#include "capture/command_line.h"
#include "lib/capture/thread.h"

struct command_lines {
	bool enabled;
	struct sender *sender;
	VECTOR(uint32_t) pids; /* of the processes that have a reading due; some may have gone */
	uint64_t due;	       /* none of those readings is due before this */
	uint64_t sweep_at;     /* when to look again for processes that may have a new title */
	struct buffer text;
};

/*
 * Says that the thread's process was found, forked or executed at `time`. `parent` is for a fork,
 * and may be NULL. Returns 0 or -ENOMEM.
 */
int command_lines_note(struct command_lines *lines, const struct thread *thread,
		       enum task_reason reason, const struct proc_process *parent, uint64_t time);

/* Makes a reading due for each process that has run since its last. Returns 0 or -ENOMEM. */
int command_lines_sweep(struct command_lines *lines, const struct proc_tasks *tasks,
			bool has_switch_records, uint64_t now);

/* See capture_next_command_line(). `loss_window_end` is the field of struct threads. */
bool command_lines_next(struct command_lines *lines, const struct proc_tasks *tasks,
			uint64_t loss_window_end, uint64_t now,
			struct command_line_request *request);

/* See capture_take_command_line(). */
int command_lines_take(struct command_lines *lines, const struct proc_tasks *tasks,
		       uint64_t loss_window_end, const struct command_line_reading *reading,
		       struct error *error);

/* For a new segment, after its threads: sends each command line that is known again. */
int command_lines_restate(const struct command_lines *lines, const struct proc_tasks *tasks,
			  uint64_t time, struct error *error);
void command_lines_deinit(struct command_lines *lines);
