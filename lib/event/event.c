#include "event/event.h"

#define NAME_OF(names, value) ((size_t)(value) < ARRAY_LENGTH(names) ? (names)[value] : "unknown")

int event_send_chain(const struct event_sink *sink, const struct event_chain *run,
		     struct error *error)
{
	if (sink->take_chain)
		return sink->take_chain(sink->context, run, error);
	struct event event = {.type = EVENT_STACK, .stack = {run->first, run->parent, 0}};
	for (uint32_t i = 0; i < run->count; i++) {
		event.stack.frame = run->frames[i];
		TRY(event_send(sink, &event, error));
		event.stack.parent = event.stack.id++;
	}
	return 0;
}

const char *event_type_name(enum event_type type)
{
	static const char *const names[EVENT_TYPE_COUNT] = {
		"info",	   "source",	 "note",      "module",	    "frame", "stack",
		"symbol",  "lines",	 "tally",     "segment",    "task",  "exit",
		"sample",  "switch-out", "switch-in", "wait-stack", "wake",  "task-times",
		"counter", "loss",	 "mark",      "end",
	};
	return NAME_OF(names, type);
}

const char *task_state_name(enum task_state state)
{
	static const char *const names[TASK_STATE_COUNT] = {
		"unknown",	   "running", "runnable", "sleeping",
		"uninterruptible", "stopped", "blocked",
	};
	return NAME_OF(names, state);
}

const char *loss_kind_name(enum loss_kind kind)
{
	static const char *const names[LOSS_KIND_COUNT] = {
		"stacks", "timing", "throttled", "output", "damage",
	};
	return NAME_OF(names, kind);
}
