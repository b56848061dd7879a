#include "lib/recording/spool.h"

#include "base/cursor.h"

enum {
	WORDS = sizeof(struct step) / sizeof(uint64_t)
};

_Static_assert(WORDS <= 64 && WORDS * sizeof(uint64_t) == sizeof(struct step),
	       "one word says which of the others changed");

int spool_add(void *context, const struct step *step, struct error *error UNUSED)
{
	struct spool *spool = context;
	const struct event *event = &step->event;
	uint64_t words[WORDS];
	uint64_t before[WORDS];
	uint64_t changed = 0;
	memcpy(words, step, sizeof(words));
	memcpy(before, &spool->last[event->type], sizeof(before));
	memcpy(&spool->last[event->type], words, sizeof(words));
	for (size_t i = 0; i < WORDS; i++)
		changed |= (uint64_t)(words[i] != before[i]) << i;
	buffer_add_u8(spool->bytes, (uint8_t)event->type);
	buffer_add_varint(spool->bytes, changed);
	for (; changed; changed &= changed - 1) {
		int i = __builtin_ctzll(changed);
		buffer_add_varint(spool->bytes, words[i] ^ before[i]);
	}
	for (uint32_t i = 0; event->type == EVENT_SAMPLE && i < event->sample.value_count; i++)
		buffer_add_varint(spool->bytes, event->sample.values[i]);
	return buffer_status(spool->bytes);
}

int spool_play(const struct buffer *bytes, const struct step_sink *sink, struct error *error)
{
	struct cursor in = cursor_over(bytes->bytes, bytes->size);
	uint64_t last[EVENT_TYPE_COUNT][WORDS] = {0};
	uint64_t values[EVENT_VALUES_MAX];
	while (in.left) {
		uint64_t *words = last[cursor_u8(&in)];
		for (uint64_t changed = cursor_varint(&in); changed; changed &= changed - 1)
			words[__builtin_ctzll(changed)] ^= cursor_varint(&in);
		struct step step;
		memcpy(&step, words, sizeof(step));
		if (step.event.type == EVENT_SAMPLE) {
			for (uint32_t i = 0; i < step.event.sample.value_count; i++)
				values[i] = cursor_varint(&in);
			step.event.sample.values = values;
		}
		TRY(sink->take(sink->context, &step, error));
	}
	return 0;
}
