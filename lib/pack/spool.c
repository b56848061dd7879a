#include "lib/pack/spool.h"

enum {
	WORDS = sizeof(struct spooled) / sizeof(uint64_t)
};

_Static_assert(WORDS <= 64 && WORDS * sizeof(uint64_t) == sizeof(struct spooled),
	       "one word says which of the others changed");

int spool_add(struct spool *spool, const struct spooled *item)
{
	const struct event *event = &item->event;
	uint64_t words[WORDS];
	uint64_t before[WORDS];
	uint64_t changed = 0;
	memcpy(words, item, sizeof(words));
	memcpy(before, &spool->last[event->type], sizeof(before));
	memcpy(&spool->last[event->type], words, sizeof(words));
	for (size_t i = 0; i < WORDS; i++)
		changed |= (uint64_t)(words[i] != before[i]) << i;
	buffer_add_u8(&spool->bytes, (uint8_t)event->type);
	buffer_add_varint(&spool->bytes, changed);
	for (size_t i = 0; i < WORDS; i++)
		if (changed >> i & 1)
			buffer_add_varint(&spool->bytes, words[i] ^ before[i]);
	for (uint32_t i = 0; event->type == EVENT_SAMPLE && i < event->sample.value_count; i++)
		buffer_add_varint(&spool->bytes, event->sample.values[i]);
	return buffer_status(&spool->bytes);
}

void spool_deinit(struct spool *spool)
{
	buffer_deinit(&spool->bytes);
}

void spool_play(const struct spool *spool, struct spool_player *player)
{
	memset(player, 0, sizeof(*player));
	player->cursor = cursor_over(spool->bytes.bytes, spool->bytes.size);
}

bool spool_next(struct spool_player *player, struct spooled *item)
{
	if (!player->cursor.left)
		return false;
	struct spooled *last = &player->last[cursor_u8(&player->cursor)];
	uint64_t changed = cursor_varint(&player->cursor);
	uint64_t words[WORDS];
	memcpy(words, last, sizeof(words));
	for (size_t i = 0; i < WORDS; i++)
		if (changed >> i & 1)
			words[i] ^= cursor_varint(&player->cursor);
	memcpy(last, words, sizeof(words));
	*item = *last;
	if (item->event.type == EVENT_SAMPLE) {
		for (uint32_t i = 0; i < item->event.sample.value_count; i++)
			player->values[i] = cursor_varint(&player->cursor);
		item->event.sample.values = player->values;
	}
	return true;
}
