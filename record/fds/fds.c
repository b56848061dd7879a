#include "record/fds/fds.h"

#include "base/clock.h"
#include "base/units.h"
#include "event/info.h"
#include "record/fds/calls.h"
#include "record/fds/pacing.h"
#include "record/fds/sighting.h"
#include "record/procfs.h"
#include "record/time_budget.h"

/* Between polls while switches do not wake us, or the budget has run out. */
#define POLL_INTERVAL (2 * NS_PER_MS)
/* A fork that is under way may copy the tracepoints while they are still disabled. */
#define RECHECK_DELAY (20 * NS_PER_MS)

enum {
	/*
	 * If we share a CPU with the target, our own waking makes it switch, which wakes us again.
	 * So after this many polls in a row that find no new sleep, wake-ups take their usual
	 * pauses.
	 */
	FRUITLESS_MAX = 4,
	SWITCHES_PER_SLEEP = 4, /* what other switches count for, when wake-ups are paced */
};

struct fds {
	struct events *events;
	struct capture *capture;
	struct time_budget budget;
	uint64_t resume_at; /* if the budget has run out */
	uint64_t polled_at;
	uint64_t sleeps;    /* that had begun by then */
	uint32_t fruitless; /* polls since that number last changed */
	struct pacer calls;
	struct pacer switches;
	uint64_t recheck_at; /* when to enable the tracepoints once more and trust them; or 0 */
	uint64_t hotplugs;   /* that had been seen by the last poll */
	bool traces_calls;
	bool told_of_calls;
	bool told_of_refusal;
	struct sighter sighter;
};

int fds_create(struct events *events, const struct options *options, struct fds **created,
	       struct error *error)
{
	bool traces_calls = plan_can_pause(events->plan, PAUSE_CALLS);
	TRY(capture_info(events->capture, INFO_FDS,
			 traces_calls ? INFO_FDS_TRACED : INFO_FDS_BLOCKED, error));
	if (!procfs_is_ours())
		return note_announce(
			events->capture, error,
			"/proc is not this PID namespace's, so what waits were on is not known; mount it, as 'unshare --mount-proc' does");
	struct fds *fds = calloc(1, sizeof(*fds));
	if (!fds)
		return error_no_memory(error);
	fds->events = events;
	fds->sighter.describer.capture = fds->capture = events->capture;
	fds->sighter.misses_threads = options->target == TARGET_THREADS || options->cpu_text;
	fds->traces_calls = traces_calls;
	capture_follow_fds(fds->capture, fd_call_table);
	*created = fds;
	return 0;
}

void fds_destroy(struct fds *fds)
{
	if (fds)
		sighter_deinit(&fds->sighter);
	free(fds);
}

void fds_begin(struct fds *fds)
{
	if (!fds || !fds->traces_calls)
		return;
	fds->hotplugs = fds->events->cpus_opened;
	capture_trace_calls_from(fds->capture, clock_now());
}

static int pace_calls(struct fds *fds, uint64_t now, uint64_t calls, struct error *error)
{
	if (pacer_update(&fds->calls, now, calls, PACING_CALL_RATE, PACING_CALL_BURST)) {
		capture_trace_calls_from(fds->capture, CLOCK_NEVER);
		events_pause(fds->events, PAUSE_CALLS, fds->calls.is_paused);
		fds->recheck_at = fds->calls.is_paused ? 0 : now + RECHECK_DELAY;
	}
	/* A CPU that has come online ran unwatched for a while. */
	bool missed_calls = fds->hotplugs != fds->events->cpus_opened && !fds->calls.is_paused;
	fds->hotplugs = fds->events->cpus_opened;
	if (fds->recheck_at && now >= fds->recheck_at) {
		events_pause(fds->events, PAUSE_CALLS, false);
		fds->recheck_at = 0;
		missed_calls = true;
	}
	if (missed_calls && !fds->recheck_at)
		capture_trace_calls_from(fds->capture, clock_now());
	if (!fds->calls.is_paused)
		return 0;
	return note_announce_once(
		fds->capture, &fds->told_of_calls,
		"calls on descriptors came too fast to trace, so --fds paused that at times, and fewer waits have names",
		error);
}

static void pace_wakeups(struct fds *fds, uint64_t now, const struct capture_counts *counts)
{
	uint64_t load = counts->sleeps + counts->switches / SWITCHES_PER_SLEEP;
	if (pacer_update(&fds->switches, now, load, PACING_SWITCH_RATE, PACING_SWITCH_BURST))
		events_pause(fds->events, PAUSE_SWITCH_WAKEUPS, fds->switches.is_paused);
	fds->fruitless = counts->sleeps == fds->sleeps ? MIN(fds->fruitless + 1, FRUITLESS_MAX) : 0;
	fds->sleeps = counts->sleeps;
}

static int make_sightings(struct fds *fds, uint64_t *horizon, struct error *error)
{
	/* A wait that began during this round is left for the next, so that a round ends. */
	uint64_t start = *horizon;
	struct fd_request request;
	time_budget_begin_round(&fds->budget);
	bool has_time;
	while ((has_time = time_budget_allows(&fds->budget)) &&
	       capture_next_fd_request(fds->capture, start, &request)) {
		struct fd_sighting sighting;
		TRY(sighter_look(&fds->sighter, &request, &sighting));
		*horizon = sighting.ended;
		TRY(capture_drain(fds->capture, *horizon, error));
		TRY(capture_take_fd_sighting(fds->capture, &sighting, error));
	}
	bool is_spent = !time_budget_end_round(&fds->budget) && !has_time;
	fds->resume_at = is_spent ? *horizon + POLL_INTERVAL : 0;
	return is_spent ? capture_abandon_fd_requests(fds->capture, error) : 0;
}

int fds_poll(struct fds *fds, uint64_t *horizon, struct error *error)
{
	if (!fds)
		return 0;
	TRY(make_sightings(fds, horizon, error));
	struct capture_counts counts = capture_counts(fds->capture);
	if (fds->traces_calls)
		TRY(pace_calls(fds, *horizon, counts.calls, error));
	pace_wakeups(fds, *horizon, &counts);
	fds->polled_at = *horizon;
	if (!fds->sighter.was_refused)
		return 0;
	return note_announce_once(
		fds->capture, &fds->told_of_refusal,
		"the calls of some blocked threads could not be read, so what they waited on is not known: "
		"that takes the right to trace them (see kernel.yama.ptrace_scope), which sudo gives",
		error);
}

static bool switches_wake_us(const struct fds *fds)
{
	return !fds->switches.is_paused && plan_can_pause(fds->events->plan, PAUSE_SWITCH_WAKEUPS);
}

bool fds_wants_wakeups(const struct fds *fds)
{
	return fds && switches_wake_us(fds) && fds->fruitless < FRUITLESS_MAX;
}

uint64_t fds_deadline(const struct fds *fds)
{
	if (!fds)
		return CLOCK_NEVER;
	uint64_t due = MAX(capture_fd_request_due(fds->capture), fds->resume_at);
	if (!switches_wake_us(fds))
		due = MIN(due, fds->polled_at + POLL_INTERVAL);
	return MIN(due, fds->recheck_at ?: CLOCK_NEVER);
}
