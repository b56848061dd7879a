#include "lib/import/text/text.h"

#include "lib/import/text/folded.h"
#include "lib/import/text/script.h"
#include "lib/import/text/script_line.h"

/* How many of the first lines look like each kind of line. */
struct line_counts {
	size_t headings;
	size_t frames;
	size_t folded;
	size_t folded_with_calls;
	size_t folded_twice; /* with two weights */
	size_t others;
};

static void count_line(struct line_counts *counts, struct span line)
{
	struct script_heading heading;
	struct span place = line;
	uint64_t address;
	if (!line.size || line_is_comment(line) || line_is_noise(line))
		return;
	unsigned weights = folded_count_weights(line);
	if (script_parse_heading(line, &heading) && script_heading_is_certain(&heading) &&
	    !(weights && span_find(heading.comm, ";"))) {
		counts->headings++;
	} else if (weights) {
		counts->folded++;
		counts->folded_with_calls += !!span_find(line, ";");
		counts->folded_twice += weights == 2;
	} else if (script_take_address(&place, &address) &&
		   (*line.at == '\t' || span_ends(line, ")"))) {
		counts->frames++;
	} else {
		counts->others++;
	}
}

static int count_first_lines(const struct lines *lines, struct line_counts *counts,
			     struct error *error)
{
	struct cursor start = lines->stream->window;
	struct byte_stream sample =
		byte_stream_from_memory(start.at, MIN(start.left, LINES_SAMPLE_SIZE));
	/* Marking the sample as cut makes lines_next() leave out its incomplete last line. */
	sample.cut = !lines->stream->ended || start.left > LINES_SAMPLE_SIZE;
	struct lines sample_lines = {.stream = &sample, .separator = lines->separator};
	struct span line;
	int more;
	while ((more = lines_next(&sample_lines, &line, error)) > 0)
		count_line(counts, line);
	/* Only a folded stack makes a line longer than the whole sample. */
	if (!sample_lines.number && sample.cut && memchr(start.at, ';', start.left))
		counts->folded = 1;
	return more;
}

int text_read(struct byte_stream *stream, const struct import_options *options,
	      const struct event_sink *sink, struct import_outcome *outcome, struct error *error)
{
	struct lines lines;
	struct line_counts counts = {0};
	TRY(lines_open(&lines, stream, error));
	TRY(count_first_lines(&lines, &counts, error));

	CLEANUP(emitter_deinit) struct emitter emitter = {sink, .table.sink = sink};
	size_t script_lines = counts.headings + counts.frames;
	bool bare_headings = !counts.headings && counts.frames >= counts.folded && counts.folded;
	if (bare_headings ||
	    (counts.headings && script_lines > counts.folded && script_lines * 3 >= counts.others))
		TRY(script_read(&lines, &emitter,
				(struct script_style){options->addresses, bare_headings}, error));
	else if (counts.folded > counts.others ||
		 (counts.folded_with_calls && counts.folded * 3 >= counts.others))
		TRY(folded_read(&lines, &emitter, counts.folded_twice == counts.folded, error));
	else
		return -ENOEXEC;
	*outcome = (struct import_outcome){.cut = stream->cut, .unread = lines.unread};
	return 0;
}
