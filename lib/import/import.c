#include "import/import.h"

#include "lib/import/perf_data/perf_data.h"
#include "lib/import/pprof/pprof.h"
#include "lib/import/text/text.h"

int import_read(struct byte_stream *stream, const struct import_options *options,
		const struct event_sink *sink, struct import_outcome *outcome, struct error *error)
{
	TRY(byte_stream_fill(stream, sizeof(uint64_t), error));
	if (perf_data_recognize(stream->window.at, stream->window.left))
		return perf_data_read(stream, options, sink, outcome, error);
	TRY(byte_stream_fill(stream, PPROF_RECOGNIZE_SIZE, error));
	if (pprof_recognize(stream->window))
		return pprof_read(stream, options, sink, outcome, error);
	TRY(pprof_refuse_legacy(stream->window, error));
	return text_read(stream, options, sink, outcome, error);
}
