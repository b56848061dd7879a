#include "lib/import/perf_data/perf_data.h"

#include "base/text_line.h"
#include "lib/import/perf_data/folder.h"
#include "lib/import/perf_data/replay.h"
#include "lib/import/perf_data/sections.h"

#define MAGIC "PERFILE2"
#define MAGIC_SWAPPED "2ELIFREP"

enum {
	PIPE_HEADER_SIZE = 16
};

bool perf_data_recognize(const void *bytes, size_t size)
{
	struct cursor start = cursor_over(bytes, size);
	return text_line_starts_with(start, MAGIC) || text_line_starts_with(start, MAGIC_SWAPPED);
}

/* Hands the rounds what `perf record --tail-synthesize` wrote last, so that it comes first. */
static int read_tail(struct sections *sections, struct records *records, struct error *error)
{
	struct records_cost cost = {.input = records->cost->input};
	CLEANUP(records_deinit)
	struct records search = {.header = records->header,
				 .rounds = records->rounds,
				 .cost = &cost,
				 .pass = RECORDS_TAIL};
	uint64_t unread = records->header->unread;
	TRY(sections_rewind(sections, error));
	TRY(records_read(&search, &sections->records, sections->records_size, error));
	records->header->unread = unread;
	records->pass = search.has_timed_records ? RECORDS_NOT_TAIL : RECORDS_ALL;
	return 0;
}

static int read_file_form(struct byte_stream *stream, struct records *records, struct error *error)
{
	CLEANUP(sections_deinit) struct sections sections = {.spool = -1};
	TRY(sections_open(&sections, stream, records->header, error));
	if (records->header->has_parts && !stream->folder)
		return error_set(
			error, ENOTSUP,
			"it is one file of a directory from `perf record --threads`; name the directory instead");
	TRY(read_tail(&sections, records, error));
	TRY(sections_rewind(&sections, error));
	TRY(records_read(records, &sections.records, sections.records_size, error));
	records->cut |= sections.cut;
	return records->header->has_parts ? folder_read_parts(stream->folder, records, error) : 0;
}

static int read_either_form(struct byte_stream *stream, struct records *records,
			    struct error *error)
{
	TRY(byte_stream_fill(stream, PIPE_HEADER_SIZE, error));
	struct cursor start = stream->window;
	if (text_line_starts_with(start, MAGIC_SWAPPED))
		return error_set(
			error, ENOTSUP,
			"it is a perf.data from a big-endian machine, and flamerec does not read that byte order; use: perf script -i FILE | flamerec report -");
	if (!text_line_starts_with(start, MAGIC))
		return error_set(error, ENOEXEC, "it is not a perf.data");
	cursor_u64(&start);
	if (cursor_u64(&start) != PIPE_HEADER_SIZE)
		return read_file_form(stream, records, error);
	byte_stream_consume(stream, PIPE_HEADER_SIZE);
	return records_read(records, stream, UINT64_MAX, error);
}

int perf_data_read(struct byte_stream *stream, const struct import_options *options,
		   const struct event_sink *sink, struct import_outcome *outcome,
		   struct error *error)
{
	CLEANUP(header_deinit) struct perf_header header = {0};
	CLEANUP(replay_deinit)
	struct replay replay = {.header = &header, .options = options, .sink = sink};
	CLEANUP(rounds_deinit) struct rounds rounds = {.take = replay_take, .context = &replay};
	struct records_cost cost = {.input = stream};
	CLEANUP(records_deinit)
	struct records records = {.header = &header, .rounds = &rounds, .cost = &cost};
	TRY(read_either_form(stream, &records, error));
	if (!header.events.count)
		return error_set(error, ENODATA,
				 "it is a perf.data that ends before it describes any event");
	TRY(rounds_finish(&rounds, error));
	*outcome = (struct import_outcome){.cut = records.cut || stream->cut};
	return replay_finish(&replay, outcome, rounds.overflowed, error);
}
