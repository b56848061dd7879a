#include "lib/sched/tracked.h"

static bool is_asleep(enum task_state state)
{
	return sched_is_wait(state) && state != TASK_RUNNABLE;
}

/* Makes it its thread's next interval, of which nothing is known yet. */
static void restart(struct sched_interval *interval, uint64_t time)
{
	uint32_t thread = interval->thread;
	*interval = (struct sched_interval){
		.start = time,
		.thread = thread,
		.cpu = EVENT_NO_CPU,
		.waker.thread = SCHED_NO_THREAD,
	};
}

static bool is_uncertain(const struct sched_tracker *tracker, const struct tracked *tracked,
			 uint64_t time)
{
	struct loss_window hull;
	return tracked->open.state == TASK_UNKNOWN ||
	       loss_windows_find(&tracker->lost, tracked->open.start, time, EVENT_NO_CPU, &hull);
}

/* Ends the interval, and restarts it there. */
static int emit(const struct sched_tracker *tracker, struct sched_interval *interval, uint64_t end,
		struct error *error)
{
	interval->end = end;
	if (tracker->has_switches)
		TRY(tracker->listener.interval(tracker->listener.context, interval, error));
	restart(interval, end);
	return 0;
}

/* How an interval ends, and what the event that ends it shows the thread to have been doing. */
struct ending {
	uint64_t time;
	uint32_t cpu;
	uint8_t was; /* TASK_RUNNING, TASK_BLOCKED for any wait, or TASK_UNKNOWN */
	bool unfinished;
};

/* Splits an interval in three: as it began, unknown during the loss, and as its ending shows it. */
static int emit_around_loss(const struct sched_tracker *tracker, struct sched_interval *open,
			    const struct loss_window *lost, struct ending ending,
			    struct error *error)
{
	struct sched_waker waker = open->waker;
	open->unfinished = true;
	open->waker = (struct sched_waker){.thread = SCHED_NO_THREAD};
	open->waker_subsampled = false;
	TRY(emit(tracker, open, lost->since, error));
	TRY(emit(tracker, open, lost->until, error));
	if (lost->until == ending.time)
		return 0;
	open->state = ending.was;
	open->cpu = ending.cpu;
	open->waker = waker;
	open->unfinished = ending.unfinished;
	return emit(tracker, open, ending.time, error);
}

/* Emits the open interval, and leaves one in an unknown state for the caller to fill in. */
static int close_interval(const struct sched_tracker *tracker, struct tracked *tracked,
			  struct ending ending, struct error *error)
{
	struct sched_interval *open = &tracked->open;
	bool assumed = tracked->assumed || open->state == TASK_UNKNOWN;
	ending.time = MAX(ending.time, open->start);
	tracked->assumed = false;

	bool running = open->state == TASK_RUNNING;
	bool contradicted = ending.was != TASK_UNKNOWN && running != (ending.was == TASK_RUNNING);
	bool stayed =
		running && !contradicted && (ending.cpu == open->cpu || ending.cpu == EVENT_NO_CPU);
	struct loss_window lost;
	if (loss_windows_find(&tracker->lost, open->start, ending.time,
			      stayed ? open->cpu : EVENT_NO_CPU, &lost))
		return emit_around_loss(tracker, open, &lost, ending, error);

	if (open->state == TASK_UNKNOWN) {
		open->state = ending.was;
	} else if (contradicted) {
		/* The kernel shows one letter, R, for both running and runnable. */
		open->state = !assumed ? TASK_UNKNOWN : running ? TASK_RUNNABLE : TASK_RUNNING;
		open->stack = open->fd = 0;
	}
	if (open->state == TASK_RUNNABLE && ending.cpu != EVENT_NO_CPU)
		open->cpu = ending.cpu;
	if (open->cpu == EVENT_NO_CPU)
		open->cpu = ending.cpu;
	open->unfinished = ending.unfinished;
	return emit(tracker, open, ending.time, error);
}

static struct ending ended_by(const struct event *event, enum task_state was)
{
	return (struct ending){.time = event->time, .was = was, .cpu = event->cpu};
}

static struct ending cut_at(uint64_t time, enum task_state was)
{
	return (struct ending){.time = time, .was = was, .cpu = EVENT_NO_CPU, .unfinished = true};
}

static void set_wait(struct tracked *tracked, const struct event_wait *wait)
{
	tracked->open.state = wait->state;
	tracked->open.origin = wait->origin;
	tracked->open.stack = sched_is_wait(wait->state) ? wait->stack : 0;
	tracked->open.fd = 0;
}

static int switch_out(const struct sched_tracker *tracker, struct tracked *tracked,
		      const struct event *event, struct error *error)
{
	struct event_wait wait = event->wait;
	if (!sched_is_wait(wait.state))
		wait.state = wait.state == TASK_RUNNING ? TASK_RUNNABLE : TASK_BLOCKED;
	TRY(close_interval(tracker, tracked, ended_by(event, TASK_RUNNING), error));
	set_wait(tracked, &wait);
	tracked->open.cause = SCHED_SWITCHED;
	tracked->open.cpu = tracked->last_cpu = event->cpu;
	return 0;
}

