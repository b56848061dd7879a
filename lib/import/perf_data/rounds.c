#include "lib/import/perf_data/rounds.h"

enum {
	ROUND_BYTES_MAX = 512 << 20,
	HELD_MAX = 8 << 20,
};

static int compare_held(const void *left, const void *right)
{
	const struct held_record *a = left;
	const struct held_record *b = right;
	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return a->round != b->round ? COMPARE(a->round, b->round) : COMPARE(a->offset, b->offset);
}

int rounds_end_round(struct rounds *rounds, struct error *error)
{
	vector_sort(&rounds->held, compare_held);
	size_t kept = 0;
	vector_for_each(held, &rounds->held) {
		const uint8_t *bytes = rounds->bytes[held->round % 2].bytes + held->offset;
		if (held->time <= rounds->safe_until)
			TRY(rounds->take(rounds->context, cursor_over(bytes, held->size), error));
		else
			rounds->held.items[kept++] = *held;
	}
	rounds->held.count = kept;
	rounds->safe_until = rounds->latest;
	buffer_clear(&rounds->bytes[++rounds->round % 2]);
	return 0;
}

int rounds_add(struct rounds *rounds, uint64_t time, struct cursor record, struct error *error)
{
	if (rounds_size(rounds) > ROUND_BYTES_MAX || rounds->held.count >= HELD_MAX) {
		rounds->overflowed = true;
		TRY(rounds_end_round(rounds, error));
	}
	struct buffer *bytes = &rounds->bytes[rounds->round % 2];
	struct held_record held = {time, rounds->round, (uint32_t)bytes->size,
				   (uint16_t)record.left};
	buffer_add(bytes, record.at, record.left);
	rounds->latest = MAX(rounds->latest, time);
	TRY(buffer_status(bytes));
	return vector_append(&rounds->held, held);
}

int rounds_finish(struct rounds *rounds, struct error *error)
{
	rounds->safe_until = UINT64_MAX;
	return rounds_end_round(rounds, error);
}

void rounds_deinit(struct rounds *rounds)
{
	vector_deinit(&rounds->held);
	buffer_deinit(&rounds->bytes[0]);
	buffer_deinit(&rounds->bytes[1]);
}
