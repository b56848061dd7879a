/*
 * Has the recorder awake when a script's thread is sampled, since the script's frames must be read
 * before they move on (capture/scripts.h). It does nothing while no script runs.
 *
 * A running thread is sampled by a clock, so the moment of its next sample is known. The recorder
 * wakes just before it, watches the ring, and reads the thread as soon as the sample is written,
 * while the thread is still in the interrupt. For any other stack, such as that of a wait, the
 * kernel is asked for a signal. Where most of those signals would be for other programs, a timer
 * serves.
 */
#pragma once

#include "capture/scripts.h"
#include "record/events/events.h"
#include "record/priority.h"

/* The caller sets the first four fields, which are borrowed, and zeroes the rest. */
struct script_watch {
	struct events *events;
	struct priority *priority;
	int epoll;	     /* the signals are reported with this struct as their `data.ptr` */
	bool sees_all_tasks; /* waits do not signal, since the recorder's own would too */

	bool has_signals;
	int signals;
	bool has_begun;
	size_t note_count;
	uint64_t activity;  /* capture's count of it, when last seen... */
	uint64_t active_at; /* ...and when that last rose */
	uint64_t polled_at;

	int credit;	     /* signals are on while this is positive */
	uint64_t off_until;  /* after they have been too many */
	uint64_t paid_until; /* each signal moves this on, which limits their rate */
	bool is_ahead_of_signal;
	bool is_signalled; /* one has been left pending, which holds back the rest */

	struct expected_sample expected; /* with a tid of 0 if there is none */
	uint64_t lead;			 /* how long before it to wake */
};

/* Call it after each drain. It also announces capture's notes about scripts. */
int script_watch_poll(struct script_watch *watch, uint64_t now, struct error *error);

/* When to wake next; CLOCK_NEVER if there is no need. */
uint64_t script_watch_deadline(const struct script_watch *watch);

/* Call it on waking, just before the drain. `is_signalled` is set first if epoll has reported that.
 */
int script_watch_wake(struct script_watch *watch, struct error *error);

void script_watch_deinit(struct script_watch *watch);
