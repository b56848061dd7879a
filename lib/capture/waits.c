/*
 * The kernel reports a switch off a CPU twice. First comes a sample with the stack and the kind of
 * wait, which may be lost or left out by subsampling. Then comes a switch record with the time.
 * Only the record makes an event, and it takes what the sample left in the thread's `pending`.
 */
#include "lib/capture/waits.h"

#include "base/units.h"
#include "event/info.h"

/* Some kernels, 5.10 among them, report a waking to the waker's event and again to the woken's. */
#define DUPLICATE_WITHIN NS_PER_MS

/* Tid 0 is a CPU's idle task, or any task outside our PID namespace. */
static bool is_followed(const struct threads *threads, const struct perf_record *record)
{
	return record->tid != 0 && !threads_is_gone(threads, record);
}

/* Fills in the state of the wait that a sample at a switch begins. */
static int find_state(struct wait_tracker *waits, const struct known_event *event,
		      const struct perf_sample *sample, struct pending_switch *pending,
		      struct error *error)
{
	if (event->layout.subject.size) {
		pending->wait.state = tracepoint_state(&event->layout, sample);
		return wait_states_learn_traced(&waits->states, sample->kernel_chain,
						pending->wait.state);
	}
	struct chain_state found;
	TRY(wait_states_find(&waits->states, sample->kernel_chain, &found, error));
	pending->wait.state = found.state;
	pending->state_by_name = found.by_name;
	if (found.state == TASK_BLOCKED)
		pending->unknown_chain = found.key;
	return 0;
}

static int take_switch_sample(struct wait_tracker *waits, const struct known_event *event,
			      const struct perf_record *record, struct error *error)
{
	struct threads *threads = waits->threads;
	struct thread *thread;
	if (!is_followed(threads, record))
		return 0;
	TRY(threads_get(threads, record, TASK_RUNNING, &thread, error));
	uint64_t global_tid;
	if (tracepoint_read(event->layout.current, &record->sample, &global_tid))
		TRY(threads_set_global_tid(threads, thread, (uint32_t)global_tid));
	/*
	 * The event for every switch and the subsampled event may both be enabled, if only so that
	 * no switch falls between them as a storm starts or ends. The first is preferred.
	 */
	if (event->role == CAPTURE_SUBSAMPLED && thread->pending.present)
		return 0;
	struct built_stack built = {0};
	if (event->has_stacks)
		TRY(stacks_from_sample(waits->stacks, thread, record, STACK_AT_SWITCH, &built,
				       error));
	thread->pending = (struct pending_switch){
		.present = true,
		.cpu = record->cpu,
		.wait = {.origin = event->role == CAPTURE_SUBSAMPLED ? WAIT_SUBSAMPLED
								     : WAIT_AT_SWITCH,
			 .stack = built.stack},
	};
	return find_state(waits, event, &record->sample, &thread->pending, error);
}

static bool is_in_storm(const struct wait_tracker *waits, uint64_t time)
{
	return waits->subsampled_from <= time && time < waits->subsampled_until;
}

static struct event_wait describe_wait(struct wait_tracker *waits, struct thread *thread,
				       const struct perf_record *record)
{
	struct pending_switch *pending = &thread->pending;
	/*
	 * The sample belongs to this switch if their CPUs agree. In a perf.data, one may lack it.
	 */
	uint32_t cpu = pending->cpu;
	if (!pending->present ||
	    (cpu != record->cpu && cpu != PERF_NO_CPU && record->cpu != PERF_NO_CPU)) {
		*pending = (struct pending_switch){.wait.state = TASK_BLOCKED};
		if (is_in_storm(waits, record->time))
			pending->wait.origin = WAIT_SUBSAMPLED;
	}
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		pending->wait.state = TASK_RUNNABLE;
	else
		waits->states.inferred += pending->state_by_name;
	return pending->wait;
}

