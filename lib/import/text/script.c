#include "lib/import/text/script.h"

#include "base/units.h"
#include "event/info.h"
#include "lib/import/text/frame_list.h"
#include "lib/import/text/script_frames.h"
#include "lib/import/text/script_threads.h"

/* The lines of `perf script --header` that become facts about the recording. */
static const struct {
	const char *opening;
	const char *key;
} header_lines[] = {
	{"# hostname : ", INFO_HOST},	{"# os release : ", INFO_KERNEL},
	{"# arch : ", INFO_ARCH},	{"# cpudesc : ", INFO_CPU_MODEL},
	{"# cmdline : ", INFO_COMMAND},
};

/* The event whose stack is being read. */
struct open_event {
	struct event sample;
	struct script_action action;
	bool java;
	bool after_blank;  /* a blank line came last, so anything but a frame ends the event */
	bool from_heading; /* its frame stood on the heading's line, as perf prints without -g */
	uint32_t last_frame;
	size_t depth;		/* counting inlined functions */
	size_t interrupt_depth; /* how many of the frames are an interrupt's */
	size_t cut_depth;	/* how many there were when perf's unwinder gave up, or 0 */
};

struct script {
	struct lines *lines;
	struct emitter *emitter;
	struct script_frames known_frames;
	struct script_threads threads;
	struct string_pool events; /* a source's id is one less than its name's */
	struct string_pool facts;
	uint32_t fact_ids[ARRAY_LENGTH(header_lines)];
	enum heading_form headings;
	bool has_tabs;
	bool is_open;
	struct open_event open;
	struct frame_list list;
	bool has_source_lines;
	bool lacks_call_chains;
	uint64_t stacks;
	uint64_t cut_stacks;
};

static void script_deinit(struct script *script)
{
	script_frames_deinit(&script->known_frames);
	script_threads_deinit(&script->threads);
	string_pool_deinit(&script->events);
	string_pool_deinit(&script->facts);
	frame_list_deinit(&script->list);
}

static int take_comment(struct script *script, struct span line)
{
	for (size_t i = 0; i < ARRAY_LENGTH(header_lines); i++)
		if (span_take(&line, header_lines[i].opening))
			return string_pool_add(&script->facts, line.at, line.size,
					       &script->fact_ids[i]);
	return 0;
}

static int start_at(struct script *script, uint64_t time, struct error *error)
{
	script->emitter->end = MAX(script->emitter->end, time);
	if (script->emitter->started)
		return 0;
	TRY(emitter_start(script->emitter, "perf script", time, error));
	for (size_t i = 0; i < ARRAY_LENGTH(header_lines); i++) {
		struct event event = {EVENT_INFO, .info = {header_lines[i].key,
							   string_pool_text(&script->facts,
									    script->fact_ids[i])}};
		if (script->fact_ids[i])
			TRY(event_send(script->emitter->sink, &event, error));
	}
	return 0;
}

static int find_source(struct script *script, const struct script_heading *heading,
		       uint32_t *source, struct error *error)
{
	struct span name =
		heading->event.size ? heading->event : (struct span){"samples", strlen("samples")};
	size_t known = script->events.strings.count;
	TRY(string_pool_add(&script->events, name.at, name.size, source));
	if (--*source < known)
		return 0;
	if (*source >= EVENT_SOURCES_MAX)
		return error_set(error, E2BIG, "it names more than the limit of %d events",
				 EVENT_SOURCES_MAX);
	struct event event = {EVENT_SOURCE,
			      .source = {*source, string_pool_text(&script->events, *source + 1),
					 .unit = UNIT_UNKNOWN, .flags = SOURCE_FROM_TEXT,
					 .leader = *source}};
	bool is_off_cpu = span_starts(name, "offcpu-time");
	bool is_clock = span_starts(name, "cpu-clock") || span_starts(name, "task-clock");
	if (heading->period)
		event.source.unit = is_clock || is_off_cpu ? UNIT_NANOSECONDS : UNIT_EVENTS;
	if (!heading->has_time || heading->time_is_placeholder)
		event.source.flags |= SOURCE_UNTIMED;
	if (is_off_cpu || span_starts(name, "sched:"))
		event.source.flags |= SOURCE_NEVER_ON_CPU;
	return event_send(script->emitter->sink, &event, error);
}

static int intern_stack(struct script *script, size_t depth, uint32_t *stack, struct error *error)
{
	return emitter_stack(script->emitter, script->list.frames.items, depth, stack, error);
}

/*
 * A wake-up from an interrupt is printed under whichever task was interrupted, and the text has no
 * flag for that. So the task is named as the waker only if its stack shows no interrupt.
 */
static int find_waker(struct script *script, struct event_wake *waker, struct error *error)
{
	const struct open_event *open = &script->open;
	*waker = (struct event_wake){.kind = WAKER_TASK, .stack = open->sample.sample.stack};
	if (open->action.kind != ACTION_WAKE)
		return 0;
	if (open->interrupt_depth || !open->sample.tid) {
		waker->kind = WAKER_INTERRUPT;
		return intern_stack(script, open->interrupt_depth, &waker->stack, error);
	}
	if (waker->stack && !open->from_heading)
		waker->tid = open->sample.tid;
	return 0;
}

