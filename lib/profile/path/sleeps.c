#include "lib/profile/path/sleeps.h"

#include "base/units.h"
#include "lib/profile/waits/exits.h"

/*
 * A thread wakes a waiter as it closes its files or releases its memory. It then runs for at most
 * CLOSING_WORK until its exit or exec is recorded, but may queue for much longer.
 */
#define CLOSING_WORK NS_PER_MS
#define CLOSING_TIME (100 * NS_PER_MS)
enum {
	STOPPING_PART = 20 /* see follow_stop() */
};

struct sleeper {
	struct path_sleep held; /* zeroed if there is none */
	uint8_t held_cause;	/* enum wait_cause */
	bool held_cause_guessed;
	/* The process that it created last, before the held sleep and since; 0 for none. */
	uint32_t held_child;
	uint32_t child;
	uint64_t awake_since;	    /* the end of the sleep before the held one, or 0 */
	uint64_t executed;	    /* the time of its first exec, or 0 */
	struct time_window runs[2]; /* its last two on a CPU */
};

static const struct recording *recording_of(const struct sleep_log *log)
{
	return log->sites.profile->recording;
}

static int make_room(struct sleep_log *log)
{
	size_t count = recording_of(log)->threads.count;
	return likely(log->threads.count >= count) ? 0 : vector_resize(&log->threads, count);
}

static void set_waker(struct path_sleep *sleep, uint32_t waker, uint64_t time, enum path_link link,
		      bool guessed)
{
	sleep->waker = waker;
	sleep->handed_at = time;
	sleep->mark = path_mark_pack(
		(struct path_mark){link, guessed, path_mark_unpack(sleep->mark).wait});
}

static bool is_during(uint64_t time, const struct path_sleep *sleep)
{
	return time > sleep->start && time <= sleep->end;
}

static bool is_telling(enum wait_cause cause)
{
	return cause != CAUSE_UNKNOWN && cause != CAUSE_OTHER;
}

static enum path_wait reason_of(const struct recording *recording,
				const struct sched_interval *interval, const struct site *site)
{
	if (interval->state == TASK_UNKNOWN)
		return PATH_WAIT_LOST;
	/* A waker with no name is outside our PID namespace, or else was dropped by an import. */
	if (interval->waker.kind == SCHED_WAKER_TASK)
		return interval->waker.thread != SCHED_NO_THREAD ||
				       !recording->inputs.items[0].imported
			       ? PATH_WAIT_OUTSIDE
			       : PATH_WAIT_LOST;
	if (site->cause == CAUSE_TIMER && !site->guessed)
		return PATH_WAIT_TIMER;
	if (site->cause == CAUSE_DISK || site->cause == CAUSE_TERMINAL)
		return PATH_WAIT_DEVICE;
	if (interval->waker.kind == SCHED_WAKER_INTERRUPT)
		return PATH_WAIT_INTERRUPT;
	return interval->unfinished ? PATH_WAIT_UNFINISHED : PATH_WAIT_UNEXPLAINED;
}

/* Where all CPUs are watched, a thread is seen to wake its parent after its own exit. */
static void follow_wake(const struct sleep_log *log, struct path_sleep *sleep, uint32_t waker)
{
	uint64_t exited = recording_of(log)->threads.items[waker].exited;
	if (!exited || exited >= sleep->end)
		set_waker(sleep, waker, sleep->end, LINK_WAKE, false);
	else if (exited > sleep->start)
		set_waker(sleep, waker, exited, LINK_EXIT, false);
	else
		sleep->mark = path_mark_pack((struct path_mark){.wait = PATH_WAIT_HAND_OFF});
}

static void follow_exit(const struct sleep_log *log, struct path_sleep *sleep,
			const struct sched_interval *interval, const struct site *site)
{
	const struct recording *recording = recording_of(log);
	struct sched_waker offer = family_offer_exit(recording, interval);
	enum exit_verdict verdict = exit_judge(recording, offer.exit, site);
	if (verdict != EXIT_UNRELATED)
		set_waker(sleep, offer.thread, recording->threads.items[offer.thread].exited,
			  LINK_EXIT, verdict == EXIT_GUESSED);
}

