#include "record/output/recent_past.h"

static const struct kept_chunk *second_segment(const struct recent_past *past)
{
	const struct kept_chunk *kept = past->first ? past->first->next : NULL;
	while (kept && !kept->chunk.opens_segment)
		kept = kept->next;
	return kept;
}

static void forget_up_to(struct recent_past *past, const struct kept_chunk *survivor)
{
	while (past->first != survivor) {
		struct kept_chunk *oldest = past->first;
		past->first = oldest->next;
		past->size -= oldest->chunk.size;
		free(oldest);
	}
}

static int append(struct recent_past *past, const struct output_chunk *chunk)
{
	struct kept_chunk *kept = malloc(sizeof(*kept) + chunk->size);
	if (!kept)
		return -ENOMEM;
	*kept = (struct kept_chunk){.chunk = *chunk};
	kept->chunk.bytes = memcpy(kept->bytes, chunk->bytes, chunk->size);
	*(past->first ? &past->last->next : &past->first) = kept;
	past->last = kept;
	past->size += chunk->size;
	return 0;
}

int recent_past_add(struct recent_past *past, const struct output_chunk *chunk)
{
	if (chunk->place.ending != OUTPUT_ENDS_FILE)
		TRY(append(past, chunk));
	past->until = chunk->place.until;
	for (const struct kept_chunk *second; (second = second_segment(past));) {
		bool enough = second->chunk.place.since + past->span <= past->until;
		if (!enough && past->size <= past->size_max)
			break;
		past->overflowed |= !enough;
		forget_up_to(past, second);
	}
	return 0;
}

void recent_past_deinit(struct recent_past *past)
{
	forget_up_to(past, NULL);
}
