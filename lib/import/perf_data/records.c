#include "lib/import/perf_data/records.h"

#include <zstd_errors.h>

#include "base/budget.h"

enum {
	HEAD_SIZE = sizeof(struct perf_event_header),
	UNPACK_SIZE = 256 << 10,
};

/* The types that perf adds to the kernel's. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUX_INFO = 70,
	RECORD_AUX_TRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_STAT_CONFIG = 75,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_PADDED = 83,
};

static struct perf_event_header head_of(struct cursor bytes)
{
	struct perf_event_header head;
	head.type = cursor_u32(&bytes);
	head.misc = cursor_u16(&bytes);
	head.size = cursor_u16(&bytes);
	return head;
}

static struct cursor body_of(struct cursor record)
{
	cursor_bytes(&record, HEAD_SIZE);
	return record;
}

/* Notes a record that shows that perf is describing the machine. */
static void note_description(struct records *records)
{
	records->ended |= records->pass == RECORDS_TAIL && !records->has_timed_records;
}

static bool is_in_pass(struct records *records, const struct perf_record *record)
{
	bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	bool is_untimed = !record->time &&
			  records->header->decoder.layouts.items[record->event].time.from_end;
	bool in_tail = is_untimed && records->has_timed_records &&
		       (is_mapping || record->type == PERF_RECORD_COMM);
	if (is_mapping && !record->time)
		note_description(records);
	records->has_timed_records |= record->time != 0;
	return in_tail == (records->pass == RECORDS_TAIL);
}

static int take_kernel_record(struct records *records, struct cursor bytes, struct error *error)
{
	struct perf_record record;
	records->has_kernel_records = true;
	if (!perf_decode(&records->header->decoder, PERF_ANY_EVENT, bytes.at, bytes.left,
			 &record)) {
		records->header->unread++;
		return 0;
	}
	if (records->pass != RECORDS_ALL && !is_in_pass(records, &record))
		return 0;
	/* The sums that --off-cpu writes at the end have times far in the future. */
	uint64_t time = record.time > INT64_MAX ? 0 : record.time;
	records->latest = MAX(records->latest, time);
	return rounds_add(records->rounds, time, bytes, error);
}

static int take_attr(struct records *records, struct cursor body, struct error *error)
{
	if (records->has_kernel_records && !records->header->events.count)
		return error_set(
			error, ENOTSUP,
			"it describes its events only after their samples, as perf does with --tail-synthesize in a pipe; record into a file instead");
	/* Capture is told of all events before the first record, so a later one cannot be used. */
	if (records->has_kernel_records) {
		records->header->unread++;
		return 0;
	}
	struct cursor start = body;
	cursor_u32(&start);
	uint32_t size = cursor_u32(&start);
	struct cursor attr = cursor_slice(&body, size ? size : PERF_ATTR_SIZE_VER0);
	return header_add_event(records->header, attr, body, error);
}

static int take_feature(struct perf_header *header, struct cursor body, struct error *error)
{
	uint64_t feature = cursor_u64(&body);
	TRY(header_check_feature(feature, error));
	return header_take_feature(header, feature, body);
}

/* Handles any record except a compressed one and the tracing data. */
static int take_plain(struct records *records, struct cursor record, struct error *error)
{
	struct perf_event_header head = head_of(record);
	struct cursor body = body_of(record);
	if (records->pass == RECORDS_TAIL && head.type >= RECORD_ATTR &&
	    head.type != RECORD_THREAD_MAP)
		return 0;
	switch (head.type) {
	case RECORD_ATTR:
		return take_attr(records, body, error);
	case RECORD_BUILD_ID:
		return header_take_build_id(records->header, head.misc, body);
	case RECORD_FINISHED_ROUND:
		return rounds_end_round(records->rounds, error);
	case RECORD_AUX_INFO:
	case RECORD_AUX_TRACE:
		return header_check_feature(FEATURE_AUX_TRACE, error);
	case RECORD_STAT_CONFIG:
		return header_check_feature(FEATURE_STAT, error);
	case RECORD_THREAD_MAP:
		cursor_u64(&body); /* how many threads follow */
		records->header->whole_cpus = cursor_u32(&body) == PERF_NO_TASK;
		note_description(records);
		return 0;
	case RECORD_FEATURE:
		return take_feature(records->header, body, error);
	default:
		return head.type < RECORD_ATTR ? take_kernel_record(records, record, error) : 0;
	}
}

static int take_unpacked(struct records *records, struct error *error)
{
	struct buffer *unpacked = &records->unpacked;
	struct cursor rest = cursor_over(unpacked->bytes, unpacked->size);
	while (rest.left >= HEAD_SIZE && head_of(rest).size <= rest.left) {
		if (head_of(rest).size < HEAD_SIZE) {
			records->cut = true;
			return 0;
		}
		TRY(take_plain(records, cursor_slice(&rest, head_of(rest).size), error));
	}
	memmove(unpacked->bytes, rest.at, rest.left);
	unpacked->size = rest.left;
	return 0;
}

