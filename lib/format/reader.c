#include "format/reader.h"

#include <zstd.h>

#include "base/budget.h"
#include "base/buffer.h"
#include "lib/format/decoder.h"

struct chunk_place {
	struct event_segment segment;
	uint64_t index;
	uint64_t time;
};

struct format_reader {
	struct decoder decoder;
	ZSTD_DCtx *zstd;
	struct buffer unread;
	struct buffer payload;
	struct format_outcome outcome;
	uint64_t stored;   /* from format_reader_set_stored(), or 0 */
	uint64_t unpacked; /* payload bytes, plus bodies that were hashed and found damaged */
	bool recognized;
	bool in_segment;
	struct chunk_place latest;
	/* Damage that the sink has not heard of: its end is known only at the next good chunk. */
	bool in_damage;
	uint64_t damage_size;
};

bool format_recognize(const void *bytes, size_t size)
{
	struct cursor in = cursor_over(bytes, size);
	return size >= FORMAT_MAGIC_SIZE && cursor_u32(&in) == FILE_MAGIC &&
	       cursor_u32(&in) == HEADER_BODY_SIZE &&
	       !memcmp(in.at, FILE_SIGNATURE, strlen(FILE_SIGNATURE));
}

static void note_damage(struct format_reader *reader, size_t size)
{
	reader->outcome.damaged_spans += !reader->in_damage;
	reader->outcome.damaged_bytes += size;
	reader->damage_size += size;
	reader->in_damage = true;
}

static int report_damage(struct format_reader *reader, uint64_t until, struct error *error)
{
	if (!reader->in_damage || !reader->in_segment)
		return 0;
	uint64_t since = reader->decoder.reached;
	struct event event = {
		.type = EVENT_LOSS,
		.cpu = EVENT_NO_CPU,
		.time = since,
		.loss = {LOSS_DAMAGE, since, MAX(since, until), reader->damage_size, false},
	};
	reader->in_damage = false;
	reader->damage_size = 0;
	return event_send(reader->decoder.sink, &event, error);
}

static int open_segment(struct format_reader *reader, const struct chunk_place *place,
			struct error *error)
{
	struct decoder *decoder = &reader->decoder;
	bool same_recording = place->segment.recording == reader->latest.segment.recording;
	if (reader->in_segment && !decoder->ended) {
		reader->outcome.cut |= !same_recording;
		TRY(report_damage(reader, same_recording ? place->time : 0, error));
	}
	if (call_model_reset(&decoder->calls))
		return error_no_memory(error);
	decoder->times.sources.count = 0;
	decoder->module_count = 0;
	decoder->missed_chunk = decoder->ended = false;
	decoder->reached = place->time;
	reader->in_segment = true;
	struct event event = {.type = EVENT_SEGMENT,
			      .cpu = EVENT_NO_CPU,
			      .time = place->time,
			      .segment = place->segment};
	return event_send(decoder->sink, &event, error);
}

/* A later chunk means nothing without the one that opened its segment. */
static int continue_segment(struct format_reader *reader, const struct chunk_place *place)
{
	if (!reader->in_segment || place->index <= reader->latest.index ||
	    memcmp(&place->segment, &reader->latest.segment, sizeof(place->segment)) != 0)
		return DECODE_MALFORMED;
	if (place->index != reader->latest.index + 1) {
		note_damage(reader, 0);
		reader->decoder.missed_chunk = true;
	}
	return 0;
}

static int decode_payload(struct format_reader *reader, struct error *error)
{
	struct decoder *decoder = &reader->decoder;
	if (!format_split_columns(reader->payload.bytes, reader->payload.size, decoder->columns))
		return DECODE_MALFORMED;
	struct cursor *in = &decoder->columns[COLUMN_PLACE];
	struct chunk_place place;
	place.segment.recording = cursor_u64(in);
	place.segment.sequence = cursor_varint(in);
	place.index = cursor_varint(in);
	place.time = cursor_varint_upto(in, INT64_MAX);
	if (in->failed)
		return DECODE_MALFORMED;
	DECODE(place.index ? continue_segment(reader, &place)
			   : open_segment(reader, &place, error));
	reader->latest = place;
	TRY(report_damage(reader, place.time, error));

	time_model_begin_chunk(&decoder->times, place.time);
	decoder->bits = (struct width_code_bits){0};
	int result = decode_definitions(decoder, error);
	result = result ?: decode_symbols(decoder, error);
	result = result ?: decode_stacks(decoder, error);
	result = result ?: decode_timed(decoder, error);
	decoder->missed_chunk |= result != 0;
	return result;
}

