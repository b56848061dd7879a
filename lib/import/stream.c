#include "import/stream.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/budget.h"

struct byte_stream byte_stream_from_fd(int fd)
{
	return (struct byte_stream){.fd = fd};
}

struct byte_stream byte_stream_from_memory(const void *bytes, size_t size)
{
	return (struct byte_stream){
		.window = cursor_over(bytes, size), .ended = true, .fd = -1, .given = size};
}

void byte_stream_deinit(struct byte_stream *stream)
{
	if (stream->filter && stream->filter->deinit)
		stream->filter->deinit(stream->filter_state);
	if (stream->inner)
		byte_stream_deinit(stream->inner);
	free(stream->inner);
	buffer_deinit(&stream->held);
}

static int read_some(struct byte_stream *stream, struct error *error)
{
	uint8_t *room = buffer_room(&stream->held, STREAM_READ_SIZE);
	if (!room)
		return error_no_memory(error);
	ssize_t size = read(stream->fd, room, STREAM_READ_SIZE);
	if (size < 0)
		return errno == EINTR ? 1 : error_from_errno(error, "cannot read it");
	stream->held.size += (size_t)size;
	return size > 0;
}

uint64_t byte_stream_position(const struct byte_stream *stream)
{
	while (stream->inner)
		stream = stream->inner;
	uint64_t reached = stream->given - stream->window.left + STREAM_READ_SIZE;
	return MAX(MIN(reached, stream->given), stream->read_directly);
}

uint64_t byte_stream_stored(const struct byte_stream *stream)
{
	return stream->unlimited ? BUDGET_UNLIMITED : byte_stream_position(stream);
}

int byte_stream_fill(struct byte_stream *stream, size_t wanted, struct error *error)
{
	struct buffer *held = &stream->held;
	if (stream->window.left >= wanted || stream->ended)
		return 0;
	if (stream->window.left)
		memmove(held->bytes, stream->window.at, stream->window.left);
	held->size = stream->window.left;
	int more = 1;
	while (more > 0 && held->size < wanted && !held->failed)
		more = stream->filter ? stream->filter->pull(stream->filter_state, stream->inner,
							     held, error)
				      : read_some(stream, error);
	stream->given += held->size - stream->window.left;
	stream->window = cursor_over(held->bytes, held->size);
	stream->ended = more == 0;
	stream->cut = stream->inner && stream->inner->cut;
	if (held->failed)
		return error_no_memory(error);
	TRY(more);
	return budget_check_unpacked(stream->given, byte_stream_stored(stream), error);
}

int byte_stream_filter(struct byte_stream *stream, const struct stream_filter *filter,
		       struct error *error)
{
	/* The filter's state follows the inner stream, in one allocation. */
	struct byte_stream *inner = calloc(1, sizeof(*inner) + filter->state_size);
	if (!inner)
		return error_no_memory(error);
	*inner = *stream;
	*stream = (struct byte_stream){.unlimited = inner->unlimited,
				       .fd = -1,
				       .filter = filter,
				       .filter_state = inner + 1,
				       .inner = inner};
	return 0;
}