static int close_event(struct script *script, struct error *error)
{
	struct open_event *open = &script->open;
	if (!script->is_open)
		return 0;
	script->is_open = false;
	script->lacks_call_chains |= open->from_heading;
	TRY(frame_list_flush(&script->list, error));
	script->stacks++;
	emitter_recycle_stacks(script->emitter);
	script->cut_stacks += open->cut_depth && open->cut_depth == open->depth;
	TRY(intern_stack(script, script->list.frames.count, &open->sample.sample.stack, error));
	TRY(event_send(script->emitter->sink, &open->sample, error));
	if (open->action.kind == ACTION_NONE)
		return 0;
	struct event_wake waker;
	TRY(find_waker(script, &waker, error));
	return script_threads_act(&script->threads, open->sample, &open->action, &waker, error);
}

/* Whether the latest frame is the outermost of a thread, with nothing beyond it to unwind. */
static bool has_reached_entry(const struct script *script)
{
	static const char *const entries[] = {"_start",	       "_dl_start_user", "clone",
					      "__clone",       "__GI___clone",	 "thread_start",
					      "runtime.goexit"};
	const struct stack_table *table = &script->emitter->table;
	if (!script->open.depth)
		return false;
	uint32_t name = stack_table_frame(table, script->open.last_frame)->name;
	return span_starts_any(span_of(string_pool_text(&table->names, name)), entries,
			       ARRAY_LENGTH(entries));
}

/* Handles the frames that need their address: those with a role or a source line. */
static int add_special_frames(struct script *script, struct span line, struct script_place place,
			      struct error *error)
{
	struct open_event *open = &script->open;
	uint64_t address = 0;
	script_take_address(&line, &address);
	for (uint32_t i = 0; i < place.count; i++)
		TRY(frame_list_add(&script->list,
				   script->known_frames.frames.items[place.first + i], address,
				   place.role == PLACE_INLINED, error));
	if (place.role == PLACE_INTERRUPT_ENTRY)
		open->interrupt_depth = frame_list_count(&script->list);
	/* Beyond its copy, perf's unwinder reads a return address of 0, and prints it less 1. */
	if (place.role == PLACE_UNKNOWN && address == UINT64_MAX && !has_reached_entry(script))
		open->cut_depth = open->depth + 1;
	if (place.role == PLACE_INLINED || script->has_source_lines)
		return 0;
	return frame_list_flush(&script->list, error);
}

/* `text` is what follows the address on the frame's `line`. */
static int add_frame(struct script *script, struct span line, struct span text, uint64_t address,
		     struct error *error)
{
	struct open_event *open = &script->open;
	struct script_place place;
	if (open->from_heading) {
		frame_list_clear(&script->list);
		open->depth = open->interrupt_depth = open->cut_depth = 0;
	}
	open->from_heading = open->after_blank = false;
	TRY(script_frames_find(&script->known_frames, text, address, open->java, &place, error));
	if (lines_is_too_deep(script->lines, open->depth + place.count))
		return lines_too_deep(script->lines, error);
	const uint32_t *frames = script->known_frames.frames.items;
	if (place.role != PLACE_PLAIN || script->list.nest.count || script->has_source_lines)
		TRY(add_special_frames(script, line, place, error));
	else
		for (uint32_t i = 0; i < place.count; i++)
			TRY(vector_append(&script->list.frames, frames[place.first + i]));
	open->depth += place.count;
	if (place.count)
		open->last_frame = frames[place.first + place.count - 1];
	return 0;
}

static int take_source_line(struct script *script, struct span line)
{
	script->has_source_lines = true;
	line = span_trim_start(line);
	bool inlined = span_take_end(&line, " (inlined)");
	const char *remark = span_find(line, " (discriminator ");
	return frame_list_set_source(&script->list, remark ? span_before(line, remark) : line,
				     inlined);
}

static int take_heading(struct script *script, struct script_heading *heading, struct error *error)
{
	TRY(close_event(script, error));
	/* -F +metric repeats the start of a sample's heading for each value. */
	if (span_is(heading->event, "metric"))
		return 0;
	if (span_starts(heading->event, "PERF_RECORD_")) {
		/* A record with no time is one that perf synthesized at its start. */
		if (!heading->time)
			return 0;
		TRY(start_at(script, heading->time, error));
		return script_threads_take_record(&script->threads, heading, error);
	}
	struct open_event *open = &script->open;
	*open = (struct open_event){.java = span_starts(heading->comm, "java")};
	if (heading->time_is_placeholder)
		heading->time = script->emitter->end;
	TRY(start_at(script, heading->time, error));
	TRY(script_threads_meet(&script->threads, heading, &open->action, error));
	open->sample = (struct event){EVENT_SAMPLE, heading->tid, heading->cpu, heading->time,
				      .sample = {.count = 1, .period = MAX(heading->period, 1)}};
	TRY(find_source(script, heading, &open->sample.sample.source, error));
	script->is_open = true;
	frame_list_clear(&script->list);

	struct span place = heading->frame;
	uint64_t address;
	if (!script_take_address(&place, &address))
		return 0;
	TRY(add_frame(script, heading->frame, place, address, error));
	open->from_heading = true;
	return 0;
}

