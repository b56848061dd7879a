#include "event/event.h"

#define NAME_OF(names, value) ((size_t)(value) < ARRAY_LENGTH(names) ? (names)[value] : "unknown")

int event_send_chain(const struct event_sink *sink, const struct event_chain *chain,
		     struct error *error)
{
	if (sink->take_chain)
		return sink->take_chain(sink->context, chain, error);
	struct event event = {.type = EVENT_STACK, .stack = {chain->first, chain->parent, 0}};
	for (uint32_t i = 0; i < chain->count; i++) {
		event.stack.frame = chain->frames[i];
		TRY(event_send(sink, &event, error));
		event.stack.parent = event.stack.id++;
	}
	return 0;
}

const char *event_type_name(enum event_type type)
{
	return type < EVENT_TYPE_COUNT ? record_types[type].name : "unknown";
}

const char *task_state_name(enum task_state state)
{
	static const char *const names[TASK_STATE_COUNT] = {
		"unknown",	   "running", "runnable", "sleeping",
		"uninterruptible", "stopped", "blocked",
	};
	return NAME_OF(names, state);
}

const char *fd_kind_name(enum fd_kind kind)
{
	static const char *const names[FD_KIND_COUNT] = {
		"none", "unseen", "unproven", "other", "file", "device",
		"fifo", "pipe",	  "tcp",      "udp",   "unix", "several",
	};
	return NAME_OF(names, kind);
}

const char *loss_kind_name(enum loss_kind kind)
{
	static const char *const names[LOSS_KIND_COUNT] = {
		"stacks", "timing", "throttled", "output", "damage",
	};
	return NAME_OF(names, kind);
}
