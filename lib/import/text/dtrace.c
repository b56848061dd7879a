/*
 * DTrace's aggregations, as it prints them by default. A key that is a stack has a line for each
 * frame, "module`name+0x4". Other keys stand in columns, on a line before it or with the value on
 * the line after it. The text does not name the aggregations, or say what they sum.
 */
#include "lib/import/text/summed.h"

enum {
	/* By default a frame starts at column 14, and a key that is a string at column 2. */
	FRAME_INDENT_MIN = 8,
	TAB_COLUMNS = 8,
};

struct dtrace {
	struct summed *summed;
	struct buffer row; /* the latest line of keys or numbers, until the next shows what it is */
	bool after_blank;
	bool names_probes; /* the heading of the probes' column has been printed */
	size_t gaps;	   /* how often blank lines have parted the entry's frames */
	uint64_t last_value;
	bool has_fallen; /* a value was less than the one before it */
};

static const struct summed_event event = {.source = {.name = "samples", .unit = UNIT_UNKNOWN}};

static void dtrace_deinit(struct dtrace *dtrace)
{
	buffer_deinit(&dtrace->row);
}

/* Takes the number that is the line's last word. */
static bool take_value(struct span *line, uint64_t *value)
{
	struct span rest = *line;
	while (rest.size && is_digit(rest.at[rest.size - 1]))
		rest.size--;
	if ((rest.size && !is_blank(rest.at[rest.size - 1])) ||
	    !span_is_number(span_from(*line, rest.size), value))
		return false;
	*line = span_trim_end(rest);
	return true;
}

static bool has_place(struct span line)
{
	struct span text = span_trim_start(line);
	return text.size < line.size && (span_find(text, "`") || span_starts(text, "0x"));
}

static bool recognize(struct span before, struct span line)
{
	uint64_t value;
	return span_starts(line, "dtrace: ") ||
	       (has_place(before) && !take_value(&before, &value) && is_blank(*line.at) &&
		take_value(&line, &value));
}

static bool is_frame(struct span line)
{
	size_t indent = 0;
	for (size_t i = 0; i < line.size && is_blank(line.at[i]); i++)
		indent += line.at[i] == '\t' ? TAB_COLUMNS : 1;
	struct span rest = line;
	uint64_t value;
	/* A ustack helper's frame may end in a number, "f at a.js line 3", but has no columns. */
	if (take_value(&rest, &value) && (!rest.size || is_blank(line.at[rest.size + 1])))
		return false;
	return indent >= FRAME_INDENT_MIN || has_place(line);
}

static bool is_kernel(struct span module)
{
	return span_is(module, "unix") || span_is(module, "genunix") || span_is(module, "kernel") ||
	       span_starts(module, "kernel.") || span_is(module, "mach_kernel") ||
	       span_is(module, "vmlinux") || span_ends(module, ".ko");
}

static int take_frame(struct dtrace *dtrace, struct span text, struct error *error)
{
	struct summed *summed = dtrace->summed;
	struct summed_frame frame = summed_frame_named(text);
	/* A helper's remark on the frame above it. */
	if (span_starts(text, "[ ") && span_ends(text, " ]"))
		return 0;
	const char *quote = span_find(text, "`");
	if (quote) {
		frame.module = span_before(text, quote);
		frame.name = span_after(text, quote + 1);
		frame.kernel = is_kernel(frame.module);
	}
	/* A blank line starts the second stack, unless the whole text is double-spaced. */
	if (!summed->frames.count)
		dtrace->gaps = 0;
	else if (dtrace->after_blank)
		summed->second = dtrace->gaps++ ? 0 : summed->frames.count;
	return summed_add_frame(summed, frame, error);
}

/* Columns are parted by two spaces or more, since a thread's name may have one. */
static int take_keys(struct summed *summed, struct span keys)
{
	while ((keys = span_trim_start(keys)).size) {
		size_t size = 1;
		while (size < keys.size && keys.at[size] != '\t' &&
		       !span_starts(span_from(keys, size), "  "))
			size++;
		TRY(summed_add_key(summed, span_trim_end((struct span){keys.at, size})));
		keys = span_from(keys, size);
	}
	return 0;
}

