#include "record/waits/waits.h"

#include "base/clock.h"
#include "base/units.h"
#include "record/notes.h"
#include "record/procfs.h"
#include "record/target/seed.h"
#include "record/time_budget.h"
#include "record/waits/snapshot.h"
#include "record/waits/storm.h"

/* A wait that is longer than the sum of these two is sure to get a snapshot. */
#define SNAPSHOT_INTERVAL (6 * NS_PER_MS)
#define SNAPSHOT_AGE (2 * NS_PER_MS)

struct waits {
	struct capture *capture;
	struct events *events;
	bool snapshots;
	struct storm storm;
	bool told_of_storm;
	bool told_of_wakers;
	bool told_of_refusal;
	bool told_of_proc;
	bool has_proc;
	struct time_budget budget;
	uint64_t deadline;
	struct snapshot_reader reader;
};

struct waits *waits_create(struct events *events, bool snapshots)
{
	struct capture *capture = events->capture;
	struct capture_probe probe = {
		.read_times = thread_read_times,
		.read_comm = thread_read_comm,
		.seed_mappings = seed_mappings_again,
		.snapshots = snapshots,
	};
	struct waits *waits = calloc(1, sizeof(*waits));
	bool has_proc = procfs_is_ours();
	if (!waits || (has_proc && capture_set_probe(capture, probe) < 0)) {
		free(waits);
		return NULL;
	}
	waits->capture = capture;
	waits->events = events;
	waits->snapshots = snapshots;
	waits->has_proc = has_proc;
	return waits;
}

void waits_destroy(struct waits *waits)
{
	free(waits);
}

static int watch_for_storm(struct waits *waits, uint64_t horizon, struct error *error)
{
	struct capture_counts counts = capture_counts(waits->capture);
	/* Nearly all records that a light ring loses are switches, and a switch has two records. */
	uint64_t switches = MAX(counts.switches, counts.wakings) + counts.lost[LOSS_TIMING] / 2;
	if (storm_update(&waits->storm, horizon, switches, counts.lost[LOSS_STACKS])) {
		bool active = waits->storm.active;
		uint64_t before = clock_now();
		events_set_storm(waits->events, active);
		capture_set_subsampling(waits->capture, active, active ? before : clock_now());
	}
	if (!waits->storm.active || !capture_started(waits->capture))
		return 0;
	TRY(note_announce_once(
		waits->capture, &waits->told_of_storm,
		"switches came too fast for each to get a stack, so stack capture was thinned: "
		"that changes no total, long waits keep their stacks, and short ones share a fair draw",
		error));
	if (!counts.wakings)
		return 0;
	return note_announce_once(
		waits->capture, &waits->told_of_wakers,
		"while stack capture was thinned, every waker was recorded but few of their stacks: "
		"a short wait's waker stack is an estimate, and a long wait's may be missing",
		error);
}

static int take_snapshots(struct waits *waits, uint64_t horizon, struct error *error)
{
	struct capture_wait wait;
	time_budget_begin_round(&waits->budget);
	while (time_budget_allows(&waits->budget) &&
	       capture_next_wait(waits->capture, horizon - SNAPSHOT_AGE, &wait)) {
		struct capture_snapshot snapshot;
		if (snapshot_read(&waits->reader, wait, &snapshot)) {
			TRY(capture_drain(waits->capture, snapshot.ended, error));
			TRY(capture_take_snapshot(waits->capture, &snapshot, error));
		}
	}
	if (time_budget_end_round(&waits->budget))
		waits->deadline = horizon;
	else if (!waits->events->plan->switch_stacks || waits->storm.active ||
		 capture_has_waits(waits->capture))
		waits->deadline = MIN(waits->deadline, horizon + SNAPSHOT_INTERVAL);
	if (!waits->reader.was_refused)
		return 0;
	return note_announce_once(
		waits->capture, &waits->told_of_refusal,
		"some blocked threads could not be read, so their waits have no stack: that takes "
		"the right to trace them (see kernel.yama.ptrace_scope), which sudo gives",
		error);
}

/*
 * Readings of the threads' times are dated by the last drain, so the rings are drained just before.
 */
static int read_times(struct waits *waits, uint64_t horizon, struct error *error)
{
	if (horizon >= capture_times_due(waits->capture)) {
		uint64_t now = clock_now();
		TRY(capture_drain(waits->capture, now, error));
		TRY(capture_poll_times(waits->capture, now, false, error));
	}
	waits->deadline = capture_times_due(waits->capture);
	return 0;
}

int waits_poll(struct waits *waits, uint64_t horizon, struct error *error)
{
	if (plan_reacts_to_storms(waits->events->plan))
		TRY(watch_for_storm(waits, horizon, error));
	if (!waits->has_proc) {
		waits->deadline = CLOCK_NEVER;
		return note_announce_once(
			waits->capture, &waits->told_of_proc,
			"/proc is not this PID namespace's, so there are no snapshots of blocked "
			"threads and no queue totals; mount it, as 'unshare --mount-proc' does",
			error);
	}
	TRY(capture_recover(waits->capture, horizon, error));
	TRY(read_times(waits, horizon, error));
	return waits->snapshots ? take_snapshots(waits, horizon, error) : 0;
}

uint64_t waits_deadline(const struct waits *waits)
{
	return waits->deadline;
}

int waits_finish(struct waits *waits, uint64_t horizon, struct error *error)
{
	return capture_poll_times(waits->capture, horizon, true, error);
}
