/*
 * What bcc's profile, offcputime, offwaketime, wakeuptime and stackcount print: the kernel's
 * frames, the user's, a line for the thread, and the weight. Only the banner gives the unit.
 */
#include "base/units.h"
#include "event/name.h"
#include "lib/import/text/bcc_frame.h"
#include "lib/import/text/script_line.h"
#include "lib/import/text/summed.h"

struct bcc {
	struct summed *summed;
	struct summed_event event;
	bool lacks_wakers;
};

static const struct summed_event unknown_event = {
	.source = {.name = "samples", .unit = UNIT_UNKNOWN}};

static struct summed_event clock_event(uint64_t frequency, uint64_t period)
{
	return (struct summed_event){{.name = "cpu-clock",
				      .unit = UNIT_NANOSECONDS,
				      .frequency = frequency,
				      .period = period},
				     .period = period};
}

/* Returns whether the line is a banner. */
static bool read_banner(struct span line, struct summed_event *event)
{
	uint64_t number = 0;
	*event = unknown_event;
	if (span_take(&line, "Sampling at ")) {
		bool by_period = span_take(&line, "every ");
		if (span_take_number(&line, &number) && number && number <= NS_PER_S)
			*event = by_period ? clock_event(0, number)
					   : clock_event(number, NS_PER_S / number);
		return span_starts(line, by_period ? " events of " : " Hertz of ");
	}
	if (!span_take(&line, "Tracing "))
		return false;
	if (span_starts(line, "off-CPU time (us)") ||
	    (span_starts(line, "blocked time (us)") && span_find(line, "off-CPU and waker"))) {
		*event = (struct summed_event){{.name = EVENT_NAME_OFF_CPU,
						.unit = UNIT_NANOSECONDS,
						.flags = SOURCE_NEVER_ON_CPU},
					       .period = NS_PER_US,
					       .is_one_sample = true};
		return true;
	}
	/* wakeuptime charges each waker with the time for which others had waited. */
	if (span_starts(line, "blocked time (us)")) {
		event->source.name = "blocked-us";
		return true;
	}
	*event = (struct summed_event){{.name = "calls", .unit = UNIT_EVENTS, .period = 1},
				       .period = 1};
	return span_take_number(&line, &number) && span_starts(line, " functions for ");
}

/* Takes an id off the end of the line, where it stands between `opening` and `closing`. */
static bool take_id(struct span *line, const char *opening, const char *closing, uint32_t *id)
{
	struct span rest = *line;
	uint64_t number;
	if (!span_take_end(&rest, closing))
		return false;
	struct span digits = span_after_last(rest, opening[strlen(opening) - 1]);
	rest.size -= digits.size;
	if (!span_is_number(digits, &number) || number > INT32_MAX ||
	    !span_take_end(&rest, opening))
		return false;
	*id = (uint32_t)number;
	*line = rest;
	return true;
}

/* "-   comm (id)", "target:   comm id", "waker:   comm id", or stackcount's "comm [id]". */
static bool read_thread(struct span line, struct span *comm, uint32_t *id)
{
	*id = 0;
	if (span_take(&line, "target:") || span_take(&line, "waker:"))
		take_id(&line, " ", "", id);
	else if (span_take(&line, "- ") ? !take_id(&line, " (", ")", id)
					: !take_id(&line, " [", "]", id))
		return false;
	*comm = bcc_without_quotes(span_trim_start(line));
	return true;
}

static bool recognize(struct span before, struct span line)
{
	struct summed_event event;
	struct span comm, indented = line;
	uint64_t weight;
	uint32_t id;
	if (read_banner(line, &event))
		return true;
	if (!span_is_number(span_trim_start(line), &weight))
		return false;
	/* With -p, stackcount prints no thread. Its frames have two spaces, and its counts four. */
	if (script_is_source_line(before) && !span_ends(before, ",") && !span_find(before, ":") &&
	    span_take(&indented, "    ") && is_digit(*indented.at))
		return true;
	return is_blank(*before.at) && read_thread(span_trim_start(before), &comm, &id);
}

/* Takes a line that parts the frames, and returns whether it is one. */
static bool take_divider(struct bcc *bcc, struct span line)
{
	struct summed *summed = bcc->summed;
	if (span_is(line, "--") || span_is(line, "-")) {
		vector_for_each(frame, &summed->frames)
			frame->kernel = true;
	} else if ((span_starts(line, "-- ") && span_ends(line, " --")) ||
		   (span_starts(line, "- ") && span_ends(line, " -"))) {
		/* offwaketime has printed the waker's stack, and goes on with that of the wait. */
		summed_clear(summed);
		bcc->lacks_wakers = true;
	} else if (span_starts(line, "[Missed Kernel Stack]")) {
		summed->lacks_kernel_stack = true;
	} else if (span_starts(line, "[Missed User Stack]")) {
		summed->lacks_user_stack = true;
	} else {
		return false;
	}
	return true;
}

/* stackcount -T prints the time of day before each interval. */
static bool is_expected(struct span line)
{
	return span_is(line, "^C") || span_is(line, "Detaching...") || line_is_comment(line) ||
	       (line.size == strlen("23:59:59") && line.at[2] == ':' && line.at[5] == ':');
}

static int take_line(struct bcc *bcc, struct span line, struct error *error)
{
	struct summed *summed = bcc->summed;
	struct summed_event event;
	struct span text = span_trim_start(line), comm;
	uint64_t weight;
	uint32_t id;
	if (read_banner(text, &event)) {
		summed_drop(summed);
		bcc->event = event;
		return 0;
	}
	if (text.size == line.size) {
		if (!is_expected(line))
			lines_skip(summed->lines, line);
		return 0;
	}
	if (span_is_number(text, &weight))
		return summed_close(summed, &bcc->event, weight, error);
	if (take_divider(bcc, text))
		return 0;
	if (!read_thread(text, &comm, &id))
		return summed_add_frame(summed, bcc_frame_parse(text), error);
	/* The tools that time waits give the thread's id, and the others that of its process. */
	*(bcc->event.is_one_sample ? &summed->thread.tid : &summed->thread.pid) = id;
	return summed_set_comm(summed, comm);
}

static int read_entries(struct summed *summed, struct error *error)
{
	struct bcc bcc = {summed, .event = unknown_event};
	struct span line;
	int more;
	while ((more = lines_next(summed->lines, &line, error)) > 0)
		if (line.size)
			TRY(take_line(&bcc, line, error));
	if (more < 0 || !bcc.lacks_wakers)
		return more;
	return event_send_note(summed->emitter->sink, error,
			       "the stacks of offwaketime's wakers are left out");
}

const struct summed_dialect bcc_dialect = {"bcc", recognize, read_entries};