/* All the compressed records of a file are pieces of one zstd stream. */
static int take_compressed(struct records *records, struct cursor body, struct error *error)
{
	struct records_cost *cost = records->cost;
	records->cut |= body.failed;
	ZSTD_inBuffer packed = {body.at, body.left, 0};
	for (bool more = true; more && !records->cut && !records->ended;) {
		ZSTD_outBuffer plain = {buffer_room(&records->unpacked, UNPACK_SIZE), UNPACK_SIZE,
					0};
		if (!plain.dst)
			return error_no_memory(error);
		size_t result = ZSTD_decompressStream(records->zstd, &plain, &packed);
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			return error_no_memory(error);
		records->unpacked.size += plain.pos;
		cost->unpacked += plain.pos;
		TRY(budget_check_unpacked(cost->unpacked, byte_stream_stored(cost->input), error));
		TRY(scout_check(&records->scout, cost->read - (packed.size - packed.pos),
				cost->unpacked, error));
		TRY(take_unpacked(records, error));
		records->cut |= ZSTD_isError(result);
		more = packed.pos < packed.size || plain.pos == plain.size;
	}
	return 0;
}

static bool is_compressed(struct cursor record)
{
	uint32_t type = head_of(record).type;
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED_PADDED;
}

static struct cursor packed_part(struct cursor record)
{
	struct cursor body = body_of(record);
	return head_of(record).type == RECORD_COMPRESSED ? body
							 : cursor_slice(&body, cursor_u64(&body));
}

/* The first compressed record is at the front of the stream. */
static int start_unpacking(struct records *records, struct byte_stream *stream, struct error *error)
{
	struct scout *scout = &records->scout;
	const struct byte_stream *input = records->cost->input;
	TRY(byte_stream_fill(stream, SCOUT_RANGE, error));
	struct cursor ahead = cursor_over(stream->window.at, MIN(stream->window.left, SCOUT_RANGE));
	size_t range = ahead.left;
	while (head_of(ahead).size >= HEAD_SIZE && head_of(ahead).size <= ahead.left) {
		struct cursor record = cursor_slice(&ahead, head_of(ahead).size);
		struct cursor part =
			is_compressed(record) ? packed_part(record) : (struct cursor){0};
		if (part.left && !input->unlimited)
			buffer_add(&scout->start, part.at, part.left);
	}
	scout->overhead = records->cost->read + range - ahead.left - scout->start.size;
	scout->stored_max = byte_stream_stored(input) + (input->inner ? 0 : range);
	records->zstd = ZSTD_createDCtx();
	return records->zstd && !scout->start.failed ? 0 : error_no_memory(error);
}

static int take(struct records *records, struct cursor record, struct cursor tail,
		struct error *error)
{
	if (is_compressed(record))
		return take_compressed(records, packed_part(record), error);
	if (head_of(record).type == RECORD_TRACING_DATA && records->pass != RECORDS_TAIL)
		return header_take_tracing_data(records->header, tail);
	return take_plain(records, record, error);
}

/* The tracing data follows its record, and is not counted in that record's size. */
static uint32_t tail_size(struct cursor window)
{
	struct cursor body = body_of(window);
	return head_of(window).type == RECORD_TRACING_DATA ? cursor_u32(&body) : 0;
}

/* Takes one record, which must fit in the `room` that is left, and subtracts its size from that. */
static int read_next(struct records *records, struct byte_stream *stream, uint64_t *room,
		     struct error *error)
{
	TRY(byte_stream_fill(stream, HEAD_SIZE + sizeof(uint32_t), error));
	if (!*room || !stream->window.left) {
		records->ended = true;
		records->cut |= records->unpacked.size > 0;
		return 0;
	}
	if (unlikely(!records->zstd && is_compressed(stream->window)))
		TRY(start_unpacking(records, stream, error));
	uint64_t own = head_of(stream->window).size;
	uint64_t whole = own + tail_size(stream->window);
	bool plausible = own >= HEAD_SIZE && whole <= MIN(*room, HEADER_SECTION_MAX);
	if (plausible)
		TRY(byte_stream_fill(stream, whole, error));
	if (!plausible || stream->window.left < whole) {
		records->ended = records->cut = true;
		return 0;
	}
	struct records_cost *cost = records->cost;
	cost->read += whole;
	cost->input->read_directly = MAX(cost->input->read_directly, cost->read);
	struct cursor tail = cursor_slice(&stream->window, whole);
	struct cursor record = cursor_slice(&tail, own);
	*room -= whole;
	TRY(take(records, record, tail, error));
	records->ended |= records->cut;
	return 0;
}

int records_read(struct records *records, struct byte_stream *stream, uint64_t size,
		 struct error *error)
{
	while (!records->ended)
		TRY(read_next(records, stream, &size, error));
	return 0;
}

int records_read_some(struct records *records, struct byte_stream *stream, uint64_t size,
		      struct error *error)
{
	for (uint64_t room = UINT64_MAX; !records->ended && UINT64_MAX - room < size;)
		TRY(read_next(records, stream, &room, error));
	return 0;
}

void records_deinit(struct records *records)
{
	ZSTD_freeDCtx(records->zstd);
	scout_deinit(&records->scout);
	buffer_deinit(&records->unpacked);
}