static int read_chunk(struct format_reader *reader, struct cursor packed, size_t payload_size,
		      struct error *error)
{
	buffer_clear(&reader->payload);
	uint8_t *room = buffer_room(&reader->payload, payload_size);
	if (!room)
		return error_no_memory(error);
	if (ZSTD_decompressDCtx(reader->zstd, room, payload_size, packed.at, packed.left) !=
	    payload_size)
		return DECODE_MALFORMED;
	reader->payload.size = payload_size;
	return decode_payload(reader, error);
}

static int read_file_header(struct format_reader *reader, struct cursor body, struct error *error)
{
	cursor_bytes(&body, strlen(FILE_SIGNATURE));
	reader->outcome.version = cursor_u16(&body);
	unsigned oldest_reader = cursor_u16(&body);
	if (oldest_reader <= FORMAT_VERSION)
		return 0;
	return error_set(
		error, ENOTSUP,
		"it is in format version %u, and this flamerec reads up to version %d; open it with a newer flamerec",
		reader->outcome.version, FORMAT_VERSION);
}

/* Skips at least one byte, and goes on to the next byte that could begin a header. */
static void skip_damage(struct format_reader *reader, struct cursor *in)
{
	size_t size = 1;
	while (size < in->left && in->at[size] != (uint8_t)CHUNK_MAGIC &&
	       in->at[size] != (uint8_t)FILE_MAGIC)
		size++;
	cursor_bytes(in, size);
	note_damage(reader, size);
}

/* Consumes a header, and returns whether its magic, its size and its checksum are valid. */
static bool take_header(struct cursor *in, uint32_t *magic, struct cursor *body)
{
	const uint8_t *start = in->at;
	*magic = cursor_u32(in);
	uint32_t body_size = cursor_u32(in);
	*body = cursor_slice(in, HEADER_BODY_SIZE - sizeof(uint32_t));
	return (*magic == FILE_MAGIC || *magic == CHUNK_MAGIC) && body_size == HEADER_BODY_SIZE &&
	       cursor_u32(in) == format_checksum(start, HEADER_CHECKED_SIZE);
}

static int charge_budget(struct format_reader *reader, uint64_t size, struct error *error)
{
	reader->unpacked += size;
	return budget_check_unpacked(reader->unpacked, reader->stored ?: reader->outcome.bytes,
				     error);
}

/* Consumes a header, a chunk or some damage; or nothing, if the chunk is not all there yet. */
static int read_next(struct format_reader *reader, struct cursor *in, struct error *error)
{
	struct cursor rest = *in, body;
	uint32_t magic;
	if (!take_header(&rest, &magic, &body)) {
		skip_damage(reader, in);
		return 0;
	}
	if (magic == FILE_MAGIC) {
		*in = rest;
		return read_file_header(reader, body, error);
	}
	uint32_t packed_size = cursor_u32(&body), payload_size = cursor_u32(&body);
	if (packed_size > PACKED_MAX || payload_size > PAYLOAD_MAX)
		return error_set(
			error, E2BIG,
			"it has a chunk of %s, and the limit is %s, which no flamerec exceeds; make a new recording with 'flamerec record -- CMD'",
			units_size(MAX(packed_size, payload_size)).text,
			units_size(PAYLOAD_MAX).text);
	struct cursor packed = cursor_slice(&rest, packed_size);
	if (packed.failed)
		return 0;
	if (cursor_u32(&body) != format_checksum(packed.at, packed.left)) {
		/* Bytes may be missing rather than changed, so the next chunk may start inside. */
		skip_damage(reader, in);
		return charge_budget(reader, packed_size, error);
	}
	TRY(charge_budget(reader, payload_size, error));
	*in = rest;
	int result = read_chunk(reader, packed, payload_size, error);
	if (result == DECODE_MALFORMED)
		note_damage(reader, HEADER_SIZE + (size_t)packed_size);
	reader->outcome.chunks += result == 0;
	return MIN(result, 0);
}

static int read_whole_chunks(struct format_reader *reader, struct cursor *in, struct error *error)
{
	for (size_t before = 0; in->left >= HEADER_SIZE && in->left != before;) {
		before = in->left;
		TRY(read_next(reader, in, error));
	}
	return 0;
}

