#include "lib/capture/losses.h"

enum {
	THROTTLES_MAX = 4096
};

static int send_loss(struct losses *losses, uint32_t cpu, struct event_loss loss, uint64_t time,
		     struct error *error)
{
	static const struct event warm_up_note = {
		.type = EVENT_NOTE,
		.note.text =
			"records of mappings or forks were lost before the start, so some names may be missing; record with a larger -m"};
	struct sender *sender = losses->sender;
	if (loss.until < sender->start_time)
		return loss.kind == LOSS_TIMING ? sender_declare(sender, &warm_up_note, error) : 0;
	if (!sender->segments) {
		/* A loss is reported where it begins, and there is no segment to put it in yet. */
		struct event_loss *early = &losses->early[loss.kind];
		early->kind = loss.kind;
		early->until = MAX(early->until, loss.until);
		early->count += loss.count;
		early->lower_bound |= loss.lower_bound;
		return 0;
	}
	sender->counts.lost[loss.kind] += loss.count;
	loss.since = MAX(loss.since, sender->start_time);
	struct event event = {.type = EVENT_LOSS,
			      .cpu = cpu,
			      .time = MAX(time, sender->start_time),
			      .loss = loss};
	return sender_send(sender, &event, error);
}

int losses_send_early(struct losses *losses, struct error *error)
{
	for (enum loss_kind kind = 0; kind < LOSS_KIND_COUNT; kind++)
		if (losses->early[kind].until)
			TRY(send_loss(losses, EVENT_NO_CPU, losses->early[kind], 0, error));
	return 0;
}

int losses_take(struct losses *losses, enum loss_kind kind, const struct perf_record *record,
		struct error *error)
{
	const struct perf_loss *lost = &record->loss;
	/* A loss is taken whatever its time, which in a damaged record may not fit in the file. */
	const uint64_t latest = INT64_MAX;
	struct event_loss loss = {kind, MIN(lost->since, latest), MIN(lost->until, latest),
				  lost->count, lost->lower_bound};
	return send_loss(losses, record->cpu, loss, MIN(record->time, latest), error);
}

static int end_throttle(struct losses *losses, struct throttle *throttle, uint64_t time,
			struct error *error)
{
	struct throttle ended = *throttle;
	*throttle = losses->throttles.items[--losses->throttles.count];
	struct event_loss loss = {LOSS_THROTTLED, ended.since, MAX(time, ended.since), 1, true};
	return send_loss(losses, ended.cpu, loss, time, error);
}

int losses_take_throttle(struct losses *losses, const struct perf_record *record,
			 struct error *error)
{
	vector_for_each(throttle, &losses->throttles) {
		if (throttle->stream == record->stream) {
			TRY(end_throttle(losses, throttle, record->time, error));
			break;
		}
	}
	if (record->type == PERF_RECORD_UNTHROTTLE)
		return 0;
	/* A thread that exits while it is throttled leaves its entry behind. */
	if (losses->throttles.count == THROTTLES_MAX)
		TRY(losses_end_throttles(losses, record->time, error));
	return vector_append(&losses->throttles,
			     (struct throttle){record->stream, record->time, record->cpu});
}

int losses_end_throttles(struct losses *losses, uint64_t time, struct error *error)
{
	while (losses->throttles.count)
		TRY(end_throttle(losses, vector_last(&losses->throttles), time, error));
	return 0;
}
