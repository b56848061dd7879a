/*
 * A switch off a CPU is told twice: by a sample with the stack and the kind of wait, which may be
 * lost or not drawn, and then by a switch record with the time. The record alone makes the event.
 * Where there are no switch records, the sample stands in for both tasks'.
 */
#include "lib/capture/state.h"

void capture_set_subsampling(struct capture *capture, bool thinning, uint64_t time)
{
	if (thinning)
		capture->subsampled_from = time;
	capture->subsampled_until = thinning ? NEVER : time;
}

/* Tid 0 is a CPU's idle task, or any task outside our PID namespace. */
static bool is_followed(const struct capture *capture, const struct perf_record *record)
{
	return record->tid != 0 && !threads_is_gone(capture, record);
}

int switches_take_sample(struct capture *capture, const struct known_event *event,
			 const struct perf_record *record, struct error *error)
{
	struct thread *thread;
	if (!is_followed(capture, record))
		return 0;
	TRY(threads_get(capture, record, TASK_RUNNING, &thread, error));
	TRY(wakers_learn_tid(capture, thread, &event->layout, &record->sample));
	/* Both twins are on for a moment as a storm begins or ends. */
	if (event->role == CAPTURE_SUBSAMPLED && thread->pending.present)
		return 0;
	struct built_stack built = {0};
	if (event->has_stacks)
		TRY(stacks_from_sample(capture, thread, record, STACK_TRACED, &built, error));
	thread->pending = (struct pending_switch){
		.present = true,
		.cpu = record->cpu,
		.wait = {.state = tracepoint_state(&event->layout, &record->sample),
			 .origin = event->role == CAPTURE_SUBSAMPLED ? WAIT_SUBSAMPLED
								     : WAIT_AT_SWITCH,
			 .stack = built.stack},
	};
	return 0;
}

static struct event_wait describe_wait(const struct capture *capture, const struct thread *thread,
				       const struct perf_record *record)
{
	struct event_wait wait = {.state = TASK_BLOCKED};
	/* In a perf.data, one event may give the CPU and another not. */
	uint32_t cpu = thread->pending.cpu;
	if (thread->pending.present &&
	    (cpu == record->cpu || cpu == PERF_NO_CPU || record->cpu == PERF_NO_CPU))
		wait = thread->pending.wait;
	else if (capture->subsampled_from <= record->time &&
		 record->time < capture->subsampled_until)
		wait.origin = WAIT_SUBSAMPLED;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		wait.state = TASK_RUNNABLE;
	return wait;
}

int switches_take_record(struct capture *capture, const struct perf_record *record,
			 struct error *error)
{
	bool out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		capture->cpu_wide = true;
		if (!out)
			TRY(id_map_set(&capture->running, record->cpu, record->tid));
	}
	struct thread *thread;
	if (!is_followed(capture, record))
		return 0;
	TRY(threads_get(capture, record, TASK_UNKNOWN, &thread, error));
	thread->now = out ? describe_wait(capture, thread, record)
			  : (struct event_wait){.state = TASK_RUNNING};
	thread->since = record->time;
	thread->serial = ++capture->serials;
	thread->pending.present = false;
	thread->woken_at = 0;
	if (unlikely(thread->life == THREAD_EXITING) && out && thread->now.state != TASK_RUNNABLE)
		return threads_end(capture, thread, record->time, error);

	TRY(times_note_activity(capture, thread));
	if (out) {
		capture->counts.switches++;
		capture->counts.switch_stacks += thread->now.stack != 0;
		TRY(snapshots_consider(capture, thread));
	}
	struct event event = {
		.type = out ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN,
		.tid = thread->task.tid,
		.cpu = record->cpu,
		.time = record->time,
		.wait = thread->now,
	};
	return capture_send(capture, &event, error);
}

int switches_take_bare(struct capture *capture, const struct known_event *event,
		       const struct perf_record *record, struct error *error)
{
	uint64_t next_tid;
	if (!tracepoint_read(event->layout.next, &record->sample, &next_tid)) {
		capture->counts.malformed++;
		return 0;
	}
	TRY(switches_take_sample(capture, event, record, error));
	struct perf_record told = *record;
	told.type = PERF_RECORD_SWITCH_CPU_WIDE;
	told.misc = PERF_RECORD_MISC_SWITCH_OUT;
	if (tracepoint_preempted(&event->layout, &record->sample))
		told.misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	TRY(switches_take_record(capture, &told, error));

	/* The tracepoint does not give a thread's process, so a new one is met when it leaves. */
	const struct thread *next = wakers_find_thread(capture, (uint32_t)next_tid);
	if (!next) {
		id_map_remove(&capture->running, record->cpu);
		return 0;
	}
	told.misc = 0;
	told.pid = next->task.process->pid;
	told.tid = next->task.tid;
	return switches_take_record(capture, &told, error);
}
