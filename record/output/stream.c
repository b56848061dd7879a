#include "record/output/stream.h"

static int report_stall(struct stream *stream, uint64_t time, struct error *error)
{
	struct event loss = {
		.type = EVENT_LOSS,
		.cpu = EVENT_NO_CPU,
		.time = time,
		.loss = {.kind = LOSS_OUTPUT,
			 .since = stream->marked,
			 .until = time,
			 .count = stream->dropped},
	};
	stream->dropped_before += stream->dropped;
	stream->dropped = 0;
	stream->state = STREAM_FLOWING;
	return event_send(stream->encoder_sink, &loss, error);
}

static int push(struct stream *stream, enum output_ending ending, struct error *error)
{
	struct output_place place = {stream->began, stream->marked, ending};
	return output_push(stream->output, stream->encoder, place, error);
}

/*
 * The end record gets a chunk of its own, so that the flight recorder can leave it out of later
 * dumps.
 */
static int write_file_end(struct stream *stream, uint64_t time, struct error *error)
{
	struct event end = {.type = EVENT_END, .cpu = EVENT_NO_CPU, .time = time};
	stream->ending_file = false;
	stream->marked = time;
	TRY(event_send(stream->encoder_sink, &end, error));
	return push(stream, OUTPUT_ENDS_FILE, error);
}

static int begin_segment(struct stream *stream, const struct event *event, struct error *error)
{
	TRY(stream_cut(stream, error));
	if (stream->ending_file)
		TRY(write_file_end(stream, event->time, error));
	stream->segment_size = 0;
	stream->modules = 0;
	TRY(event_send(stream->encoder_sink, event, error));
	if (stream_is_stalled(stream))
		TRY(report_stall(stream, event->time, error));
	stream->began = stream->marked = event->time;
	return 0;
}

static int take_event(void *context, const struct event *event, struct error *error)
{
	struct stream *stream = context;
	if (unlikely(event->type == EVENT_SEGMENT && stream->state != STREAM_STALLED))
		return begin_segment(stream, event, error);
	if (unlikely(stream_is_stalled(stream))) {
		stream->dropped += event_is_timed(event->type) && event->type != EVENT_MARK;
		return 0;
	}
	if (event->type == EVENT_MARK || event->type == EVENT_END)
		stream->marked = event->time;
	stream->modules += event->type == EVENT_MODULE;
	stream->ended = event->type == EVENT_END;
	return event_send(stream->encoder_sink, event, error);
}

static int take_chain(void *context, const struct event_chain *chain, struct error *error)
{
	struct stream *stream = context;
	return stream_is_stalled(stream) ? 0 : event_send_chain(stream->encoder_sink, chain, error);
}

int stream_init(struct stream *stream, struct output *output, struct stream_limits limits,
		struct error *error)
{
	*stream = (struct stream){
		.sink = {.take = take_event, .context = stream, .take_chain = take_chain},
		.limits = limits,
		.output = output,
		.encoder = format_encoder_create(),
	};
	if (!stream->encoder)
		return error_no_memory(error);
	stream->encoder_sink = format_encoder_sink(stream->encoder);
	return 0;
}

void stream_deinit(struct stream *stream)
{
	format_encoder_destroy(TAKE(stream->encoder));
}

int stream_cut(struct stream *stream, struct error *error)
{
	size_t pending = format_encoder_pending(stream->encoder);
	stream->segment_size += pending;
	return pending ? push(stream, stream->ended ? OUTPUT_ENDS_RECORDING : OUTPUT_GOES_ON, error)
		       : 0;
}

int stream_end_chunk(struct stream *stream, bool *needs_segment, struct error *error)
{
	TRY(stream_cut(stream, error));
	struct output_status status;
	TRY(output_check(stream->output, &status, error));
	/* Resuming only at half the limit keeps the stream from stalling again at once. */
	if (status.queued > stream->limits.queue)
		stream->state = STREAM_STALLED;
	else if (status.queued <= stream->limits.queue / 2)
		stream_resume(stream);
	*needs_segment =
		stream->state == STREAM_RESUMING ||
		(stream->state == STREAM_FLOWING && stream->segment_size >= stream->limits.segment);
	return 0;
}

void stream_resume(struct stream *stream)
{
	if (stream->state == STREAM_STALLED)
		stream->state = STREAM_RESUMING;
}

void stream_end_file(struct stream *stream)
{
	stream->ending_file = true;
}
