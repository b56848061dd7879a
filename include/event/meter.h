/* Adds up what a stream of events costs its reader, in the events of base/budget.h. */
#pragma once

#include "event/event.h"

enum {
	METER_TIDS = 256
};

/* Zeroed, it has counted nothing. */
struct event_meter {
	uint64_t spent;
	uint32_t recent_tids[METER_TIDS]; /* any other tid is charged as a new thread */
};

/* Returns the length of the event's longest name. */
size_t event_meter_add(struct event_meter *meter, const struct event *event);
