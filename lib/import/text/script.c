#include "lib/import/text/script.h"

#include "event/info.h"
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
	size_t interrupt_depth; /* how many of the frames are an interrupt's */
};

struct script {
	struct lines *lines;
	struct emitter *emitter;
	struct script_frames known_frames;
	struct script_threads threads;
	struct string_pool events; /* a source's id is one less than its name's */
	struct string_pool facts;
	uint32_t fact_ids[ARRAY_LENGTH(header_lines)];
	bool bare_headings;
	bool is_open;
	struct open_event open;
	VECTOR(uint32_t) frames;
	bool lacks_call_chains;
	uint64_t end;
};

static void script_deinit(struct script *script)
{
	script_frames_deinit(&script->known_frames);
	script_threads_deinit(&script->threads);
	string_pool_deinit(&script->events);
	string_pool_deinit(&script->facts);
	vector_deinit(&script->frames);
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
	script->end = MAX(script->end, time);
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
	for (*stack = 0; depth--;)
		TRY(stack_table_add_stack(&script->emitter->table, *stack,
					  script->frames.items[depth], stack, error));
	return 0;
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
	TRY(intern_stack(script, script->frames.count, &open->sample.sample.stack, error));
	TRY(event_send(script->emitter->sink, &open->sample, error));
	if (open->action.kind == ACTION_NONE)
		return 0;
	struct event_wake waker;
	TRY(find_waker(script, &waker, error));
	return script_threads_act(&script->threads, open->sample, &open->action, &waker, error);
}

static int add_frame(struct script *script, struct span text, uint64_t address, struct error *error)
{
	struct open_event *open = &script->open;
	struct script_place place;
	if (open->from_heading)
		script->frames.count = 0;
	open->from_heading = open->after_blank = false;
	TRY(script_frames_find(&script->known_frames, text, address, open->java, &place, error));
	if (script->frames.count + place.count > EVENT_DEPTH_MAX)
		return emitter_too_deep(script->lines, error);
	for (uint32_t i = 0; i < place.count; i++)
		TRY(vector_append(&script->frames,
				  script->known_frames.frames.items[place.first + i]));
	if (place.enters_interrupt)
		open->interrupt_depth = script->frames.count;
	return 0;
}

static int take_heading(struct script *script, struct script_heading *heading, struct error *error)
{
	TRY(close_event(script, error));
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
		heading->time = script->end;
	TRY(start_at(script, heading->time, error));
	TRY(script_threads_meet(&script->threads, heading, &open->action, error));
	open->sample = (struct event){EVENT_SAMPLE, heading->tid, heading->cpu, heading->time,
				      .sample = {.count = 1, .period = MAX(heading->period, 1)}};
	TRY(find_source(script, heading, &open->sample.sample.source, error));
	script->is_open = true;
	script->frames.count = 0;

	uint64_t address;
	if (!script_take_address(&heading->rest, &address) || !heading->rest.size)
		return 0;
	TRY(add_frame(script, heading->rest, address, error));
	open->from_heading = true;
	return 0;
}

static bool is_heading(const struct script *script, struct span line,
		       struct script_heading *heading)
{
	if (!script_parse_heading(line, heading))
		return false;
	if (heading->has_time)
		return true;
	if (script->is_open && !script->open.from_heading && !script->open.after_blank &&
	    span_ends(line, ")"))
		return false;
	return !line_is_noise(line) && (heading->event.size || script->bare_headings);
}

static int take_line(struct script *script, struct span line, struct error *error)
{
	struct script_heading heading;
	struct span place = line;
	uint64_t address;
	if (!line.size) {
		script->open.after_blank = true;
		return 0;
	}
	if (script->is_open && !script->known_frames.addresses &&
	    script_skip_aligned_address(&place))
		return add_frame(script, place, 0, error);
	/* perf indents frames with a tab, which pasting may have turned into spaces or dropped. */
	bool is_frame = script->is_open && script_take_address(&place, &address);
	if (is_frame && *line.at == '\t')
		return add_frame(script, place, address, error);
	if (line_is_comment(line))
		return take_comment(script, line);
	if (is_heading(script, line, &heading))
		return take_heading(script, &heading, error);
	if (is_frame && (is_blank(*line.at) || span_ends(line, ")")))
		return add_frame(script, place, address, error);
	/* -F +srcline puts the source line under each frame. */
	if (script->is_open && !script->open.after_blank && script->frames.count &&
	    span_starts(line, "  "))
		return 0;
	lines_skip(script->lines, line);
	return script->open.after_blank ? close_event(script, error) : 0;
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
	return emitter_finish(script->emitter, script->lines, script->end, error);
}

int script_read(struct lines *lines, struct emitter *emitter, struct script_style style,
		struct error *error)
{
	CLEANUP(script_deinit)
	struct script script = {lines, emitter,
				.known_frames = {emitter, .addresses = style.addresses},
				.threads.emitter = emitter, .bare_headings = style.bare_headings};
	struct span line;
	int more;
	while ((more = lines_next(lines, &line, error)) > 0)
		TRY(take_line(&script, line, error));
	TRY(more);
	return finish(&script, error);
}
