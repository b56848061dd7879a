#include "lib/recording/limits.h"

#include "base/budget.h"
#include "base/units.h"

enum {
	EVENTS_BETWEEN_UPDATES = 1 << 12
};

static int check_budget(struct limits_gate *gate, struct error *error)
{
	if (likely(gate->meter.spent <= gate->next_check))
		return 0;
	uint64_t stored = byte_stream_stored(gate->stream);
	uint64_t allowed = budget_items(stored);
	gate->next_check = MIN(allowed, gate->meter.spent + EVENTS_BETWEEN_UPDATES);
	progress_update(gate->progress, byte_stream_position(gate->stream));
	return gate->meter.spent > allowed ? budget_refuse(allowed, "events", stored, error) : 0;
}

int limits_take(void *context, const struct event *event, struct error *error)
{
	struct limits_gate *gate = context;
	size_t length = event_meter_add(&gate->meter, event);
	if (length > NAME_LENGTH_MAX && !gate->stream->unlimited)
		return error_set(error, E2BIG,
				 "it has a name of %s, and the limit is %s" BUDGET_ADVICE,
				 units_size(length).text, units_size(NAME_LENGTH_MAX).text);
	TRY(check_budget(gate, error));
	return event_send(gate->next, event, error);
}

int limits_take_chain(void *context, const struct event_chain *chain, struct error *error)
{
	struct limits_gate *gate = context;
	gate->meter.spent += chain->count;
	TRY(check_budget(gate, error));
	return event_send_chain(gate->next, chain, error);
}
