/*
 * What bcc's memleak prints. Unlike bcc's other tools, it puts the weight before the frames. Each
 * of its reports covers all that is still allocated, so a later one replaces those before it.
 */
#include "lib/import/text/bcc_frame.h"
#include "lib/import/text/summed.h"

struct memleak {
	struct summed *summed;
	bool is_open;	/* a stack is being read */
	uint64_t bytes; /* of that stack */
};

static const struct summed_event event = {
	.source = {.name = "outstanding", .unit = UNIT_UNKNOWN, .label = "bytes"}};

/* "[11:16:33] Top 10 stacks with outstanding allocations:" */
static bool starts_report(struct span text)
{
	return span_starts(text, "[") && span_ends(text, " stacks with outstanding allocations:");
}

/* "80 bytes in 5 allocations from stack" */
static bool starts_stack(struct span text, uint64_t *bytes)
{
	return span_take_number(&text, bytes) && span_starts(text, " bytes in ") &&
	       span_ends(text, " allocations from stack");
}

static bool recognize(struct span before UNUSED, struct span line)
{
	uint64_t bytes;
	line = span_trim_start(line);
	return starts_report(line) || starts_stack(line, &bytes);
}

static int close_stack(struct memleak *memleak, struct error *error)
{
	bool was_open = memleak->is_open;
	memleak->is_open = false;
	return was_open ? summed_close(memleak->summed, &event, memleak->bytes, error) : 0;
}

static int take_frame(struct summed *summed, struct span text, struct error *error)
{
	if (span_is(text, "stack information lost"))
		return 0;
	/* The version in libbpf-tools prints "3 [<00007f12>] name+0x4 file:line". */
	struct span rest = text;
	uint64_t index;
	const char *end = span_find(text, ">] ");
	if (!end || !span_take_number(&rest, &index) || !span_take(&rest, " [<"))
		return summed_add_frame(summed, bcc_frame_parse(text), error);
	struct cursor digits = span_cursor(rest);
	struct summed_frame frame = summed_frame_named(span_after(text, end + 2));
	frame.address = text_line_hex(&digits);
	bcc_frame_take_module(&frame);
	const char *offset = span_find_last(frame.name, "+0x");
	if (offset) {
		frame.source = span_after(frame.name, offset);
		span_take_word(&frame.source);
		frame.source = span_trim_start(frame.source);
		frame.name = span_before(frame.name, offset);
	}
	frame.name = span_trim_start(frame.name);
	if (span_is(frame.name, "<null sym>"))
		frame.name.size = 0;
	return summed_add_frame(summed, frame, error);
}

static int take_line(struct memleak *memleak, struct span line, struct error *error)
{
	struct span text = span_trim_start(line);
	uint64_t bytes;
	if (starts_stack(text, &bytes)) {
		TRY(close_stack(memleak, error));
		memleak->is_open = true;
		memleak->bytes = bytes;
	} else if (starts_report(text)) {
		TRY(close_stack(memleak, error));
		totals_clear(&memleak->summed->totals);
	} else if (span_starts(text, "addr = ") || span_starts(text, "Attaching to ") ||
		   span_is(text, "^C") || line_is_comment(line)) {
		return 0;
	} else if (memleak->is_open && is_blank(*line.at)) {
		return take_frame(memleak->summed, text, error);
	} else {
		lines_skip(memleak->summed->lines, line);
	}
	return 0;
}

static int read_reports(struct summed *summed, struct error *error)
{
	struct memleak memleak = {.summed = summed};
	struct span line;
	int more;
	while ((more = lines_next(summed->lines, &line, error)) > 0)
		if (line.size)
			TRY(take_line(&memleak, line, error));
	TRY(more);
	/* The outer frames of the last stack may be beyond the cut. */
	summed->lacks_user_stack = memleak.is_open && summed->lines->stream->cut;
	TRY(close_stack(&memleak, error));
	if (!summed->totals.all.count)
		return error_set(error, ENODATA,
				 "it is memleak output whose last report has no allocations");
	return event_send_note(
		summed->emitter->sink, error,
		"these are the stacks of memleak's last report, which lists only the largest");
}

const struct summed_dialect memleak_dialect = {"memleak", recognize, read_reports};