static int not_a_recording(struct error *error)
{
	return error_set(error, EINVAL,
			 "it is not a flamerec recording; make one with 'flamerec record -- CMD'");
}

int format_reader_feed(struct format_reader *reader, const void *bytes, size_t size,
		       struct error *error)
{
	struct buffer *unread = &reader->unread;
	reader->outcome.bytes += size;
	buffer_add(unread, bytes, size);
	if (unread->failed)
		return error_no_memory(error);
	if (!reader->recognized) {
		if (unread->size < FORMAT_MAGIC_SIZE)
			return 0;
		if (!format_recognize(unread->bytes, unread->size))
			return not_a_recording(error);
		reader->recognized = true;
	}
	struct cursor in = cursor_over(unread->bytes, unread->size);
	TRY(read_whole_chunks(reader, &in, error));
	if (in.left != unread->size)
		memmove(unread->bytes, in.at, in.left);
	unread->size = in.left;
	return 0;
}

void format_reader_set_stored(struct format_reader *reader, uint64_t stored)
{
	reader->stored = stored;
}

/*
 * If a piece is missing from the middle of a file, a header may promise more bytes than are left,
 * although whole chunks follow it. At the end of the input, this looks for those chunks.
 */
static int read_behind_last_header(struct format_reader *reader, struct error *error)
{
	static const uint32_t opening[] = {CHUNK_MAGIC, HEADER_BODY_SIZE};
	struct cursor in = cursor_over(reader->unread.bytes, reader->unread.size);
	while (in.left > HEADER_SIZE) {
		const uint8_t *next = memmem(in.at + 1, in.left - 1, opening, sizeof(opening));
		if (!next)
			break;
		note_damage(reader, (size_t)(next - in.at));
		cursor_bytes(&in, (size_t)(next - in.at));
		TRY(read_whole_chunks(reader, &in, error));
	}
	if (in.left && (reader->in_damage || reader->decoder.ended))
		note_damage(reader, in.left);
	reader->unread.size = 0;
	return 0;
}

int format_reader_finish(struct format_reader *reader, struct format_outcome *outcome,
			 struct error *error)
{
	if (!reader->recognized)
		return not_a_recording(error);
	TRY(read_behind_last_header(reader, error));
	if (!reader->decoder.ended)
		TRY(report_damage(reader, 0, error));
	reader->outcome.cut |= !reader->decoder.ended;
	reader->outcome.orphaned_stacks = reader->decoder.orphaned_stacks;
	*outcome = reader->outcome;
	if (outcome->chunks)
		return 0;
	return error_set(error, EBADMSG,
			 "%s; copy it again, or make a new one with 'flamerec record -- CMD'",
			 outcome->damaged_spans
				 ? "the recording is damaged, and no part of it can be read"
				 : "the recording is cut short before its first chunk");
}

void format_reader_set_table(struct format_reader *reader, const struct record_table *table)
{
	static const struct record_type unknown[] = {{.timed = false}, {.timed = true}};
	struct decoder *decoder = &reader->decoder;
	for (size_t timed = 0; timed < 2; timed++)
		for (size_t id = 0; id <= UINT8_MAX; id++)
			decoder->wire_types[timed][id] = (struct wire_type){
				id >= RECORD_FIRST_SKIPPABLE_ID ? &unknown[timed] : NULL,
				TYPE_SKIPPED};
	for (enum event_type type = 0; type < table->count; type++) {
		const struct record_type *row = &table->rows[type];
		if (row->storage != RECORD_IMPLIED)
			decoder->wire_types[row->timed][row->wire_id] =
				(struct wire_type){row, type};
	}
}

struct format_reader *format_reader_create(const struct event_sink *sink)
{
	AUTO_FREE struct format_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return NULL;
	reader->decoder.sink = sink;
	format_reader_set_table(reader, &record_table);
	reader->zstd = ZSTD_createDCtx();
	return reader->zstd ? TAKE(reader) : NULL;
}

void format_reader_destroy(struct format_reader *reader)
{
	if (!reader)
		return;
	call_model_deinit(&reader->decoder.calls);
	time_model_deinit(&reader->decoder.times);
	ZSTD_freeDCtx(reader->zstd);
	buffer_deinit(&reader->unread);
	buffer_deinit(&reader->payload);
	free(reader);
}
