#include "lib/import/text/text.h"

#include "lib/import/text/folded.h"
#include "lib/import/text/script.h"
#include "lib/import/text/script_line.h"
#include "lib/import/text/summed.h"

static const struct summed_dialect *const dialects[] = {&bpftrace_dialect, &dtrace_dialect,
							&bcc_dialect, &memleak_dialect};

/* How many of the first lines look like each kind of line. */
struct line_counts {
	size_t headings;
	size_t frames;	      /* of perf's, on lines of their own or after a bare heading */
	size_t bare_headings; /* with a frame on their line or on the next */
	size_t name_headings; /* likewise */
	size_t folded;
	size_t folded_with_calls;
	size_t folded_twice; /* with two weights */
	size_t others;
	enum heading_form previous; /* of the line before */
	bool after_frame;
	bool has_tabs; /* before frames */
	size_t signs[ARRAY_LENGTH(dialects)];
};

static void count_line(struct line_counts *counts, struct span line)
{
	struct script_heading heading;
	struct span place = line;
	uint64_t address;
	if (line_is_comment(line) || line_is_noise(line))
		return;
	unsigned weights = folded_count_weights(line);
	enum heading_form form = script_parse_heading(line, &heading), previous = counts->previous;
	if (counts->after_frame &&
	    (script_is_trailer(line) || (script_is_source_line(line) && form < HEADING_BARE)))
		return;
	bool has_own_frame = form >= HEADING_BARE && heading.frame.size;
	counts->previous = HEADING_NONE;
	counts->after_frame = has_own_frame;
	if (form == HEADING_CERTAIN && !(weights && span_find(heading.comm, ";"))) {
		counts->headings++;
	} else if (has_own_frame && !span_find(heading.comm, ";")) {
		counts->frames++;
		counts->bare_headings++;
	} else if (!weights && script_take_address(&place, &address) &&
		   (*line.at == '\t' || span_ends(line, ")"))) {
		counts->frames++;
		counts->bare_headings += previous == HEADING_BARE;
		counts->name_headings += previous == HEADING_NAME;
		counts->after_frame = true;
		counts->has_tabs |= *line.at == '\t';
	} else {
		counts->previous = form;
		counts->folded += weights > 0;
		counts->folded_with_calls += weights && span_find(line, ";");
		counts->folded_twice += weights == 2;
		counts->others += !weights;
	}
}

/* Whether the text is perf's, and if so, what its headings have. */
static bool is_script(const struct line_counts *counts, enum heading_form *headings)
{
	size_t script_lines = counts->headings + counts->frames;
	*headings = HEADING_CERTAIN;
	if (counts->headings)
		return script_lines > counts->folded && script_lines * 3 >= counts->others;
	*headings = counts->bare_headings ? HEADING_BARE : HEADING_NONE;
	if (counts->name_headings > counts->bare_headings)
		*headings = HEADING_NAME;
	return counts->frames && counts->frames >= counts->folded &&
	       counts->frames >= counts->others;
}

/* Gives the tracer that printed the text, or NULL. Its banner alone may precede folded lines. */
static const struct summed_dialect *find_dialect(const struct line_counts *counts)
{
	size_t best = 0;
	for (size_t i = 1; i < ARRAY_LENGTH(dialects); i++)
		best = counts->signs[i] > counts->signs[best] ? i : best;
	return counts->signs[best] > MAX(counts->headings, counts->folded_with_calls)
		       ? dialects[best]
		       : NULL;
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
	struct span line, before = span_of("#");
	int more;
	while ((more = lines_next(&sample_lines, &line, error)) > 0) {
		if (!line.size)
			continue;
		count_line(counts, line);
		for (size_t i = 0; i < ARRAY_LENGTH(dialects); i++)
			counts->signs[i] += dialects[i]->recognize(before, line);
		before = line;
	}
	/* Only a folded stack makes a line longer than the whole sample. */
	if (!sample_lines.number && sample.cut && memchr(start.at, ';', start.left))
		counts->folded = 1;
	return more;
}

static int refuse_bpftrace_json(struct cursor start, struct error *error)
{
	struct span text = {(const char *)start.at, start.left};
	span_take(&text, BYTE_ORDER_MARK);
	if (span_starts(text, "{\"type\": \"attached_probes\"") ||
	    span_starts(text, "{\"type\": \"map\""))
		return error_set(error, EINVAL,
				 "it is bpftrace's JSON, and only its default text is read");
	return 0;
}

int text_read(struct byte_stream *stream, const struct import_options *options,
	      const struct event_sink *sink, struct import_outcome *outcome, struct error *error)
{
	struct lines lines;
	struct line_counts counts = {0};
	TRY(lines_open(&lines, stream, error));
	TRY(refuse_bpftrace_json(stream->window, error));
	TRY(count_first_lines(&lines, &counts, error));

	CLEANUP(emitter_deinit) struct emitter emitter = {sink, .table.sink = sink};
	struct script_style style = {.addresses = options->addresses, .has_tabs = counts.has_tabs};
	const struct summed_dialect *dialect = find_dialect(&counts);
	bool is_perf = !dialect && is_script(&counts, &style.headings);
	uint64_t dropped = 0;
	if (dialect)
		TRY(summed_read(dialect, &lines, &emitter, options->addresses, &dropped, error));
	else if (is_perf)
		TRY(script_read(&lines, &emitter, style, error));
	else if (counts.folded > counts.others ||
		 (counts.folded_with_calls && counts.folded * 3 >= counts.others))
		TRY(folded_read(&lines, &emitter, counts.folded_twice == counts.folded, error));
	else
		return -ENOEXEC;
	*outcome = (struct import_outcome){.cut = stream->cut, .unread = lines.unread + dropped};
	TRY(lines_note_unread(&lines, sink, error));
	return emitter_finish(&emitter, options->lines,
			      is_perf ? "; print them with: perf script -F +srcline" : "", error);
}
