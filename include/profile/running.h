/* Tells samples that measure running from those of another event, such as page faults. */
#pragma once

#include <string.h>

#include "profile/weights.h"

/* For on-CPU weights. An event with no name, which importers call "samples", counts as a timer. */
static inline bool weights_measure_running(const struct profile_weights *weights)
{
	const char *event = weights->event;
	return weights->ns_per_unit > 0 || !event || !*event || !strcmp(event, "samples") ||
	       strstr(event, "clock") || (strstr(event, "cycles") && !strstr(event, "stall"));
}
