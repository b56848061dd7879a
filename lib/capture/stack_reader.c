#include "lib/capture/stack_reader.h"

#include "base/hash.h"
#include "base/units.h"

#define BURST_MAX (20 * NS_PER_MS) /* the time that reads may take all at once */
#define INTERVAL_MIN NS_PER_MS
#define INTERVAL_MAX (8 * NS_PER_MS)
#define WATCH_MAX (100 * NS_PER_MS)

enum {
	BUDGET_SHARE = 10,   /* in the long run, reads take at most this part of the time */
	INTERVAL_SHARE = 8,  /* the part of the patience that may pass between drains */
	STEP_NS_MAX = 200,   /* more than it takes to unwind one frame */
	WATCH_INTERVALS = 4, /* each cut stack prolongs the watch by this many */
};

/* How many of the sighting's levels, from the outermost and up to `limit`, are still there. */
static uint32_t count_live_levels(struct live_stack *live, const struct sighting *sighting,
				  uint32_t limit)
{
	/* The innermost level has no callee. The rest are read inside out, as the window moves. */
	const struct unwind_frame *frames = sighting->frames.items;
	uint32_t kept = (uint32_t)MIN(sighting->frames.count - !!sighting->frames.count, limit);
	for (uint32_t level = kept; level-- > 0;)
		if (!live_stack_has_call(live, &frames[level], &frames[level + 1]))
			kept = level;
	return kept;
}

/* Unwinds into `reader->frames`. If that gives all the callers, the sample's frame is first. */
static struct live_result unwind_live(struct stack_reader *reader, const struct cut_stack *cut)
{
	struct unwind_frame *frames = reader->frames;
	frames[0] = cut->frames[cut->last];
	struct live_result result = live_stack_unwind(
		&reader->live, cut->input->last_registers,
		cut->last ? &cut->frames[cut->last - 1] : NULL, frames + 1, USER_FRAMES_MAX - 1);
	if (result.outcome == LIVE_ROOT_ONLY)
		memmove(frames, frames + 1, result.count * sizeof(*frames));
	result.count += result.outcome == LIVE_WHOLE;
	return result;
}

int stack_reader_read(struct stack_reader *reader, const struct cut_stack *cut,
		      const struct sighting *earlier, uint32_t link, struct sighting *read,
		      enum read_outcome *outcome)
{
	const struct capture_host *host = reader->host;
	struct live_stack *live = &reader->live;
	uint64_t began = host->now();
	live_stack_begin(live, host->read_memory, host->context, cut->tid, cut->input);

	/*
	 * Checking the frames that are known is cheaper than unwinding, and usually enough. With no
	 * budget left, only the start-up frames are checked.
	 */
	bool has_budget = reader->spent_until <= began + BURST_MAX * BUDGET_SHARE;
	bool is_linked = has_budget && link != NO_LINK;
	uint32_t kept =
		count_live_levels(live, earlier, is_linked ? UINT32_MAX : START_UP_FRAMES_MAX + 1);
	struct live_result unwound = {.outcome = LIVE_BROKEN};
	if (has_budget && kept <= link)
		unwound = unwind_live(reader, cut);
	uint32_t count = unwound.count;
	*outcome = count ? READ_UNWOUND : kept ? READ_CHECKED : READ_NOTHING;
	for (uint32_t level = 0; !count && level < kept; level++)
		reader->frames[kept - 1 - level] = earlier->frames.items[level];

	/* A read may seem slow only because we were preempted, so the charge for one is limited. */
	uint64_t ended = host->now();
	uint64_t charge_max = MAX(BURST_MAX / 4, (uint64_t)live->steps * STEP_NS_MAX);
	uint64_t charge = MIN(ended - began, charge_max);
	if (has_budget)
		reader->spent_until = MAX(reader->spent_until, began) + charge * BUDGET_SHARE;
	if (*outcome == READ_NOTHING)
		return 0;
	read->time = ended;
	read->is_read = true;
	read->link = 0;
	read->direct_from = unwound.outcome == LIVE_WHOLE ? count - 1 - unwound.direct : NO_LINK;
	return sighting_set(read, 0, reader->frames, count ?: kept);
}

void stack_reader_watch(struct stack_reader *reader, uint64_t now, uint64_t patience)
{
	/* The thread that needs the shortest interval decides, for as long as it keeps asking. */
	uint64_t interval = MIN(MAX(patience / INTERVAL_SHARE, INTERVAL_MIN), INTERVAL_MAX);
	if (interval <= reader->interval || now > reader->interval_set_at + 2 * INTERVAL_MAX) {
		reader->interval = interval;
		reader->interval_set_at = now;
	}
	reader->watch_until =
		MIN(MAX(reader->watch_until, now) + WATCH_INTERVALS * interval, now + WATCH_MAX);
}

uint64_t stack_reader_drain_due(const struct stack_reader *reader, uint64_t now)
{
	if (now >= reader->watch_until)
		return UINT64_MAX;
	/* Reads at even intervals could keep meeting a periodic program at the same point. */
	uint64_t delay = reader->interval / 3 + hash_u64(now) % reader->interval;
	/* When reads are costly, it is better to space them out than to run out of budget. */
	uint64_t reserve = BURST_MAX * BUDGET_SHARE / 2;
	return MAX(now + delay, reader->spent_until - MIN(reserve, reader->spent_until));
}
