/*
 * Decides how long the wake-up rings (see events/rings.h) stay silent after one has fired.
 *
 * They exist so that a new program's files are opened while they are still there, but every new
 * thread and process fires them too. The longer such a flood goes on without bringing a new module,
 * the less likely the next wake-up is to bring one, and the longer it is put off.
 *
 * Once their events have been shed (events/inheritance.h) they never fire, and one pause follows
 * another.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How many of each the recorder has seen so far. */
struct wakeup_counts {
	uint64_t threads;
	uint64_t modules;
};

/* A zeroed one has the rings armed. */
struct wakeups {
	bool are_shed;
	bool is_paused;
	uint64_t pause_end;
	uint64_t flood_began;
	struct wakeup_counts counts; /* when the pause began */
};

/* Says that a ring has fired. That begins a pause, unless there is one already. */
void wakeups_fire(struct wakeups *wakeups, uint64_t now, struct wakeup_counts counts);

void wakeups_shed(struct wakeups *wakeups, uint64_t now);

/*
 * Returns true if a pause has ended, and the rings are to be armed again. In a flood they would
 * fire at once, so another pause follows instead.
 */
bool wakeups_poll(struct wakeups *wakeups, uint64_t now, struct wakeup_counts counts);
