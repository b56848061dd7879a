/*
 * The recorder's main loop. It sleeps until a ring needs draining or a timer expires, drains every
 * ring, and then does whatever is due: cutting a chunk, reading counters, or ending a file.
 */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "capture/probe.h"
#include "event/info.h"
#include "record/console.h"
#include "record/session.h"
#include "record/wakeups.h"

enum {
	CHUNK_INTERVAL_MS = 1000,
	CHECK_INTERVAL_MS = 100, /* for the target's end, hotplug and late names */
	/* If we are awake anyway, a check or a cut comes up to this much early, to save a wake-up.
	 */
	CHECK_EARLY_MS = 50,
	SEGMENT_STACKS_MAX = 500000,
};

/* When each of the loop's jobs is next due. */
struct timers {
	uint64_t chunk;
	uint64_t check;
	struct wakeups wakeups;
	uint64_t stop;
	bool stopping; /* the target has ended, the time is up, or a signal has come */
};

static int drain(struct session *session, uint64_t *now, struct error *error)
{
	*now = clock_now();
	TRY(capture_drain(session->capture, *now, error));
	return capture_started(session->capture) ? names_poll(session->names, *now, error) : 0;
}

static int cut_chunk(struct session *session, uint64_t now, struct error *error)
{
	if (!capture_started(session->capture))
		return 0;

	TRY(capture_mark(session->capture, now, error));
	bool needs_segment;
	TRY(stream_end_chunk(&session->stream, &needs_segment, error));
	/* A new segment empties capture's tables, which must be bounded in a stall too. */
	needs_segment |= capture_counts(session->capture).stacks >= SEGMENT_STACKS_MAX;
	return needs_segment ? capture_start_segment(session->capture, now, error) : 0;
}

/*
 * Ends the segment. Counters and thread times are read first, so that no reading covers time on
 * both sides of the boundary.
 */
static int cross_boundary(struct session *session, enum boundary boundary, uint64_t now,
			  struct error *error)
{
	TRY(counters_flush(&session->counters, now, error));
	if (session->waits)
		TRY(waits_finish(session->waits, now, error));
	TRY(capture_mark(session->capture, now, error));
	if (boundary == BOUNDARY_FILE)
		stream_end_file(&session->stream);
	return capture_start_segment(session->capture, now, error);
}

static void handle_dump_request(struct session *session)
{
	if (!session->signals->dump_requested)
		return;
	session->signals->dump_requested = false;
	if (!session->options->last && !options_rotate(session->options))
		console_say("SIGUSR2 does nothing without --last or --rotate");
	else if (!capture_started(session->capture))
		console_say("SIGUSR2 came during the delay, when there is nothing to write");
	else
		session->boundaries.dump_requested = true;
}

/* In a stall, boundaries wait until the output flows again. */
static int poll_boundaries(struct session *session, uint64_t now, struct error *error)
{
	handle_dump_request(session);
	if (!capture_started(session->capture) || stream_is_stalled(&session->stream))
		return 0;
	struct output_status status;
	TRY(output_check(session->output, &status, error));
	enum boundary boundary = boundaries_take(&session->boundaries, now, &status);
	return boundary == BOUNDARY_NONE ? 0 : cross_boundary(session, boundary, now, error);
}

static int show_progress(struct session *session, uint64_t now, struct error *error)
{
	struct summary summary;
	TRY(session_summarize(session, now, &summary, error));
	if (!session->options->quiet && !summary.ended_in_delay)
		summary_draw_progress(&summary);
	return 0;
}

static int report_hidden(struct session *session, struct error *error)
{
	static const char note[] =
		"a program gained privileges or may not be read, and the kernel stopped recording it, so it seems to exit at once; record as root with -a or -G, or put sudo before flamerec";
	if (!capture_hidden_programs(session->capture))
		return 0;
	return note_announce_once(session->capture, &session->told_of_hidden, note, error);
}

static int do_what_is_due(struct session *session, struct timers *timers, uint64_t now,
			  struct error *error)
{
	if (now + CHECK_EARLY_MS * NS_PER_MS >= timers->check) {
		timers->stopping = target_has_ended(&session->target);
		if (timers->stopping)
			return 0;
		TRY(report_hidden(session, error));
		TRY(capture_prune(session->capture, now, error));
		TRY(hotplug_check(&session->hotplug, now, error));
		timers->check = now + CHECK_INTERVAL_MS * NS_PER_MS;
		priority_expect(&session->priority, timers->check);
	}
	if (inheritance_poll(&session->inheritance, &session->events, now))
		wakeups_shed(&timers->wakeups, now);
	bool counted;
	TRY(counters_poll(&session->counters, now, stream_is_stalled(&session->stream), &counted,
			  error));
	/* Cut a chunk now, so that a program that follows the output sees each reading at once. */
	if (counted && session->options->interval >= CHECK_INTERVAL_MS * NS_PER_MS)
		timers->chunk = now;
	if (now + CHECK_EARLY_MS * NS_PER_MS >= timers->chunk ||
	    stream_chunk_is_large(&session->stream)) {
		TRY(cut_chunk(session, now, error));
		TRY(show_progress(session, now, error));
		timers->chunk = now + CHUNK_INTERVAL_MS * NS_PER_MS;
	}
	if (now < timers->stop)
		TRY(poll_boundaries(session, now, error));
	/* This comes last, since it may drain the rings beyond `now`. */
	return session->waits ? waits_poll(session->waits, now, error) : 0;
}