/* A heading with few fields is believed if the text has no better ones, or a field is sure. */
static bool is_bare_heading(const struct script *script, const struct script_heading *heading)
{
	uint32_t id;
	return script->headings == HEADING_NAME || script->headings == HEADING_BARE ||
	       (heading->has_time && heading->comm.size) ||
	       (heading->event.size &&
		string_pool_find(&script->events, heading->event.at, heading->event.size, &id));
}

/* Takes a line that is neither a certain heading nor a frame that starts with a tab. */
static int take_other_line(struct script *script, struct span line, enum heading_form form,
			   struct script_heading *heading, struct error *error)
{
	const struct open_event *open = &script->open;
	struct span place = line;
	uint64_t address;
	if (form == HEADING_BARE && is_bare_heading(script, heading))
		return take_heading(script, heading, error);
	if (script->is_open && script_take_address(&place, &address) &&
	    (is_blank(*line.at) || span_ends(line, ")")))
		return add_frame(script, line, place, address, error);
	if (script->is_open && open->depth && script_is_source_line(line))
		return take_source_line(script, line);
	if (form == HEADING_NAME && script->headings == HEADING_NAME)
		return take_heading(script, heading, error);
	lines_skip(script->lines, line);
	return open->after_blank ? close_event(script, error) : 0;
}

static int take_blank_line(struct script *script, struct error *error)
{
	script->open.after_blank = true;
	/* Where a heading is at most a name, and may be empty, only this separates two stacks. */
	return script->headings <= HEADING_NAME && script->open.depth ? close_event(script, error)
								      : 0;
}

static int take_line(struct script *script, struct span line, struct error *error)
{
	struct span place = line, none = {"", 0};
	uint64_t address;
	if (!line.size)
		return take_blank_line(script, error);
	if (script->is_open && !script->known_frames.addresses &&
	    script_skip_aligned_address(&place))
		return add_frame(script, line, place, 0, error);
	/* perf indents frames with a tab, which pasting may have turned into spaces or dropped. */
	bool is_frame = is_blank(*line.at) && script_take_address(&place, &address);
	struct script_heading heading = {none, .cpu = EVENT_NO_CPU, .event = none, .rest = none,
					 .frame = none};
	/* A heading that has only such fields differs from a frame by the tab alone. */
	if (script->has_tabs && script->headings != HEADING_CERTAIN &&
	    (!script->is_open || script->open.after_blank) && script_starts_with_data_field(line))
		return take_heading(script, &heading, error);
	if (is_frame && !script->is_open && !script_is_trailer(line) &&
	    script->headings <= HEADING_NAME)
		TRY(take_heading(script, &heading, error));
	if (is_frame && script->is_open && *line.at == '\t' && !script_is_trailer(line))
		return add_frame(script, line, place, address, error);
	if (line_is_comment(line))
		return take_comment(script, line);
	enum heading_form form = script_parse_heading(line, &heading);
	if (form == HEADING_CERTAIN && heading.has_time)
		return take_heading(script, &heading, error);
	if (script->emitter->started && !heading.frame.size && script_is_trailer(line))
		return 0;
	/* A message, or the frame "10 f 2 label: (/x)", can pass for a heading with no time. */
	bool in_stack = script->is_open && !script->open.from_heading && !script->open.after_blank;
	if ((in_stack && span_ends(line, ")")) || line_is_noise(line))
		form = HEADING_NONE;
	return form == HEADING_CERTAIN ? take_heading(script, &heading, error)
				       : take_other_line(script, line, form, &heading, error);
}

static int finish(struct script *script, struct error *error)
{
	TRY(close_event(script, error));
	TRY(start_at(script, 0, error));
	TRY(script_threads_finish(&script->threads, error));
	if (script->lacks_call_chains)
		TRY(event_send_note(
			script->emitter->sink, error,
			"the text has no call chains, so each stack is one frame; record them with: perf record -g"));
	if (script->cut_stacks && script->cut_stacks >= script->stacks / 100)
		TRY(event_send_note(
			script->emitter->sink, error,
			"%s of %s stacks are cut short at [unknown], as happens when they are deeper than "
			"perf's copy; make it larger with: perf record --call-graph dwarf,65528",
			units_count(script->cut_stacks).text, units_count(script->stacks).text));
	return 0;
}

int script_read(struct lines *lines, struct emitter *emitter, struct script_style style,
		struct error *error)
{
	CLEANUP(script_deinit)
	struct script script = {lines,
				emitter,
				.known_frames = {emitter, .addresses = style.addresses},
				.threads.emitter = emitter,
				.headings = style.headings,
				.has_tabs = style.has_tabs,
				.list.emitter = emitter};
	struct span line;
	int more;
	while ((more = lines_next(lines, &line, error)) > 0)
		TRY(take_line(&script, line, error));
	TRY(more);
	return finish(&script, error);
}