/* vfork and posix_spawn wait, uninterruptibly, until the new process calls exec or exits. */
static void follow_spawn(const struct sleep_log *log, struct path_sleep *sleep, uint32_t child,
			 enum task_state state, enum wait_cause cause)
{
	uint64_t executed = log->threads.items[child].executed;
	uint64_t exited = recording_of(log)->threads.items[child].exited;
	if (state == TASK_UNINTERRUPTIBLE && cause == CAUSE_CHILD) {
		if (!executed && is_during(exited, sleep))
			set_waker(sleep, child, exited, LINK_EXIT, false);
		else
			set_waker(sleep, child, is_during(executed, sleep) ? executed : sleep->end,
				  LINK_EXEC, false);
	} else if (!is_telling(cause) && !recording_of(log)->has_wakers &&
		   is_during(executed, sleep) && executed > sleep->handed_at &&
		   sleep->end - executed <= CLOSING_TIME) {
		set_waker(sleep, child, executed, LINK_EXEC, true);
	}
}

/*
 * A thread may stop an idle helper and then wait for its exit, as in `kill $!; wait`. The helper's
 * long sleep decided nothing then. The sign is that the waiter was awake just as that sleep ended,
 * and that the exit came at once. If this is chance, the waiter's own path is nearly as long.
 */
static void follow_stop(struct sleep_log *log, const struct sleeper *waiter)
{
	const struct path_sleep *wait = &waiter->held;
	if (recording_of(log)->has_wakers || path_mark_unpack(wait->mark).link != LINK_EXIT)
		return;
	struct path_sleep *idle = &log->threads.items[wait->waker].held;
	enum path_wait reason = path_mark_unpack(idle->mark).wait;
	uint64_t told = MIN(wait->start, idle->end);
	if (idle->waker == RECORDING_NONE &&
	    (reason == PATH_WAIT_TIMER || reason == PATH_WAIT_UNEXPLAINED) &&
	    told > MAX(idle->start, waiter->awake_since) &&
	    wait->handed_at - told <= MIN((told - idle->start) / STOPPING_PART, CLOSING_TIME))
		set_waker(idle, wait->thread, told, LINK_WAKE, true);
}

int sleep_log_flush(struct sleep_log *log, uint32_t thread, struct error *error)
{
	struct path_sleep *held = &log->threads.items[thread].held;
	if (held->end)
		TRY(sorter_add(&log->sleeps, held, error));
	held->end = 0;
	return 0;
}

static int take_sleep(struct sleep_log *log, struct sched_interval interval, struct error *error)
{
	struct sleeper *sleeper = &log->threads.items[interval.thread];
	sleeper->awake_since = sleeper->held.end;
	TRY(sleep_log_flush(log, interval.thread, error));
	if (interval.waker.exit)
		interval.waker = (struct sched_waker){.thread = SCHED_NO_THREAD};
	struct site site;
	TRY(site_of_wait(&log->sites, interval.state, interval.stack, &site));
	struct path_sleep *sleep = &sleeper->held;
	*sleep = (struct path_sleep){
		.start = interval.start,
		.end = interval.end,
		.thread = interval.thread,
		.waker = RECORDING_NONE,
		.mark = path_mark_pack(
			(struct path_mark){.wait = reason_of(recording_of(log), &interval, &site)}),
	};
	sleeper->held_cause = (uint8_t)site.cause;
	sleeper->held_cause_guessed = site.guessed;
	sleeper->held_child = sleeper->child;
	sleeper->child = 0;
	if (interval.state == TASK_UNKNOWN)
		return 0;
	if (interval.waker.thread != SCHED_NO_THREAD) {
		follow_wake(log, sleep, interval.waker.thread);
	} else if (interval.waker.kind == SCHED_WAKER_UNSEEN && !interval.unfinished) {
		follow_exit(log, sleep, &interval, &site);
		if (sleeper->held_child)
			follow_spawn(log, sleep, sleeper->held_child, interval.state, site.cause);
		follow_stop(log, sleeper);
	}
	return 0;
}

