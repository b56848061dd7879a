#include "lib/import/pprof/message.h"

#include <stdlib.h>

#include "base/budget.h"

enum {
	READ_STEP = 1 << 20,
	MALLOC_OVERHEAD = 16,
};

/*
 * A profile is decoded whole, so it gets less room than an input that streams. Real ones compress
 * about tenfold at most, and grow as much again when they are decoded.
 */
static uint64_t budget_encoded(uint64_t stored)
{
	return (32 << 20) + 100 * stored;
}

static uint64_t budget_decoded(uint64_t stored)
{
	return (32 << 20) + 800 * stored;
}

/* protobuf-c says only that it failed, so its allocator keeps the reason. */
struct allocations {
	uint64_t left;
	int failure;
};

static void *allocate(void *context, size_t size)
{
	struct allocations *allocations = context;
	if (size + MALLOC_OVERHEAD > allocations->left) {
		allocations->failure = -E2BIG;
		return NULL;
	}
	allocations->left -= size + MALLOC_OVERHEAD;
	void *memory = malloc(MAX(size, 1));
	if (!memory)
		allocations->failure = -ENOMEM;
	return memory;
}

static void release(void *context UNUSED, void *memory)
{
	free(memory);
}

int pprof_malformed(struct error *error, const char *cause)
{
	return error_set(error, EINVAL, "it is a malformed pprof profile: %s", cause);
}

int pprof_message_decode(struct pprof_message *message, struct byte_stream *stream,
			 struct error *error)
{
	while (!stream->ended) {
		TRY(byte_stream_fill(stream, stream->window.left + READ_STEP, error));
		uint64_t stored = byte_stream_stored(stream);
		if (stream->window.left > budget_encoded(stored))
			return budget_refuse(budget_encoded(stored), "bytes of pprof profile",
					     stored, error);
	}
	message->stored = byte_stream_stored(stream);
	struct allocations allocations = {.left = budget_decoded(message->stored)};
	ProtobufCAllocator allocator = {allocate, release, &allocations};
	message->profile =
		pprof__profile__unpack(&allocator, stream->window.left, stream->window.at);
	byte_stream_consume(stream, stream->window.left);
	if (allocations.failure == -ENOMEM)
		return error_no_memory(error);
	if (allocations.failure)
		return budget_refuse(budget_decoded(message->stored),
				     "bytes of decoded pprof profile", message->stored, error);
	if (!message->profile)
		return error_set(error, EINVAL, "it is a pprof profile that is %s",
				 stream->cut ? "cut short, or whose compression is damaged"
					     : "cut short or damaged");
	return 0;
}

int pprof_message_text(struct pprof_message *message, int64_t index, struct span *text,
		       struct error *error)
{
	*text = span_of("");
	if ((uint64_t)index >= message->profile->n_strings)
		return pprof_malformed(error, "it uses a string that it lacks, as if cut short");
	/* One long string can be used any number of times. */
	*text = span_of(message->profile->strings[index]);
	message->text_used += text->size;
	return budget_check_unpacked(message->text_used, message->stored, error);
}

void pprof_message_deinit(struct pprof_message *message)
{
	ProtobufCAllocator allocator = {.free = release};
	if (message->profile)
		pprof__profile__free_unpacked(message->profile, &allocator);
}
