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

static int take_kernel_record(struct records *records, struct cursor bytes, struct error *error)
{
	struct perf_record record;
	records->has_kernel_records = true;
	if (!perf_decode(&records->header->decoder, PERF_ANY_EVENT, bytes.at, bytes.left,
			 &record)) {
		records->header->unread++;
		return 0;
	}
	/* perf gives its synthesized samples, such as those of --off-cpu, times far in the future.
	 */
	return rounds_add(records->rounds, record.time > INT64_MAX ? 0 : record.time, bytes, error);
}

static int take_attr(struct records *records, struct cursor body, struct error *error)
{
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
	if (!records->zstd && !(records->zstd = ZSTD_createDCtx()))
		return error_no_memory(error);
	records->cut |= body.failed;
	ZSTD_inBuffer packed = {body.at, body.left, 0};
	for (bool more = true; more && !records->cut;) {
		ZSTD_outBuffer plain = {buffer_room(&records->unpacked, UNPACK_SIZE), UNPACK_SIZE,
					0};
		if (!plain.dst)
			return error_no_memory(error);
		size_t result = ZSTD_decompressStream(records->zstd, &plain, &packed);
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			return error_no_memory(error);
		records->unpacked.size += plain.pos;
		records->unpacked_size += plain.pos;
		TRY(budget_check_unpacked(records->unpacked_size, records->stored, error));
		TRY(take_unpacked(records, error));
		records->cut |= ZSTD_isError(result);
		more = packed.pos < packed.size || plain.pos == plain.size;
	}
	return 0;
}

static int take(struct records *records, struct cursor record, struct cursor tail,
		struct error *error)
{
	struct cursor body = body_of(record);
	switch (head_of(record).type) {
	case RECORD_TRACING_DATA:
		return header_take_tracing_data(records->header, tail);
	case RECORD_COMPRESSED:
		return take_compressed(records, body, error);
	case RECORD_COMPRESSED_PADDED:
		return take_compressed(records, cursor_slice(&body, cursor_u64(&body)), error);
	default:
		return take_plain(records, record, error);
	}
}

/* The tracing data follows its record, and is not counted in that record's size. */
static uint32_t tail_size(struct cursor window)
{
	struct cursor body = body_of(window);
	return head_of(window).type == RECORD_TRACING_DATA ? cursor_u32(&body) : 0;
}

int records_read(struct records *records, struct byte_stream *stream, uint64_t size,
		 struct error *error)
{
	while (size && !records->cut) {
		TRY(byte_stream_fill(stream, HEAD_SIZE + sizeof(uint32_t), error));
		if (!stream->window.left)
			break;
		uint64_t own = head_of(stream->window).size;
		uint64_t whole = own + tail_size(stream->window);
		bool plausible = own >= HEAD_SIZE && whole <= MIN(size, HEADER_SECTION_MAX);
		if (plausible)
			TRY(byte_stream_fill(stream, whole, error));
		if (!plausible || stream->window.left < whole) {
			records->cut = true;
			break;
		}
		records->stored = byte_stream_stored(stream);
		struct cursor tail = cursor_slice(&stream->window, whole);
		struct cursor record = cursor_slice(&tail, own);
		size -= whole;
		TRY(take(records, record, tail, error));
	}
	records->cut |= records->unpacked.size > 0;
	return 0;
}

void records_deinit(struct records *records)
{
	ZSTD_freeDCtx(records->zstd);
	buffer_deinit(&records->unpacked);
}