int sleep_log_take_interval(struct sleep_log *log, const struct sched_interval *interval,
			    struct error *error)
{
	TRY(make_room(log));
	if (interval->state == TASK_RUNNABLE)
		return 0;
	if (interval->state != TASK_RUNNING)
		return take_sleep(log, *interval, error);
	struct time_window *runs = log->threads.items[interval->thread].runs;
	runs[0] = runs[1];
	runs[1] = (struct time_window){interval->start, interval->end};
	return 0;
}

/* Whether the thread, which exits or calls exec `now`, had all but done so at the time `then`. */
static bool was_closing(const struct sleeper *thread, uint64_t then, uint64_t now)
{
	uint64_t work = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(thread->runs); i++)
		work += MAX(thread->runs[i].to, then) - MAX(thread->runs[i].from, then);
	return then <= now && now - then <= CLOSING_TIME && thread->held.end < then &&
	       work <= CLOSING_WORK;
}

static bool may_end_early(const struct sleep_log *log, const struct sleeper *waiter,
			  uint32_t thread, enum path_link link)
{
	const struct recording *recording = recording_of(log);
	const struct path_sleep *held = &waiter->held;
	struct site site = {.cause = waiter->held_cause, .guessed = waiter->held_cause_guessed};
	if (link == LINK_EXEC)
		return held->waker == RECORDING_NONE && waiter->held_child == thread &&
		       !is_telling(site.cause);
	unsigned clues = family_kinship(recording, held->thread, thread);
	/* The exit of a thread that was not the one being joined may have been taken for it. */
	bool is_nearer =
		held->waker == RECORDING_NONE ||
		((clues & family_kinship(recording, held->thread, held->waker) & EXIT_OF_THREAD) &&
		 held->end - held->handed_at > CLOSING_WORK);
	/* wait4() always returns after the record of the exit. */
	if (!is_nearer || (site.cause == CAUSE_CHILD && !(clues & EXIT_OF_THREAD)))
		return false;
	return exit_judge(recording, clues | EXIT_PROMPT, &site) != EXIT_UNRELATED;
}

/* Looks back from an exit or an exec to a sleep of the thread's creator that has just ended. */
static void follow_early_wake(struct sleep_log *log, uint32_t thread, uint64_t time,
			      enum path_link link)
{
	const struct recording *recording = recording_of(log);
	uint32_t creator = recording->threads.items[thread].creator;
	if (creator == RECORDING_NONE || recording->has_wakers)
		return;
	struct sleeper *waiter = &log->threads.items[creator];
	struct path_sleep *held = &waiter->held;
	if (held->end && path_mark_unpack(held->mark).wait == PATH_WAIT_UNEXPLAINED &&
	    was_closing(&log->threads.items[thread], held->end, time) &&
	    may_end_early(log, waiter, thread, link)) {
		set_waker(held, thread, held->end, link, true);
		follow_stop(log, waiter);
	}
}

int sleep_log_take_event(struct sleep_log *log, const struct replay_event *taken)
{
	const struct event *event = taken->event;
	if ((event->type != EVENT_TASK && event->type != EVENT_EXIT) ||
	    taken->thread == SCHED_NO_THREAD)
		return 0;
	TRY(make_room(log));
	const struct recording_thread *thread = &recording_of(log)->threads.items[taken->thread];
	struct sleeper *sleeper = &log->threads.items[taken->thread];
	if (event->type == EVENT_EXIT) {
		if (event->time == thread->exited)
			follow_early_wake(log, taken->thread, event->time, LINK_EXIT);
	} else if (event->task.reason == TASK_EXECUTED && !sleeper->executed) {
		sleeper->executed = event->time;
		follow_early_wake(log, taken->thread, event->time, LINK_EXEC);
	} else if (event->task.reason == TASK_FORKED && thread->creator != RECORDING_NONE &&
		   thread->process == taken->thread) {
		log->threads.items[thread->creator].child = taken->thread;
	}
	return 0;
}

void sleep_log_deinit(struct sleep_log *log)
{
	site_finder_deinit(&log->sites);
	sorter_deinit(&log->sleeps);
	vector_deinit(&log->threads);
}