static int switch_in(const struct sched_tracker *tracker, struct tracked *tracked,
		     const struct event *event, struct error *error)
{
	TRY(close_interval(tracker, tracked, ended_by(event, TASK_BLOCKED), error));
	tracked->open.state = TASK_RUNNING;
	tracked->open.cause = SCHED_SWITCHED;
	tracked->open.migrated =
		tracked->last_cpu != EVENT_NO_CPU && tracked->last_cpu != event->cpu;
	tracked->open.cpu = tracked->last_cpu = event->cpu;
	return 0;
}

/* A wake-up of a thread that is not asleep is a duplicate, or cancels a sleep not yet begun. */
static int wake(const struct sched_tracker *tracker, struct tracked *tracked,
		const struct event *event, struct error *error)
{
	if (!is_asleep(tracked->open.state) && tracked->open.state != TASK_UNKNOWN)
		return 0;
	bool by_task = event->wake.kind == WAKER_TASK;
	const struct tracked *waker =
		by_task && event->wake.tid ? tracked_find(tracker, event->wake.tid) : NULL;
	tracked->open.waker = (struct sched_waker){
		.kind = by_task ? SCHED_WAKER_TASK : SCHED_WAKER_INTERRUPT,
		.thread = waker ? waker->open.thread : SCHED_NO_THREAD,
		.stack = event->wake.stack,
	};
	bool uncertain = is_uncertain(tracker, tracked, event->time);
	/* A sleep whose start was not seen may be far longer than the ones that it looks like. */
	tracked->open.waker_subsampled =
		event->wake.subsampled && !uncertain && tracked->open.cause == SCHED_SWITCHED;
	struct sched_interval sleep = tracked->open;
	struct ending ending = {.time = event->time, .was = TASK_BLOCKED, .cpu = EVENT_NO_CPU};
	TRY(close_interval(tracker, tracked, ending, error));
	set_wait(tracked,
		 &(struct event_wait){TASK_RUNNABLE, sleep.origin, uncertain ? 0 : sleep.stack});
	tracked->open.cause = SCHED_WOKEN;
	tracked->open.cpu = sleep.cpu;
	tracked->open.waker = sleep.waker;
	tracked->open.waker_subsampled = sleep.waker_subsampled;
	tracked->open.slept = tracked->open.start - sleep.start;
	return 0;
}

/*
 * Takes what /proc, or the start of a segment, says that the thread is doing. That adds a state or
 * a stack to the open interval, and starts a new one only after a loss.
 */
static int observe(const struct sched_tracker *tracker, struct tracked *tracked, uint64_t time,
		   const struct event_wait *now, struct error *error)
{
	struct sched_interval *open = &tracked->open;
	if (now->state == TASK_UNKNOWN ||
	    (now->state == TASK_RUNNING && tracker->has_unwatched_cpus))
		return 0;
	if (is_uncertain(tracker, tracked, time)) {
		enum task_state was = is_asleep(now->state) ? TASK_BLOCKED : TASK_UNKNOWN;
		struct loss_window hull;
		/* With no loss and no switch, it has been in this state since it was found. */
		if (loss_windows_find(&tracker->lost, open->start, time, EVENT_NO_CPU, &hull))
			TRY(close_interval(tracker, tracked, cut_at(time, was), error));
		set_wait(tracked, now);
		tracked->assumed = true;
		return 0;
	}
	if (!sched_is_wait(open->state) || !sched_is_wait(now->state))
		return 0;
	if (open->state == TASK_BLOCKED && is_asleep(now->state))
		open->state = now->state;
	/* A wait that has a stack gets a snapshot only if that stack lacks callers. */
	if (now->stack && now->origin >= WAIT_SNAPSHOT && open->origin != WAIT_SUBSAMPLED)
		open->stack = 0;
	/* A wait whose stack was read from /proc is no random pick, so it must not be a donor. */
	if (now->stack && (!open->stack || open->origin == WAIT_SUBSAMPLED))
		open->origin = now->origin;
	if (!open->stack)
		open->stack = now->stack;
	return 0;
}

void tracked_set_fd(const struct sched_tracker *tracker, struct tracked *tracked, uint64_t time,
		    uint32_t fd)
{
	/* After a loss, the open interval may be an earlier wait than the one that is meant. */
	if (tracked->watched && is_asleep(tracked->open.state) &&
	    !is_uncertain(tracker, tracked, time))
		tracked->open.fd = fd;
}