/* Timers are rounded up to a millisecond, so that those close together share a wake-up. */
static uint64_t sleep_time(const struct session *session, const struct timers *timers)
{
	uint64_t deadline = MIN(timers->stop, MIN(timers->chunk, timers->check));
	uint64_t waits = session->waits ? waits_deadline(session->waits) : CLOCK_NEVER;
	deadline = MIN(deadline, waits);
	if (timers->wakeups.is_paused)
		deadline = MIN(deadline, timers->wakeups.pause_end);
	deadline = MIN(deadline, counters_deadline(&session->counters));
	deadline = MIN(deadline, tree_deadline(&session->target.tree));
	if (!stream_is_stalled(&session->stream))
		deadline = MIN(deadline, session->boundaries.due);
	if (!capture_started(session->capture))
		deadline = MIN(deadline, session->start);
	uint64_t now = clock_now();
	uint64_t ms = deadline <= now ? 0 : (deadline - now + NS_PER_MS - 1) / NS_PER_MS;
	uint64_t looks = MIN(argv_reader_deadline(&session->argv), fds_deadline(session->fds));
	looks = MIN(looks, script_watch_deadline(&session->script_watch));
	uint64_t exact = MIN(capture_drain_due(session->capture, now), MAX(looks, now));
	return MIN(ms * NS_PER_MS, exact - now);
}

/* This is epoll_wait() with a timeout in nanoseconds, which older kernels lack. */
static int wait_for_events(int epoll, struct epoll_event *ready, int capacity, uint64_t ns)
{
	if (ns % NS_PER_MS == 0)
		return epoll_wait(epoll, ready, capacity, (int)(ns / NS_PER_MS));
	struct timespec timeout = {(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
#ifdef SYS_epoll_pwait2
	long found = syscall(SYS_epoll_pwait2, epoll, ready, capacity, &timeout, NULL, 0);
	if (found >= 0 || errno == EINTR)
		return (int)found;
#endif
	int count = ppoll(&(struct pollfd){.fd = epoll, .events = POLLIN}, 1, &timeout, NULL);
	return count > 0 ? epoll_wait(epoll, ready, capacity, 0) : count;
}

static int await_work(struct session *session, struct timers *timers, struct error *error)
{
	struct epoll_event ready[64];
	uint64_t ns = sleep_time(session, timers);
	spiller_note_sleep(&session->spiller, ns);
	int count = wait_for_events(session->epoll, ready, ARRAY_LENGTH(ready), ns);
	if (count < 0 && errno != EINTR)
		return error_from_errno(error, "epoll_wait");
	uint64_t now = clock_now();
	spiller_note_wake(&session->spiller, now);
	struct wakeup_counts counts = {capture_counts(session->capture).threads,
				       names_module_count(session->names)};
	for (int i = 0; i < count; i++) {
		void *source = ready[i].data.ptr;
		if (source == session->output) {
			struct output_status status;
			TRY(output_check(session->output, &status, error));
		} else if (source == session->signals) {
			session->interrupted =
				signals_take(session->signals, session->command->pid);
			timers->stopping =
				session->interrupted || command_has_ended(session->command);
			if (timers->stopping)
				return 0;
		} else if (source == &session->script_watch) {
			session->script_watch.is_signalled = true;
		} else if (source) {
			((struct ring_pair *)source)->woke = true;
			wakeups_fire(&timers->wakeups, now, counts);
		}
	}
	if (wakeups_poll(&timers->wakeups, now, counts) ||
	    argv_reader_wants_wakeups(&session->argv) || fds_wants_wakeups(session->fds))
		rings_rearm_wakeups(&session->rings);
	timers->stopping = now >= timers->stop;
	return 0;
}

static int declare_exit_status(struct session *session, struct error *error)
{
	if (session->options->target != TARGET_COMMAND || !command_reap(session->command))
		return 0;
	char status[16];
	(void)snprintf(status, sizeof(status), "%d", session->command->status);
	return capture_info(session->capture, INFO_EXIT_STATUS, status, error);
}

static int end_recording(struct session *session, struct error *error)
{
	TRY(target_prepare_end(&session->target, error));
	events_stop_sampling(&session->events);
	TRY(drain(session, &session->end, error));
	spiller_stop(&session->spiller);
	stream_resume(&session->stream);
	if (!capture_started(session->capture) || stream_is_stalled(&session->stream))
		TRY(capture_start_segment(session->capture, session->end, error));
	TRY(counters_finish(&session->counters, session->end, error));
	if (session->waits)
		TRY(waits_finish(session->waits, session->end, error));
	TRY(script_watch_poll(&session->script_watch, session->end, error));
	TRY(events_settle(&session->events, error));
	TRY(target_finish(&session->target, error));
	TRY(report_hidden(session, error));
	TRY(declare_exit_status(session, error));
	/*
	 * Closing tracepoints is slow. Doing it first lets the thread that reads the kernel's names
	 * work meanwhile.
	 */
	events_deinit(&session->events);
	probes_close(&session->plan.probes);
	TRY(names_finish(session->names, error));
	TRY(capture_finish(session->capture, session->end, error));
	return stream_cut(&session->stream, error);
}

int session_record(struct session *session, struct error *error)
{
	uint64_t duration = session->options->duration;
	struct timers timers = {
		.stop = duration ? session->start + duration : CLOCK_NEVER,
	};
	/* If the command died before its exec, we were not yet watching for SIGCHLD. */
	timers.stopping = command_has_ended(session->command);
	while (!timers.stopping) {
		uint64_t now;
		TRY(script_watch_wake(&session->script_watch, error));
		TRY(drain(session, &now, error));
		TRY(argv_reader_poll(&session->argv, &now, error));
		TRY(fds_poll(session->fds, &now, error));
		TRY(do_what_is_due(session, &timers, now, error));
		TRY(script_watch_poll(&session->script_watch, now, error));
		if (!timers.stopping)
			TRY(await_work(session, &timers, error));
	}
	return end_recording(session, error);
}
