/*
 * The maps that bpftrace prints, as "@name[KEY, KEY]: VALUE". A key that is a stack has a line for
 * each frame, and the keys after it go on from a line that starts with a comma. Each map that has
 * stacks becomes an event.
 */
#include <ctype.h>

#include "lib/import/text/names.h"
#include "lib/import/text/script_line.h"
#include "lib/import/text/summed.h"

struct bpftrace {
	struct summed *summed;
	struct buffer map; /* its name, while one of its entries is open */
	bool has_stack;	   /* that entry has one, which may be empty */
};

static void bpftrace_deinit(struct bpftrace *bpftrace)
{
	buffer_deinit(&bpftrace->map);
}

/* Takes "@name[" off the line, and gives "@name"; or gives an empty span. */
static struct span take_map(struct span *line)
{
	struct span name = {line->at, span_starts(*line, "@")};
	while (name.size && name.size < line->size &&
	       (isalnum((unsigned char)line->at[name.size]) || line->at[name.size] == '_'))
		name.size++;
	struct span rest = span_from(*line, name.size);
	if (!name.size || !span_take(&rest, "["))
		return span_of("");
	*line = rest;
	return name;
}

/* "Attaching 2 probes...", or in later versions "Attached 2 probes". */
static bool is_banner(struct span line)
{
	uint64_t count;
	return (span_take(&line, "Attaching ") || span_take(&line, "Attached ")) &&
	       span_take_number(&line, &count) && span_starts(line, " probe");
}

static bool recognize(struct span before, struct span line)
{
	line = span_trim_start(line);
	before = span_trim_start(before);
	bool opens_stack = take_map(&before).size && (!before.size || span_ends(before, ","));
	return opens_stack || is_banner(line) || (take_map(&line).size && span_find(line, "]:"));
}

/*
 * "name+12" by default, "[inlined] name+12@file:3" with debug info, "7f12 name+12 (module)" in perf
 * mode, and the address alone in raw mode.
 */
static int take_frame(struct bpftrace *bpftrace, struct span line, struct error *error)
{
	struct summed_frame frame = summed_frame_named(span_trim_start(line));
	struct span place = line;
	if (span_is(frame.name, "<unwind failure>")) {
		bpftrace->summed->lacks_user_stack = true;
		return 0;
	}
	if (script_take_address(&place, &frame.address) && (place.size || !is_blank(*line.at)))
		name_split_place(place, &frame.name, &frame.module);
	else
		frame.address = 0;
	frame.inlined = span_take(&frame.name, "[inlined] ") || span_is(frame.module, "inlined");
	frame.source = span_after_last(frame.name, '@');
	if (frame.source.size < frame.name.size && span_find(frame.source, ":"))
		frame.name.size -= frame.source.size + 1;
	else
		frame.source.size = 0;
	return summed_add_frame(bpftrace->summed, frame, error);
}

/* Takes the keys of one line. An empty key is a stack, whose frames follow if it has any. */
static int take_keys(struct bpftrace *bpftrace, struct span keys)
{
	for (;;) {
		const char *comma = span_find(keys, ", ");
		if (!comma && span_ends(keys, ","))
			comma = keys.at + keys.size - 1;
		struct span key = span_trim_start(comma ? span_before(keys, comma) : keys);
		bpftrace->has_stack |= !key.size;
		TRY(summed_add_key(bpftrace->summed, key));
		if (!comma)
			return 0;
		keys = span_after(keys, comma + 1);
	}
}

static int close_entry(struct bpftrace *bpftrace, struct span value, struct error *error)
{
	struct summed *summed = bpftrace->summed;
	struct summed_event event = {
		.source = {.name = buffer_text(&bpftrace->map), .unit = UNIT_UNKNOWN}};
	uint64_t weight;
	TRY(buffer_status(&bpftrace->map));
	if (bpftrace->has_stack && span_is_number(span_trim_start(value), &weight))
		TRY(summed_close(summed, &event, weight, error));
	else
		summed_drop(summed);
	buffer_clear(&bpftrace->map);
	return 0;
}

/* Lines that belong in the output, and say nothing of stacks: other maps, and histograms. */
static bool is_expected(struct span line)
{
	return is_banner(line) || span_is(line, "^C") || span_starts(line, "@") ||
	       span_ends(line, "|");
}

static int take_line(struct bpftrace *bpftrace, struct span line, struct error *error)
{
	struct summed *summed = bpftrace->summed;
	struct span rest = span_trim_start(line);
	struct span map = take_map(&rest);
	if (map.size) {
		summed_drop(summed);
		buffer_clear(&bpftrace->map);
		buffer_add(&bpftrace->map, map.at, map.size);
		TRY(buffer_status(&bpftrace->map));
		bpftrace->has_stack = false;
	} else if (!bpftrace->map.size) {
		if (!is_expected(rest) && !line_is_comment(rest))
			lines_skip(summed->lines, line);
		return 0;
	} else if (*rest.at != ',' && *rest.at != ']') {
		return take_frame(bpftrace, line, error);
	}
	const char *end = span_find_last(rest, "]:");
	TRY(take_keys(bpftrace, end ? span_before(rest, end) : rest));
	if (end)
		return close_entry(bpftrace, span_after(rest, end + 2), error);
	summed->second = summed->frames.count;
	return 0;
}

static int read_maps(struct summed *summed, struct error *error)
{
	CLEANUP(bpftrace_deinit) struct bpftrace bpftrace = {.summed = summed};
	struct span line;
	int more;
	while ((more = lines_next(summed->lines, &line, error)) > 0)
		if (line.size)
			TRY(take_line(&bpftrace, line, error));
	return more;
}

const struct summed_dialect bpftrace_dialect = {"bpftrace", recognize, read_maps};
