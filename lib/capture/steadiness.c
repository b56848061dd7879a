#include "lib/capture/steadiness.h"

#include "base/units.h"

/* How long a frame that is new is expected to stay. */
#define FIRST_LIFE (6 * NS_PER_MS)
#define SIGHTING_INTERVAL NS_PER_MS /* when stacks change often */

enum {
	/* The time between two sightings may be this part of a frame's expected life. */
	LIFE_SHARE = 2,
	/*
	 * After an absence of D, the expected life is D, and it grows by this part of the time that
	 * passes. Sightings a millisecond apart must then agree about 100 times in a row. So a
	 * caller that briefly interrupts another at random is mistaken for it in under 1% of their
	 * samples, however often it comes.
	 */
	RECOVERY_SHARE = 48,
};

/* Puts another frame at a level whose callers have not changed. */
static void replace(struct steady_level *level, const struct unwind_frame *frame, uint64_t now)
{
	/* A frame that was seen just once may have stayed for no time at all. */
	uint64_t absence = now - level->since - MIN(now - level->since, SIGHTING_INTERVAL);
	int64_t backdated = (int64_t)(now - RECOVERY_SHARE * absence) ?: -1;
	if (frame->pc == level->previous_pc &&
	    (!level->unsteady_at || backdated > level->unsteady_at))
		level->unsteady_at = backdated;
	*level = (struct steady_level){*frame, now, level->frame.pc, level->unsteady_at};
}

int steadiness_see(struct steadiness *steadiness, const struct sighting *sighting)
{
	uint32_t count = sighting->link, at = 0;
	uint64_t now = steadiness->time = MAX(steadiness->time, sighting->time);
	if (steadiness->levels.count < count)
		TRY(vector_resize(&steadiness->levels, count));
	struct steady_level *levels = steadiness->levels.items;
	const struct unwind_frame *frames = sighting->frames.items;
	while (at < MIN(count, steadiness->depth) &&
	       frames_are_same(&levels[at].frame, &frames[at]))
		at++;
	if (at == count)
		return 0;
	bool is_replaced = at < steadiness->depth;
	if (is_replaced)
		replace(&levels[at], &frames[at], now);
	/* A change among its callers says nothing about how steady a place is. */
	for (at += is_replaced; at < count; at++) {
		if (levels[at].frame.sp != frames[at].sp)
			levels[at] = (struct steady_level){.since = now};
		levels[at].frame = frames[at];
		levels[at].previous_pc = 0;
	}
	steadiness->depth = count;
	return 0;
}

uint64_t steadiness_patience(const struct steadiness *steadiness, uint32_t level,
			     const struct unwind_frame *frame)
{
	if (level >= steadiness->levels.count)
		return FIRST_LIFE / LIFE_SHARE;
	const struct steady_level *known = &steadiness->levels.items[level];
	int64_t calm = (int64_t)steadiness->time - known->unsteady_at;
	if (known->unsteady_at)
		return (uint64_t)calm / RECOVERY_SHARE / LIFE_SHARE;
	uint64_t age = frames_are_same(&known->frame, frame) ? steadiness->time - known->since : 0;
	return MAX(FIRST_LIFE, age) / LIFE_SHARE;
}