static int close_entry(struct dtrace *dtrace, uint64_t value, struct error *error)
{
	dtrace->has_fallen |= value < dtrace->last_value;
	dtrace->last_value = value;
	return summed_close(dtrace->summed, &event, value, error);
}

/* Decides what the kept row was, now that `next` is known. It is empty at the end of the text. */
static int settle_row(struct dtrace *dtrace, struct span next, struct error *error)
{
	struct summed *summed = dtrace->summed;
	struct span row = {(const char *)dtrace->row.bytes, dtrace->row.size}, rest = row;
	uint64_t value, next_value;
	if (!row.size)
		return 0;
	buffer_clear(&dtrace->row);
	bool is_number = take_value(&rest, &value) && !rest.size;
	if (is_number && (dtrace->after_blank || !is_frame(next)))
		return close_entry(dtrace, value, error);
	/* Otherwise it is a row of an aggregation that has no stacks. */
	bool has_stack = is_frame(next) || span_is_number(span_trim_start(next), &next_value);
	return has_stack ? take_keys(summed, row) : 0;
}

static bool is_expected(struct span line)
{
	return span_starts(line, "dtrace: description ") || span_starts(line, "dtrace: script ") ||
	       span_starts(line, "dtrace: pid ") || span_ends(line, "FUNCTION:NAME") ||
	       span_is(line, "^C") || line_is_comment(line);
}

/* Unless it is run with -q, DTrace prints "CPU ID function:name" whenever a probe has output. */
static bool is_probe(struct span line)
{
	uint64_t number;
	struct span cpu = span_take_word(&line);
	struct span id = span_take_word(&line);
	return span_is_number(cpu, &number) && span_is_number(id, &number) &&
	       span_find(span_take_word(&line), ":");
}

/* A negative number, or a line of a histogram. */
static bool is_other_value(struct span line)
{
	struct span text = span_trim_start(line);
	uint64_t value;
	return (span_take(&text, "-") && span_is_number(text, &value)) ||
	       span_find(line, "- Distribution -") || span_find(line, " |@") ||
	       span_find(line, " |  ");
}

static int take_line(struct dtrace *dtrace, struct span line, struct error *error)
{
	struct summed *summed = dtrace->summed;
	struct span keys = line;
	uint64_t value;
	dtrace->names_probes |= span_ends(line, "FUNCTION:NAME");
	if (is_expected(line))
		return 0;
	if (!is_blank(*line.at)) {
		lines_skip(summed->lines, line);
		return 0;
	}
	if (is_other_value(line)) {
		buffer_clear(&dtrace->row);
		summed_drop(summed);
		return 0;
	}
	if (dtrace->names_probes && is_probe(line)) {
		TRY(settle_row(dtrace, span_of(""), error));
		summed_drop(summed);
		return 0;
	}
	TRY(settle_row(dtrace, line, error));
	if (is_frame(line))
		return take_frame(dtrace, span_trim_start(line), error);
	if (summed->frames.count && take_value(&keys, &value)) {
		TRY(take_keys(summed, keys));
		return close_entry(dtrace, value, error);
	}
	buffer_add(&dtrace->row, line.at, line.size);
	return buffer_status(&dtrace->row);
}

static int read_aggregations(struct summed *summed, struct error *error)
{
	CLEANUP(dtrace_deinit) struct dtrace dtrace = {.summed = summed};
	struct span line;
	int more;
	while ((more = lines_next(summed->lines, &line, error)) > 0) {
		if (line.size)
			TRY(take_line(&dtrace, line, error));
		dtrace.after_blank = !line.size;
	}
	TRY(more);
	TRY(settle_row(&dtrace, span_of(""), error));
	/* DTrace sorts each aggregation by rising value, so a fall is the only sign of the next. */
	if (!dtrace.has_fallen)
		return 0;
	return event_send_note(summed->emitter->sink, error,
			       "the text seems to hold several aggregations, which are added up; "
			       "if they measure different things, give each a file of its own");
}

const struct summed_dialect dtrace_dialect = {"DTrace", recognize, read_aggregations};
