#include "record/script_watch.h"

#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/units.h"
#include "record/notes.h"

/* The lead rises at each miss and falls at each hit, so that about one wake-up in 10 is too late.
 */
#define LEAD_FIRST (40 * NS_PER_US)
#define LEAD_MIN (4 * NS_PER_US)
#define LEAD_MAX (80 * NS_PER_US)
#define LEAD_RISE (3 * NS_PER_US)
#define LEAD_FALL (LEAD_RISE / 9)
#define OVERDUE_MAX (25 * NS_PER_US)

#define SIGNAL_INTERVAL (250 * NS_PER_US) /* in the long run */
#define SIGNAL_BURST (10 * NS_PER_MS)
#define SIGNAL_REST NS_PER_S
#define TIMER_INTERVAL (1200 * NS_PER_US) /* just too long to come between two samples */
#define TIMER_SPAN (100 * NS_PER_MS)	  /* after the last sign of a script */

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

static bool has_news(const struct ring *ring)
{
	struct perf_event_mmap_page *control = ring->memory;
	return __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) !=
	       __atomic_load_n(&control->data_tail, __ATOMIC_RELAXED);
}

static bool any_has_news(const struct rings *rings)
{
	vector_for_each(pair, &rings->pairs)
		if (has_news(&pair->rings[RING_HEAVY]))
			return true;
	return false;
}

static void take_signal(struct script_watch *watch)
{
	struct signalfd_siginfo info;
	watch->is_signalled = false;
	(void)!read(watch->signals, &info, sizeof(info));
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
	/* The signal of a sample that we have drained already would only wake us again. */
	if (watch->is_ahead_of_signal && !watch->is_signalled) {
		take_signal(watch);
		watch->is_signalled = any_has_news(watch->events->rings);
	}
	watch->is_ahead_of_signal = false;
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
	/* A wait that has no stack sends no signal. One for the GIL needs its snapshot within 5 ms.
	 */
	bool misses_waits = watch->sees_all_tasks || !watch->events->plan->switch_stacks;
	if (watch->has_begun && (!watch->events->signals_to || misses_waits) &&
	    watch->polled_at < watch->active_at + TIMER_SPAN)
		return MIN(deadline, watch->polled_at + TIMER_INTERVAL);
	return deadline;
}

/* Watches the ring for the expected sample, and has its thread read. Returns 0 or -ENOMEM. */
static int await_sample(struct script_watch *watch, const struct ring_pair *pair, uint64_t now)
{
	const struct ring *samples = &pair->rings[RING_HEAVY], *switches = &pair->rings[RING_LIGHT];
	struct capture *capture = watch->events->capture;
	if (has_news(switches) || pair->cpu == (uint32_t)sched_getcpu())
		return 0;
	if (has_news(samples)) {
		if (now + OVERDUE_MAX >= watch->expected.time)
			watch->lead = MIN(watch->lead + LEAD_RISE, LEAD_MAX);
		return 0;
	}
	/* With cold caches a read would outlast the interrupt, so the time until then warms them.
	 */
	TRY(capture_read_ahead(capture, watch->expected.tid));
	while (!has_news(samples))
		if (clock_now() > watch->expected.time + OVERDUE_MAX)
			return 0;
	watch->lead = MAX(watch->lead - LEAD_FALL, LEAD_MIN);
	watch->is_ahead_of_signal = watch->events->signals_to;
	return capture_read_ahead(capture, watch->expected.tid);
}

int script_watch_wake(struct script_watch *watch, struct error *error)
{
	if (!watch->expected.tid && !watch->is_signalled)
		return 0;
	uint64_t now = clock_now();
	if (watch->expected.tid && now + watch->lead >= watch->expected.time)
		vector_for_each(pair, &watch->events->rings->pairs)
			if (pair->cpu == watch->expected.cpu && await_sample(watch, pair, now) < 0)
				return error_no_memory(error);
	if (watch->is_signalled && now + SIGNAL_BURST >= watch->paid_until) {
		watch->paid_until = MAX(watch->paid_until, now) + SIGNAL_INTERVAL;
		watch->credit--;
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
