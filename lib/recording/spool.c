#include "lib/recording/spool.h"

#include "base/cleanup.h"
#include "base/cursor.h"
#include "base/file.h"

enum {
	WORDS = sizeof(struct step) / sizeof(uint64_t),
	BLOCK_SIZE = 4 << 20,
	TEXTS_MAX = 2,
};

_Static_assert(WORDS <= 64 && WORDS * sizeof(uint64_t) == sizeof(struct step),
	       "one word says which of the others changed");

static int write_block(struct spool *spool)
{
	struct buffer *block = &spool->latest;
	if (!spool->file_blocks) {
		spool->fd = file_create_temporary();
		TRY(spool->fd);
	}
	spool->file_blocks++;
	TRY(file_write_all(spool->fd, &block->size, sizeof(block->size)));
	TRY(file_write_all(spool->fd, block->bytes, block->size));
	buffer_clear(block);
	return 0;
}

/* Lists the strings that are kept by value, since ever new ones may come. Returns how many. */
static size_t find_texts(struct event *event, const char **texts[TEXTS_MAX])
{
	if (event->type == EVENT_ARGV) {
		texts[0] = &event->argv.text;
		return 1;
	}
	if (event->type != EVENT_WAIT_FD)
		return 0;
	texts[0] = &event->wait_fd.call;
	texts[1] = &event->wait_fd.name;
	return 2;
}

static void add_texts(struct buffer *out, struct event event)
{
	const char **texts[TEXTS_MAX];
	for (size_t i = 0, count = find_texts(&event, texts); i < count; i++) {
		buffer_add_text(out, *texts[i] ?: "");
		buffer_add_u8(out, 0);
	}
}

int spool_add(struct spool *spool, const struct step *step, struct error *error)
{
	struct buffer *out = &spool->latest;
	const struct event *event = &step->event;
	uint64_t words[WORDS];
	uint64_t before[WORDS];
	uint64_t changed = 0;
	memcpy(words, step, sizeof(words));
	memcpy(before, &spool->last[event->type], sizeof(before));
	memcpy(&spool->last[event->type], words, sizeof(words));
	for (size_t i = 0; i < WORDS; i++)
		changed |= (uint64_t)(words[i] != before[i]) << i;
	buffer_add_u8(out, (uint8_t)event->type);
	buffer_add_varint(out, changed);
	for (; changed; changed &= changed - 1) {
		int i = __builtin_ctzll(changed);
		buffer_add_varint(out, words[i] ^ before[i]);
	}
	for (uint32_t i = 0; event->type == EVENT_SAMPLE && i < event->sample.value_count; i++)
		buffer_add_varint(out, event->sample.values[i]);
	add_texts(out, *event);
	TRY(buffer_status(out));
	int result = out->size < BLOCK_SIZE ? 0 : write_block(spool);
	return result < 0 ? file_explain_temporary(result, error) : 0;
}

static int play_block(const struct buffer *block, uint64_t last[EVENT_TYPE_COUNT][WORDS],
		      const struct step_sink *sink, struct error *error)
{
	struct cursor in = cursor_over(block->bytes, block->size);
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
		const char **texts[TEXTS_MAX];
		for (size_t i = 0, count = find_texts(&step.event, texts); i < count; i++)
			*texts[i] = cursor_string(&in);
		TRY(sink->take(sink->context, &step, error));
	}
	return 0;
}

static int read_exactly(int fd, void *bytes, size_t size, struct error *error)
{
	ssize_t result = file_read_fully(fd, bytes, size);
	if (result == (ssize_t)size)
		return 0;
	int number = result < 0 ? (int)-result : EIO;
	return error_set(error, number, "cannot read the events kept for a second pass: %s",
			 strerror(number));
}

static int read_block(int fd, struct buffer *block, struct error *error)
{
	size_t size;
	TRY(read_exactly(fd, &size, sizeof(size), error));
	buffer_clear(block);
	if (!buffer_room(block, size))
		return -ENOMEM;
	block->size = size;
	return read_exactly(fd, block->bytes, size, error);
}

int spool_play(const struct spool *spool, struct progress *progress, const struct step_sink *sink,
	       struct error *error)
{
	uint64_t last[EVENT_TYPE_COUNT][WORDS] = {0};
	CLEANUP(buffer_deinit) struct buffer block = {0};
	if (spool->file_blocks && lseek(spool->fd, 0, SEEK_SET) < 0)
		return error_from_errno(error, "cannot read the events kept for a second pass");
	progress->total = spool->file_blocks + 1;
	for (size_t i = 0; i < spool->file_blocks; i++) {
		progress_update(progress, i);
		TRY(read_block(spool->fd, &block, error));
		TRY(play_block(&block, last, sink, error));
	}
	return play_block(&spool->latest, last, sink, error);
}

void spool_deinit(struct spool *spool)
{
	if (spool->file_blocks)
		close(spool->fd);
	buffer_deinit(&spool->latest);
}
