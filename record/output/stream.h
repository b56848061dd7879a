/*
 * The sink that the recorder's events go to. It encodes them, and queues chunks for the output
 * thread. When that falls too far behind, the stream discards everything until the next segment,
 * which then opens with the loss.
 */
#pragma once

#include "record/output/output.h"

struct stream_limits {
	size_t queue;	/* bytes of memory */
	size_t segment; /* bytes before compression */
};

struct stream {
	struct event_sink sink;
	struct stream_limits limits;
	struct format_encoder *encoder;
	const struct event_sink *encoder_sink;
	struct output *output; /* borrowed */
	uint64_t began;	       /* the start of the segment */
	uint64_t marked;       /* the time of the last mark */
	size_t segment_size;
	bool stalled;
	bool holding;	  /* set by the caller: a new segment does not end the stall */
	bool ending_file; /* set by the caller: an end record comes before the next segment */
	bool ended;
	uint64_t dropped; /* timed events, in this stall */
	uint64_t dropped_in_all;
};

/* The stream must not move. */
int stream_init(struct stream *stream, struct output *output, struct stream_limits limits,
		struct error *error);
void stream_deinit(struct stream *stream);

static inline bool stream_chunk_is_large(const struct stream *stream)
{
	return format_encoder_pending(stream->encoder) >= FORMAT_CHUNK_TARGET;
}

/* Queues what is pending as a chunk. */
int stream_cut(struct stream *stream, struct error *error);

enum stream_need {
	STREAM_FLOWING,
	STREAM_NEEDS_SEGMENT, /* this one is large, or a stall is over */
	STREAM_NEEDS_STALL,   /* set `stalled` */
};

/* What to do after a cut, given the output's status. */
enum stream_need stream_need(const struct stream *stream, const struct output_status *status);
