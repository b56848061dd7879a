#include "lib/capture/steadiness.h"

#include "base/units.h"

/* How long a frame that is new is expected to stay. */
#define FIRST_LIFE (8 * NS_PER_MS)

enum {
	/* The time between two sightings may be this part of a frame's expected life. */
	LIFE_SHARE = 3,
	/*
	 * After an absence of D, the expected life is D, and it grows by this part of the time that
	 * passes. Sightings a millisecond apart must then agree about 70 times in a row. So a
	 * caller that briefly interrupts another at random is mistaken for it in under 1% of their
	 * samples, however often it comes.
	 */
	RECOVERY_SHARE = 32,
};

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
	for (uint32_t first = at; at < count; at++) {
		struct steady_level old = levels[at];
		levels[at] = (struct steady_level){.frame = frames[at], .since = now};
		if (old.frame.sp != frames[at].sp && at > first)
			continue;
		levels[at].unsteady_at = old.unsteady_at;
		if (at > first || at >= steadiness->depth)
			continue;
		levels[at].previous_pc = old.frame.pc;
		int64_t backdated = (int64_t)(now - RECOVERY_SHARE * (now - old.since)) | 1;
		if (old.previous_pc == frames[at].pc &&
		    (!old.unsteady_at || backdated > old.unsteady_at))
			levels[at].unsteady_at = backdated;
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
	bool is_same = level < steadiness->depth && frames_are_same(&known->frame, frame);
	return MAX(FIRST_LIFE, is_same ? 2 * (steadiness->time - known->since) : 0) / LIFE_SHARE;
}