static int end_life(const struct sched_tracker *tracker, struct tracked *tracked,
		    struct ending ending, struct error *error)
{
	if (tracked->watched)
		TRY(close_interval(tracker, tracked, ending, error));
	else if (!tracked->gone)
		tracked->open.start = ending.time;
	tracked->watched = false;
	tracked->gone = true;
	return 0;
}

int tracked_cut(const struct sched_tracker *tracker, struct tracked *tracked, uint64_t time,
		struct error *error)
{
	return end_life(tracker, tracked, cut_at(time, TASK_UNKNOWN), error);
}

int tracked_replace(const struct sched_tracker *tracker, struct tracked *tracked, uint64_t time,
		    struct error *error)
{
	/* If it is still watched, then its exit was missed, and nothing says when. */
	if (tracked->watched && !is_uncertain(tracker, tracked, time))
		set_wait(tracked, &(struct event_wait){.state = TASK_UNKNOWN});
	return tracked_cut(tracker, tracked, time, error);
}

void tracked_watch(struct tracked *tracked, const struct event *event)
{
	/* Each CPU has an idle task, and all of them have tid 0. */
	tracked->watched = event->tid != 0;
	restart(&tracked->open, event->time);
}

/*
 * An exec or an exit is recorded on any CPU, even one whose switches are not. If the thread may be
 * on such a CPU, nothing says when it began to run there, and nothing will say when it stops.
 */
static bool may_run_unwatched(const struct sched_tracker *tracker, const struct tracked *tracked)
{
	return tracker->has_unwatched_cpus && tracked->open.state != TASK_RUNNING;
}

static int take_exit(const struct sched_tracker *tracker, struct tracked *tracked,
		     const struct event *event, struct error *error)
{
	if (!may_run_unwatched(tracker, tracked))
		return end_life(tracker, tracked, ended_by(event, TASK_RUNNING), error);
	set_wait(tracked, &(struct event_wait){.state = TASK_UNKNOWN});
	return tracked_cut(tracker, tracked, event->time, error);
}

static int take_task(const struct sched_tracker *tracker, struct tracked *tracked,
		     const struct event *event, struct error *error)
{
	const struct event_task *task = &event->task;
	tracked->pid = task->pid;
	if (!tracked->watched && !tracked->gone && task->reason != TASK_OUTSIDE)
		tracked_watch(tracked, event);
	if (!tracked->watched || task->reason == TASK_OUTSIDE)
		return 0;
	if (task->reason == TASK_PRESENT)
		return observe(tracker, tracked, event->time, &task->now, error);
	if (task->reason == TASK_FORKED) {
		tracked->open.state = TASK_RUNNABLE;
		tracked->open.cause = SCHED_FORKED;
		return 0;
	}
	/* Samples count under the name that the thread had then, so running time is split too. */
	if (task->reason == TASK_RENAMED &&
	    (tracked->open.state != TASK_RUNNING || tracked->assumed))
		return 0;
	if (may_run_unwatched(tracker, tracked)) {
		set_wait(tracked, &(struct event_wait){.state = TASK_UNKNOWN});
		return close_interval(tracker, tracked, cut_at(event->time, TASK_UNKNOWN), error);
	}
	struct ending ending = {event->time, tracked->open.cpu, TASK_RUNNING, true};
	TRY(close_interval(tracker, tracked, ending, error));
	tracked->open.state = TASK_RUNNING;
	tracked->open.cause = SCHED_CONTINUED;
	tracked->open.cpu = ending.cpu == EVENT_NO_CPU ? event->cpu : ending.cpu;
	return 0;
}

/* A sample is the only sign of a thread that runs all along without a switch. */
static int take_sample(const struct sched_tracker *tracker, struct tracked *tracked,
		       const struct event *event, struct error *error)
{
	if (likely(!tracked->assumed && tracked->open.state != TASK_UNKNOWN))
		return 0;
	TRY(close_interval(tracker, tracked, ended_by(event, TASK_RUNNING), error));
	tracked->open.state = TASK_RUNNING;
	tracked->open.cause = SCHED_CONTINUED;
	tracked->open.cpu = event->cpu;
	return 0;
}

int tracked_take(const struct sched_tracker *tracker, struct tracked *tracked,
		 const struct event *event, struct error *error)
{
	if (event->type == EVENT_TASK)
		return take_task(tracker, tracked, event, error);
	if (event->type == EVENT_EXIT)
		return take_exit(tracker, tracked, event, error);
	if (!tracked->watched)
		return 0;
	switch (event->type) {
	case EVENT_SAMPLE:
		return take_sample(tracker, tracked, event, error);
	case EVENT_SWITCH_OUT:
		return switch_out(tracker, tracked, event, error);
	case EVENT_SWITCH_IN:
		return switch_in(tracker, tracked, event, error);
	case EVENT_WAIT_STACK:
		return observe(tracker, tracked, event->time, &event->wait, error);
	case EVENT_WAKE:
		return wake(tracker, tracked, event, error);
	default:
		return 0;
	}
}
