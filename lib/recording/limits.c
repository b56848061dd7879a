#include "lib/recording/limits.h"

#include "base/budget.h"
#include "base/units.h"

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
	case EVENT_LINES:
		for (uint32_t i = 0; i < event->lines.count; i++) {
			const struct event_line *level = &event->lines.levels[i];
			longest = MAX(longest, length_of(level->function));
			longest = MAX(longest, length_of(level->file));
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

static int charge(struct limits_gate *gate, uint64_t cost, struct error *error)
{
	gate->spent += cost;
	if (likely(gate->spent <= gate->allowed))
		return 0;
	uint64_t stored = byte_stream_stored(gate->stream);
	gate->allowed = budget_items(stored);
	return gate->spent > gate->allowed ? budget_refuse(gate->allowed, "events", stored, error)
					   : 0;
}

int limits_take(void *context, const struct event *event, struct error *error)
{
	struct limits_gate *gate = context;
	size_t length = longest_name(event);
	if (length > NAME_LENGTH_MAX)
		return error_set(error, E2BIG, "it has a name of %s, and the limit is %s",
				 units_size(length).text, units_size(NAME_LENGTH_MAX).text);
	uint64_t cost = cost_of(event) + length / BUDGET_NAME_BYTES;
	uint32_t *recent = &gate->recent_tids[event->tid % GATE_TIDS];
	if (event_is_timed(event->type) && *recent != event->tid) {
		*recent = event->tid;
		cost += THREAD_COST;
	}
	TRY(charge(gate, cost, error));
	return event_send(gate->next, event, error);
}

int limits_take_chain(void *context, const struct event_chain *chain, struct error *error)
{
	struct limits_gate *gate = context;
	TRY(charge(gate, chain->count, error));
	return event_send_chain(gate->next, chain, error);
}
