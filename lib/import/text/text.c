#include "lib/import/text/text.h"

#include "lib/import/text/folded.h"
#include "lib/import/text/script.h"
#include "lib/import/text/script_line.h"

/* How many lines look like each thing. */
struct census {
	size_t headings;
	size_t frames;
	size_t folded;
	size_t folded_with_calls;
	size_t folded_twice; /* with two weights */
	size_t others;
};

static void count_line(struct census *census, struct span line)
{
	struct script_heading heading;
	struct span place = line;
	uint64_t address;
	if (!line.size || line_is_comment(line) || line_is_chatter(line))
		return;
	unsigned weights = folded_count_weights(line);
	if (script_parse_heading(line, &heading) && script_heading_is_certain(&heading) &&
	    !(weights && span_find(heading.comm, ";"))) {
		census->headings++;
	} else if (weights) {
		census->folded++;
		census->folded_with_calls += !!span_find(line, ";");
		census->folded_twice += weights == 2;
	} else if (script_take_address(&place, &address) &&
		   (*line.at == '\t' || span_ends(line, ")"))) {
		census->frames++;
	} else {
		census->others++;
	}
}

static int take_census(const struct lines *lines, struct census *census, struct error *error)
{
	struct cursor start = lines->stream->window;
	struct byte_stream sample =
		byte_stream_from_memory(start.at, MIN(start.left, LINES_SAMPLE_SIZE));
	/* So that a line that the sample cuts in two is left out. */
	sample.cut = !lines->stream->ended || start.left > LINES_SAMPLE_SIZE;
	struct lines sample_lines = {.stream = &sample, .separator = lines->separator};
	struct span line;
	int more;
	while ((more = lines_next(&sample_lines, &line, error)) > 0)
		count_line(census, line);
	/* Only a folded stack makes a line longer than the whole sample. */
	if (!sample_lines.number && sample.cut && memchr(start.at, ';', start.left))
		census->folded = 1;
	return more;
}

int text_read(struct byte_stream *stream, const struct import_options *options,
	      const struct event_sink *sink, struct import_outcome *outcome, struct error *error)
{
	struct lines lines;
	struct census census = {0};
	TRY(lines_open(&lines, stream, error));
	TRY(take_census(&lines, &census, error));

	CLEANUP(emitter_deinit) struct emitter emitter = {sink, .table.sink = sink};
	size_t script_lines = census.headings + census.frames;
	bool bare_headings = !census.headings && census.frames >= census.folded && census.folded;
	if (bare_headings ||
	    (census.headings && script_lines > census.folded && script_lines * 3 >= census.others))
		TRY(script_read(&lines, &emitter,
				(struct script_style){options->addresses, bare_headings}, error));
	else if (census.folded > census.others ||
		 (census.folded_with_calls && census.folded * 3 >= census.others))
		TRY(folded_read(&lines, &emitter, census.folded_twice == census.folded, error));
	else
		return -ENOEXEC;
	*outcome = (struct import_outcome){.cut = stream->cut, .unread = lines.unread};
	return 0;
}
