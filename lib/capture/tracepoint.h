/* Reads the tracepoints of switches, wakings and calls, whose layout and state bits differ from
 * kernel to kernel. */
#pragma once

#include "event/event.h"
#include "perf/record.h"

struct tracepoint_field {
	uint32_t offset;
	uint32_t size; /* 0 if the layout is not known */
};

/* Where a tracepoint's fields are in its RAW data. Nothing can be read with a zeroed layout. */
struct tracepoint_layout {
	struct tracepoint_field flags;
	struct tracepoint_field current;   /* common_pid: the running task's global tid */
	struct tracepoint_field subject;   /* prev_state; sched_waking's pid; a call's id */
	struct tracepoint_field next;	   /* sched_switch's next_pid */
	struct tracepoint_field arguments; /* of sys_enter, each as large as its `subject` */
	/* The bits of prev_state that mean each kind of wait. */
	uint64_t sleeping;
	uint64_t uninterruptible;
	uint64_t stopped;
	uint64_t any_letter; /* all of those, and the bits of a dead task */
};

/* `format` is the text of the `format` file of sched_switch, or else of sched_waking. */
int tracepoint_parse(const char *format, bool is_switch, struct tracepoint_layout *layout,
		     struct error *error);

/* The same for raw_syscalls:sys_enter or sys_exit. */
int tracepoint_parse_call(const char *format, struct tracepoint_layout *layout,
			  struct error *error);

/* False if the sample does not hold the field. */
bool tracepoint_read(struct tracepoint_field field, const struct perf_sample *sample,
		     uint64_t *value);

/* The state that a sched_switch leaves its thread in, or TASK_BLOCKED if that is not known. */
enum task_state tracepoint_state(const struct tracepoint_layout *layout,
				 const struct perf_sample *sample);

/* Whether a sched_switch says that the thread was preempted, which is printed as "R+". */
bool tracepoint_preempted(const struct tracepoint_layout *layout, const struct perf_sample *sample);

bool tracepoint_in_interrupt(const struct tracepoint_layout *layout,
			     const struct perf_sample *sample);
