#include "lib/import/text/bcc_frame.h"

#include "lib/import/text/names.h"
#include "lib/import/text/script_line.h"

struct span bcc_without_quotes(struct span name)
{
	struct span inside = name;
	return span_take(&inside, "b'") && span_take_end(&inside, "'") ? inside : name;
}

void bcc_frame_take_module(struct summed_frame *frame)
{
	struct span rest = frame->name;
	const char *opening = span_take_end(&rest, "]") ? span_find_last(rest, " [") : NULL;
	/* A C++ name may end in " [clone .cold]". */
	if (!opening || span_starts(span_after(rest, opening), " [clone "))
		return;
	frame->name = span_before(rest, opening);
	frame->module = span_after(rest, opening + 2);
	frame->kernel = span_is(frame->module, "kernel");
}

struct summed_frame bcc_frame_parse(struct span text)
{
	struct summed_frame frame = summed_frame_named(bcc_without_quotes(text));
	bcc_frame_take_module(&frame);
	struct span place = frame.name;
	if (span_starts(place, "#"))
		span_take_word(&place);
	place = span_trim_start(place);
	span_take(&place, "0x");
	uint64_t address;
	if (!script_take_address(&place, &address) || !place.size)
		return frame;
	frame.address = address;
	frame.name = bcc_without_quotes(place);
	/* The tools in libbpf-tools put the module in round brackets, as perf does. */
	if (!frame.module.size)
		name_split_place(frame.name, &frame.name, &frame.module);
	return frame;
}