int wait_take_switch(struct wait_tracker *waits, const struct perf_record *record,
		     struct error *error)
{
	struct threads *threads = waits->threads;
	bool out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		threads->cpu_wide = true;
		if (!out)
			TRY(id_map_set(&threads->running, record->cpu, record->tid));
	}
	struct thread *thread;
	if (!is_followed(threads, record))
		return 0;
	TRY(threads_get(threads, record, TASK_UNKNOWN, &thread, error));
	if (!out && thread->now.state > TASK_RUNNING && thread->since >= threads->loss_window_end) {
		thread->left_at = thread->since;
		thread->returned_at = record->time;
	}
	thread->now = out ? describe_wait(waits, thread, record)
			  : (struct event_wait){.state = TASK_RUNNING};
	thread->since = record->time;
	thread->serial = ++threads->serials;
	thread->pending.present = false;
	thread->woken_at = 0;
	if (unlikely(thread->life == THREAD_EXITING) && out && thread->now.state != TASK_RUNNABLE)
		return threads_end(threads, thread, record->time, error);

	TRY(times_note_activity(&threads->times, thread));
	if (out) {
		threads->sender->counts.switches++;
		TRY(snapshot_queue_consider(&threads->snapshots, thread, threads->loss_window_end));
	}
	struct event event = {
		.type = out ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN,
		.tid = thread->task.tid,
		.cpu = record->cpu,
		.time = record->time,
		.wait = thread->now,
	};
	return sender_send(threads->sender, &event, error);
}

/* With no switch records, the tracepoint stands in for those of both tasks. */
static int take_bare_switch(struct wait_tracker *waits, const struct known_event *event,
			    const struct perf_record *record, struct error *error)
{
	struct threads *threads = waits->threads;
	uint64_t next_tid;
	if (!tracepoint_read(event->layout.next, &record->sample, &next_tid)) {
		threads->sender->counts.malformed++;
		return 0;
	}
	TRY(take_switch_sample(waits, event, record, error));
	struct perf_record made_up = *record;
	made_up.type = PERF_RECORD_SWITCH_CPU_WIDE;
	made_up.misc = PERF_RECORD_MISC_SWITCH_OUT;
	if (tracepoint_preempted(&event->layout, &record->sample))
		made_up.misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	TRY(wait_take_switch(waits, &made_up, error));

	/*
	 * The tracepoint does not say which process the next thread is in. So a thread that is not
	 * known yet is added only when it switches out.
	 */
	const struct thread *next = threads_find_global(threads, (uint32_t)next_tid);
	if (!next) {
		id_map_remove(&threads->running, record->cpu);
		return 0;
	}
	made_up.misc = 0;
	made_up.pid = next->task.process->pid;
	made_up.tid = next->task.tid;
	return wait_take_switch(waits, &made_up, error);
}

static bool is_duplicate(struct thread *woken, uint32_t waker, uint64_t time)
{
	if (woken->woken_at && woken->woken_by == waker &&
	    time < woken->woken_at + DUPLICATE_WITHIN)
		return true;
	woken->woken_at = time;
	woken->woken_by = waker;
	return false;
}

/*
 * sched_waking fires in the waker, which may be an interrupt or a task that is not a target.
 *
 * In a storm one event reports every waking without a stack, and another reports a subsample of
 * them with one. The second is planned so that it fires first, which makes the report without a
 * stack the duplicate.
 */
static int take_waking(struct wait_tracker *waits, const struct known_event *known,
		       const struct perf_record *record, struct error *error)
{
	struct threads *threads = waits->threads;
	const struct perf_sample *sample = &record->sample;
	uint64_t global_waker;
	uint64_t global_woken;
	if (!tracepoint_read(known->layout.current, sample, &global_waker) ||
	    !tracepoint_read(known->layout.subject, sample, &global_woken)) {
		threads->sender->counts.malformed++;
		return 0;
	}
	bool in_subsample = sample->period > 1;
	threads->sender->counts.wakings += !in_subsample;
	struct thread *waker = record->tid ? thread_find(&threads->tasks, record->tid) : NULL;
	if (waker)
		TRY(threads_set_global_tid(threads, waker, (uint32_t)global_waker));
	struct thread *woken = threads_find_global(threads, (uint32_t)global_woken);
	if (!woken || !threads->sender->segments ||
	    is_duplicate(woken, (uint32_t)global_waker, record->time))
		return 0;

	struct event event = {.type = EVENT_WAKE,
			      .tid = woken->task.tid,
			      .cpu = record->cpu,
			      .time = record->time};
	/* The idle task wakes others only to finish what an interrupt began. */
	if (tracepoint_in_interrupt(&known->layout, sample) || global_waker == 0) {
		event.wake.kind = WAKER_INTERRUPT;
		waker = NULL;
	} else if (waker) {
		event.wake.tid = record->tid;
	} else {
		TRY(outsiders_name(&threads->outsiders, threads->probe, threads->sender, record,
				   &event.wake.tid, error));
	}
	struct built_stack built = {0};
	if (known->has_stacks)
		TRY(stacks_from_sample(waits->stacks, waker, record, STACK_AT_WAKING, &built,
				       error));
	event.wake.stack = built.stack;
	event.wake.subsampled =
		in_subsample || (!known->has_stacks && is_in_storm(waits, record->time));
	return sender_send(threads->sender, &event, error);
}

