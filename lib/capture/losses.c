/* Rings that overflowed, and pauses in sampling. */
#include "lib/capture/state.h"

enum {
	THROTTLES_MAX = 4096
};

/* A loss is met where it begins, which may be before there is a segment to put it in. */
static void keep_for_start(struct capture *capture, struct event_loss loss)
{
	struct event_loss *early = &capture->early_losses[loss.kind];
	early->kind = loss.kind;
	early->until = MAX(early->until, loss.until);
	early->count += loss.count;
	early->lower_bound |= loss.lower_bound;
}

static int send_loss(struct capture *capture, uint32_t cpu, struct event_loss loss, uint64_t time,
		     struct error *error)
{
	static const char warm_up_note[] =
		"records of mappings or forks were lost before the start, so some names may be missing; record with a larger -m";
	if (loss.until < capture->start_time)
		return loss.kind == LOSS_TIMING ? capture_note(capture, warm_up_note, error) : 0;
	if (!capture->segments) {
		keep_for_start(capture, loss);
		return 0;
	}
	capture->counts.lost[loss.kind] += loss.count;
	loss.since = MAX(loss.since, capture->start_time);
	struct event event = {.type = EVENT_LOSS,
			      .cpu = cpu,
			      .time = MAX(time, capture->start_time),
			      .loss = loss};
	return capture_send(capture, &event, error);
}

int losses_send_early(struct capture *capture, struct error *error)
{
	for (enum loss_kind kind = 0; kind < LOSS_KIND_COUNT; kind++)
		if (capture->early_losses[kind].until)
			TRY(send_loss(capture, EVENT_NO_CPU, capture->early_losses[kind], 0,
				      error));
	return 0;
}

int losses_take(struct capture *capture, enum loss_kind kind, const struct perf_record *record,
		struct error *error)
{
	const struct perf_loss *lost = &record->loss;
	if (kind == LOSS_TIMING && lost->until > capture->doubt_until) {
		/* Any thread may have switched unseen. A snapshot can tell that one is blocked. */
		capture->doubt_until = lost->until;
		for (size_t at = 0; at < capture->tasks.threads.count; at++) {
			struct thread *thread = thread_of(capture->tasks.threads.items[at]);
			thread->pending.present = false;
			TRY(snapshots_consider(capture, thread));
		}
	}
	struct event_loss loss = {kind, lost->since, lost->until, lost->count, lost->lower_bound};
	return send_loss(capture, record->cpu, loss, record->time, error);
}

static int end_throttle(struct capture *capture, struct throttle *throttle, uint64_t time,
			struct error *error)
{
	struct throttle ended = *throttle;
	*throttle = capture->throttles.items[--capture->throttles.count];
	struct event_loss loss = {LOSS_THROTTLED, ended.since, MAX(time, ended.since), 1, true};
	return send_loss(capture, ended.cpu, loss, time, error);
}

int losses_take_throttle(struct capture *capture, const struct perf_record *record,
			 struct error *error)
{
	vector_for_each(throttle, &capture->throttles) {
		if (throttle->stream == record->stream) {
			TRY(end_throttle(capture, throttle, record->time, error));
			break;
		}
	}
	if (record->type == PERF_RECORD_UNTHROTTLE)
		return 0;
	/* A thread that exits while it is throttled leaves its entry behind. */
	if (capture->throttles.count == THROTTLES_MAX)
		TRY(losses_finish(capture, record->time, error));
	return vector_append(&capture->throttles,
			     (struct throttle){record->stream, record->time, record->cpu});
}

int losses_finish(struct capture *capture, uint64_t time, struct error *error)
{
	while (capture->throttles.count)
		TRY(end_throttle(capture, vector_last(&capture->throttles), time, error));
	return 0;
}
