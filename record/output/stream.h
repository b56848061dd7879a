/*
 * The sink that the recorder's events go to. It encodes them, and queues chunks for the output
 * thread. It belongs to the thread that drains the rings.
 *
 * When the output falls so far behind that the queue passes its limit, the stream stalls: it
 * discards every event, and counts them. The events that follow would refer to definitions that
 * were discarded, so only a new segment can end a stall. That segment opens with a record of the
 * loss.
 */
#pragma once

#include "record/output/output.h"

struct stream_limits {
	size_t queue;	/* bytes of memory */
	size_t segment; /* bytes before compression */
};

enum stream_state {
	STREAM_FLOWING,
	STREAM_STALLED,	 /* it discards everything, the starts of segments too */
	STREAM_RESUMING, /* it still discards, but the next segment ends the stall */
};

/* Send events to `sink`. The other fields are the stream's own. */
struct stream {
	struct event_sink sink;
	struct stream_limits limits;
	struct format_encoder *encoder;
	const struct event_sink *encoder_sink;
	struct output *output; /* borrowed; the caller may replace one that has ended */
	uint64_t began;	       /* the start of the segment */
	uint64_t marked;       /* the time of the last mark */
	size_t segment_size;
	uint32_t modules; /* that the segment has defined */
	enum stream_state state;
	bool ending_file;	 /* an end record comes before the next segment */
	bool ended;		 /* the last event was the recording's end record */
	uint64_t dropped;	 /* timed events, in this stall */
	uint64_t dropped_before; /* in earlier stalls */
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

/*
 * Cuts a chunk, and then stalls or prepares to resume, according to the length of the queue. The
 * caller must start a segment if `needs_segment` is set: this one is large, or a stall can end.
 */
int stream_end_chunk(struct stream *stream, bool *needs_segment, struct error *error);

/* Lets the next segment end a stall however long the queue is, as the recording's last one must. */
void stream_resume(struct stream *stream);

/* Makes the next segment the first of a new file. */
void stream_end_file(struct stream *stream);

static inline bool stream_is_stalled(const struct stream *stream)
{
	return stream->state != STREAM_FLOWING;
}

/* How many timed events all stalls so far have discarded. */
static inline uint64_t stream_dropped(const struct stream *stream)
{
	return stream->dropped_before + stream->dropped;
}
