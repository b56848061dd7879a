/*
 * sched_waking fires in the waker, and names the woken task by its id outside any PID namespace.
 * The waker may be an interrupt, or a task that is not a target.
 */
#include "base/units.h"
#include "lib/capture/state.h"

/* Some kernels, 5.10 among them, report a waking to the waker's event and again to the sleeper's.
 */
#define DUPLICATE_WITHIN NS_PER_MS
/* We see no forks or execs outside the target, so an outsider's name is read anew after this. */
#define NAME_LIFETIME (100 * NS_PER_MS)

enum {
	OUTSIDERS_MAX = 4096
};

void wakers_forget_thread(struct capture *capture, const struct thread *thread)
{
	const uint32_t *local = id_map_find(&capture->local_tids, thread->global_tid);
	if (local && *local == thread->task.tid)
		id_map_remove(&capture->local_tids, thread->global_tid);
}

int wakers_learn_tid(struct capture *capture, struct thread *thread,
		     const struct tracepoint_layout *layout, const struct perf_sample *sample)
{
	uint64_t global;
	if (!tracepoint_read(layout->current, sample, &global) || global == thread->global_tid)
		return 0;
	wakers_forget_thread(capture, thread);
	thread->global_tid = (uint32_t)global;
	if (thread->global_tid != thread->task.tid)
		capture->settings.pid_namespace = true;
	if (!capture->settings.pid_namespace)
		return 0;
	return id_map_set(&capture->local_tids, thread->global_tid, thread->task.tid);
}

void wakers_forget_outsiders(struct capture *capture)
{
	id_map_clear(&capture->outsiders);
	capture->outsider_list.count = 0;
}

struct thread *wakers_find_thread(const struct capture *capture, uint32_t global_tid)
{
	if (!capture->settings.pid_namespace)
		return threads_find(capture, global_tid);
	const uint32_t *local = id_map_find(&capture->local_tids, global_tid);
	return local ? threads_find(capture, *local) : NULL;
}

static struct outsider *find_outsider(struct capture *capture, uint32_t tid)
{
	const uint32_t *index = id_map_find(&capture->outsiders, tid);
	if (index)
		return &capture->outsider_list.items[*index];
	if (capture->outsider_list.count == OUTSIDERS_MAX)
		wakers_forget_outsiders(capture);
	uint32_t added = (uint32_t)capture->outsider_list.count;
	if (vector_append(&capture->outsider_list, (struct outsider){0}) < 0 ||
	    id_map_set(&capture->outsiders, tid, added) < 0)
		return NULL;
	return vector_last(&capture->outsider_list);
}

/* Leaves `tid` alone if the waker cannot be named. */
static int name_outsider(struct capture *capture, const struct perf_record *record, uint32_t *tid,
			 struct error *error)
{
	const struct capture_probe *probe = &capture->probe;
	if (!record->tid || record->tid == PERF_NO_TASK || !probe->read_comm)
		return 0;
	struct outsider *outsider = find_outsider(capture, record->tid);
	if (!outsider)
		return error_no_memory(error);
	if (!outsider->named_at || record->time > outsider->named_at + NAME_LIFETIME) {
		char comm[PROC_COMM_SIZE];
		outsider->named_at = record->time;
		outsider->has_name = probe->read_comm(probe->context, record->pid, record->tid,
						      comm, sizeof(comm));
		struct event event = {
			.type = EVENT_TASK,
			.tid = record->tid,
			.cpu = EVENT_NO_CPU,
			.time = record->time,
			.task = {.reason = TASK_OUTSIDE, .pid = record->pid, .comm = comm},
		};
		if (outsider->has_name)
			TRY(capture_send(capture, &event, error));
	}
	if (outsider->has_name)
		*tid = record->tid;
	return 0;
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

int wakers_take_sample(struct capture *capture, const struct known_event *known,
		       const struct perf_record *record, struct error *error)
{
	const struct perf_sample *sample = &record->sample;
	uint64_t global_waker;
	uint64_t global_woken;
	if (!tracepoint_read(known->layout.current, sample, &global_waker) ||
	    !tracepoint_read(known->layout.subject, sample, &global_woken)) {
		capture->counts.malformed++;
		return 0;
	}
	capture->counts.wakings++;
	struct thread *waker = record->tid ? threads_find(capture, record->tid) : NULL;
	if (waker)
		TRY(wakers_learn_tid(capture, waker, &known->layout, sample));
	struct thread *woken = wakers_find_thread(capture, (uint32_t)global_woken);
	if (!woken || !capture->segments ||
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
		TRY(name_outsider(capture, record, &event.wake.tid, error));
	}
	struct built_stack built = {0};
	if (known->has_stacks)
		TRY(stacks_from_sample(capture, waker, record, STACK_TRACED, &built, error));
	event.wake.stack = built.stack;
	capture->counts.wakes++;
	return capture_send(capture, &event, error);
}