int wait_take_sample(struct wait_tracker *waits, const struct known_event *event,
		     const struct perf_record *record, struct error *error)
{
	if (event->role == CAPTURE_WAKINGS || event->role == CAPTURE_ALL_WAKINGS)
		return take_waking(waits, event, record, error);
	if (event->role == CAPTURE_BARE_SWITCHES)
		return take_bare_switch(waits, event, record, error);
	return take_switch_sample(waits, event, record, error);
}

int wait_send_tally(struct wait_tracker *waits, struct error *error)
{
	return sender_tally(waits->threads->sender, TALLY_GUESS_PREFIX, "wait_state",
			    &waits->states.inferred, error);
}

/* Makes the snapshot the thread's wait. Gives 0 if it has nothing better than the wait has. */
static int take_snapshot_stack(struct wait_tracker *waits, struct thread *thread,
			       const struct capture_snapshot *snapshot, struct error *error)
{
	struct built_stack built;
	TRY(stacks_from_snapshot(waits->stacks, thread, snapshot, &built, error));
	bool remapped;
	TRY(recovery_remap(waits->stacks->recovery, snapshot->ended, &remapped, error));
	if (remapped)
		TRY(stacks_from_snapshot(waits->stacks, thread, snapshot, &built, error));
	if (snapshot->wait.is_deep && thread->now.stack && !built.stack &&
	    thread->since >= waits->threads->loss_window_end)
		return 0;
	thread->now.origin = built.user.guesses ? WAIT_GUESSED : WAIT_SNAPSHOT;
	thread->now.stack = built.stack;
	return 1;
}

int wait_take_snapshot(struct wait_tracker *waits, const struct capture_snapshot *snapshot,
		       struct error *error)
{
	struct threads *threads = waits->threads;
	struct thread *thread = thread_find(&threads->tasks, snapshot->wait.tid);
	/* The thread may have run if it has switched since, or if its switches were being lost. */
	if (!thread || thread->serial != snapshot->wait.serial ||
	    threads->loss_window_end > snapshot->began)
		return 0;
	bool is_certain = thread->since >= threads->loss_window_end;
	bool lacks_state = thread->now.state == TASK_BLOCKED;
	if (is_certain && lacks_state)
		TRY(wait_states_learn(&waits->states, thread->pending.unknown_chain,
				      snapshot->state));
	if (!is_certain || snapshot_would_add_stack(thread)) {
		int taken = take_snapshot_stack(waits, thread, snapshot, error);
		if (taken < 0 || (!taken && !lacks_state))
			return taken;
	}
	thread->now.state = snapshot->state;
	thread->since = thread->offered_at = snapshot->ended;
	/* If the snapshot itself was too short, the wait is offered once more for a longer one. */
	if (thread->is_deep && !snapshot->wait.is_deep) {
		thread->offered_at = 0;
		TRY(snapshot_queue_consider(&threads->snapshots, thread, threads->loss_window_end));
	}
	struct event event = {
		.type = EVENT_WAIT_STACK,
		.tid = thread->task.tid,
		.cpu = EVENT_NO_CPU,
		.time = snapshot->ended,
		.wait = thread->now,
	};
	TRY(sender_send(threads->sender, &event, error));
	return 1;
}
