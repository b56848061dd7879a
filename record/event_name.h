/* The names that -e takes, as perf spells them. */
#pragma once

#include <linux/perf_event.h>

#include "event/event.h"

/* Sets the attr's type, config and exclude_ bits, and says what the event's period counts. */
int event_name_parse(const char *name, struct perf_event_attr *attr, enum source_unit *unit,
		     struct error *error);
