/*
 * Bounds the time that the draining thread gives to one kind of look at the target. A budget holds
 * up to half a second, which an attach may need at once, and refills at a quarter of real time. No
 * round of work may keep the main loop from its other jobs for long. Zeroed is full.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct time_budget {
	uint64_t left;
	uint64_t round_began;
};

void time_budget_begin_round(struct time_budget *budget);

/* Whether the round may go on. */
bool time_budget_allows(const struct time_budget *budget);

/* Returns true if the round was as long as one may be, so that the next should follow at once. */
bool time_budget_end_round(struct time_budget *budget);
