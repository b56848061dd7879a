#include "lib/capture/sighting.h"

int sighting_set(struct sighting *sighting, uint32_t level, const struct unwind_frame *frames,
		 uint32_t count)
{
	TRY(vector_reserve(&sighting->frames, level + count));
	struct unwind_frame *kept = sighting->frames.items;
	for (uint64_t above = UINT64_MAX; count-- > 0; above = frames[count].sp) {
		if (!frames[count].sp || frames[count].sp >= above)
			break;
		/* A tag is valid for one segment, and a sighting may outlive that. */
		kept[level++] = (struct unwind_frame){frames[count].pc, frames[count].sp, 0};
	}
	sighting->frames.count = level;
	return 0;
}

uint32_t sighting_shared(const struct sighting *a, const struct sighting *b)
{
	uint32_t level = 0;
	while (level < MIN(a->frames.count, b->frames.count) &&
	       frames_are_same(&a->frames.items[level], &b->frames.items[level]))
		level++;
	return level;
}

uint32_t sighting_link(const struct sighting *sighting, const struct unwind_frame *frames,
		       uint32_t count)
{
	const struct unwind_frame *seen = sighting->frames.items;
	uint32_t level = 0;
	while (level < sighting->frames.count && seen[level].sp > frames[0].sp)
		level++;
	if (level < count || level == sighting->frames.count ||
	    !frames_are_same(&seen[level], &frames[0]))
		return NO_LINK;
	for (uint32_t out = 1; out < count; out++)
		if (seen[level - out].pc != frames[out].pc)
			return NO_LINK;
	return level;
}
