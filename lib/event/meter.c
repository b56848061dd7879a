#include "event/meter.h"

#include <string.h>

#include "base/budget.h"
#include "base/macros.h"

enum {
	/* Costs are counted in events. These two are large, and are kept until the end. */
	DEFINITION_COST = 4,
	THREAD_COST = 16,
};

static size_t length_of(const char *name)
{
	return name ? strlen(name) : 0;
}

static size_t longest_name(const struct event *event)
{
	size_t longest = 0;
	switch (event->type) {
	case EVENT_FRAME:
		return length_of(event->frame.name);
	case EVENT_SYMBOL:
		return length_of(event->symbol.name);
	case EVENT_MODULE:
		return length_of(event->module.path);
	case EVENT_SOURCE:
		return length_of(event->source.name);
	case EVENT_TASK:
		return length_of(event->task.comm);
	case EVENT_WAIT_FD:
		return MAX(length_of(event->wait_fd.call), length_of(event->wait_fd.name));
	case EVENT_ARGV:
		return length_of(event->argv.text);
	case EVENT_LINE_TEXT:
		return MAX(length_of(event->line_text.file), length_of(event->line_text.text));
	case EVENT_LINES:
		for (uint32_t i = 0; i < event->lines.count; i++) {
			const struct event_line *level = &event->lines.levels[i];
			longest = MAX(longest, length_of(level->function));
			longest = MAX(longest, length_of(level->file));
			longest = MAX(longest, length_of(level->decl_file));
		}
		return longest;
	default:
		return 0;
	}
}

static uint64_t cost_of(const struct event *event)
{
	switch (event->type) {
	case EVENT_SAMPLE:
		return 1 + event->sample.value_count / 8;
	case EVENT_TASK:
	case EVENT_EXIT:
		return THREAD_COST;
	case EVENT_SOURCE: /* each is compared with those before it */
		return DEFINITION_COST + event->source.id / 8;
	case EVENT_LINES:
		return DEFINITION_COST * (1ULL + event->lines.count);
	case EVENT_STACK:
		return 1;
	default:
		return event_is_timed(event->type) ? 1 : DEFINITION_COST;
	}
}

size_t event_meter_add(struct event_meter *meter, const struct event *event)
{
	bool is_switch = event->type == EVENT_SWITCH_OUT || event->type == EVENT_SWITCH_IN;
	size_t length = is_switch ? 0 : longest_name(event);
	meter->spent += is_switch ? 1 : cost_of(event) + length / BUDGET_NAME_BYTES;
	uint32_t *recent = &meter->recent_tids[event->tid % METER_TIDS];
	if (event_is_timed(event->type)) {
		meter->spent += *recent != event->tid ? THREAD_COST : 0;
		*recent = event->tid;
	}
	return length;
}
