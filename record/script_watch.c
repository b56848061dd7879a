#include "record/script_watch.h"

#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/units.h"
#include "record/notes.h"

/* The lead rises at each miss and falls at each hit, so that about one wake-up in 25 is too late.
 */
#define LEAD_FIRST (40 * NS_PER_US)
#define LEAD_MIN (4 * NS_PER_US)
#define LEAD_MAX (80 * NS_PER_US)
#define LEAD_RISE (6 * NS_PER_US)
#define LEAD_FALL (LEAD_RISE / 24)
#define OVERDUE_MAX (25 * NS_PER_US)

#define SIGNAL_INTERVAL (250 * NS_PER_US) /* in the long run */
#define SIGNAL_BURST (10 * NS_PER_MS)
#define SIGNAL_REST NS_PER_S
#define TIMER_INTERVAL (2 * NS_PER_MS)
#define TIMER_SPAN (100 * NS_PER_MS) /* after the last sign of a script */

enum {
	CREDIT_PER_STACK = 2, /* each signal takes 1 */
	CREDIT_MAX = 256,
};

/* Without the signals, the timer serves. */
static void open_signals(struct script_watch *watch)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGIO);
	/* A signal that is pending is not sent again, and so not reported again until it is read.
	 */
	struct epoll_event interest = {.events = EPOLLIN | EPOLLET, .data.ptr = watch};
	watch->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	watch->has_signals = watch->signals >= 0;
	if (watch->has_signals &&
	    (pthread_sigmask(SIG_BLOCK, &set, NULL) ||
	     epoll_ctl(watch->epoll, EPOLL_CTL_ADD, watch->signals, &interest)))
		script_watch_deinit(watch);
}

static void begin(struct script_watch *watch)
{
	watch->has_begun = true;
	watch->lead = LEAD_FIRST;
	(void)prctl(PR_SET_TIMERSLACK, 1UL);
	priority_make_prompt(watch->priority);
	open_signals(watch);
}

static void choose_signals(struct script_watch *watch, uint64_t stacks, uint64_t now)
{
	bool are_on = watch->events->signals_to != 0;
	if (are_on)
		watch->credit =
			(int)MIN(watch->credit + CREDIT_PER_STACK * (int64_t)stacks, CREDIT_MAX);
	if (are_on && watch->credit <= 0) {
		events_set_signals(watch->events, 0);
		watch->off_until = now + SIGNAL_REST;
	} else if (!are_on && stacks && watch->has_signals && now >= watch->off_until) {
		events_set_signals(watch->events, gettid());
		watch->credit = CREDIT_MAX;
	}
}

int script_watch_poll(struct script_watch *watch, uint64_t now, struct error *error)
{
	struct capture *capture = watch->events->capture;
	uint64_t activity = capture_script_activity(capture);
	if (!activity)
		return 0;
	for (const char *note; (note = capture_script_note(capture, watch->note_count));
	     watch->note_count++)
		TRY(note_announce(capture, error, "%s", note));
	if (!watch->has_begun)
		begin(watch);
	choose_signals(watch, activity - watch->activity, now);
	if (activity > watch->activity)
		watch->active_at = now;
	watch->activity = activity;
	watch->polled_at = now;
	/* On the thread's own CPU, the recorder would only hold up the sample that it waits for. */
	if (!capture_expect_sample(capture, now, &watch->expected) ||
	    watch->expected.cpu == (uint32_t)sched_getcpu())
		watch->expected.tid = 0;
	return 0;
}

uint64_t script_watch_deadline(const struct script_watch *watch)
{
	uint64_t deadline = watch->expected.tid ? watch->expected.time - watch->lead : CLOCK_NEVER;
	if (watch->is_signalled)
		return MIN(deadline, watch->paid_until - MIN(watch->paid_until, SIGNAL_BURST));
	if (watch->has_begun && (!watch->events->signals_to || watch->sees_all_tasks) &&
	    watch->polled_at < watch->active_at + TIMER_SPAN)
		return MIN(deadline, watch->polled_at + TIMER_INTERVAL);
	return deadline;
}

static bool has_news(const struct ring *ring)
{
	struct perf_event_mmap_page *control = ring->memory;
	return __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) !=
	       __atomic_load_n(&control->data_tail, __ATOMIC_RELAXED);
}

/* Returns whether the sample has come while we watched. */
static bool await_sample(struct script_watch *watch, const struct ring_pair *pair, uint64_t now)
{
	const struct ring *samples = &pair->rings[RING_HEAVY], *switches = &pair->rings[RING_LIGHT];
	if (has_news(switches) || pair->cpu == (uint32_t)sched_getcpu())
		return false;
	if (has_news(samples)) {
		if (now + OVERDUE_MAX >= watch->expected.time)
			watch->lead = MIN(watch->lead + LEAD_RISE, LEAD_MAX);
		return false;
	}
	while (!has_news(samples))
		if (clock_now() > watch->expected.time + OVERDUE_MAX)
			return false;
	watch->lead = MAX(watch->lead - LEAD_FALL, LEAD_MIN);
	return true;
}

static void take_signal(struct script_watch *watch)
{
	struct signalfd_siginfo info;
	watch->is_signalled = false;
	(void)!read(watch->signals, &info, sizeof(info));
}

int script_watch_wake(struct script_watch *watch, struct error *error)
{
	if (!watch->expected.tid && !watch->is_signalled)
		return 0;
	uint64_t now = clock_now();
	bool has_come = false;
	if (watch->expected.tid && now + watch->lead >= watch->expected.time)
		vector_for_each(pair, &watch->events->rings->pairs)
			if (pair->cpu == watch->expected.cpu)
				has_come = await_sample(watch, pair, now);
	if (has_come && capture_read_ahead(watch->events->capture, watch->expected.tid) < 0)
		return error_no_memory(error);
	if (watch->is_signalled && now + SIGNAL_BURST >= watch->paid_until) {
		watch->paid_until = MAX(watch->paid_until, now) + SIGNAL_INTERVAL;
		watch->credit--;
		take_signal(watch);
	} else if (has_come && watch->events->signals_to && !watch->is_signalled) {
		take_signal(watch);
	}
	return 0;
}

void script_watch_deinit(struct script_watch *watch)
{
	if (watch->has_signals)
		cleanup_close(&watch->signals);
	watch->has_signals = false;
}
