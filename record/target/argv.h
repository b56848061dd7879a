/*
 * Reads command lines for --argv, when capture asks for them (capture/command_line.h). A process
 * may last less than a millisecond, so the main loop is to wake at each exec.
 *
 * A reading waits for the target's mmap lock, as a snapshot does. Meanwhile the spiller keeps the
 * rings from overflowing, and the time counts against a budget.
 */
#pragma once

#include "capture/command_line.h"
#include "record/time_budget.h"

/* A zeroed one does nothing, and has no deadline. */
struct argv_reader {
	struct capture *capture; /* borrowed */
	struct time_budget budget;
	uint64_t resume_at; /* if the budget has run out */
	uint64_t programs;  /* how many capture had seen at the last poll */
	uint32_t fruitless; /* polls since that number last changed */
	char bytes[EVENT_ARGV_MAX + 1];
	char other[EVENT_ARGV_MAX + 1]; /* a second reading, to compare it with */
};

/* Call it before any thread is seeded or drained. */
int argv_reader_start(struct argv_reader *reader, struct capture *capture, struct error *error);

/* Call it after each drain up to `*horizon`. It may drain further, and then moves that on. */
int argv_reader_poll(struct argv_reader *reader, uint64_t *horizon, struct error *error);

/* When to poll again, at the latest. */
uint64_t argv_reader_deadline(const struct argv_reader *reader);

/* Whether the wake-up rings should be armed even during a pause: see record/wakeups.h. */
bool argv_reader_wants_wakeups(const struct argv_reader *reader);
