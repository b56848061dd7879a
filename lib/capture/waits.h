/*
 * Makes the events that describe a thread's waits: its switches, who woke it, and snapshots of it
 * while it is blocked. The state of each wait is in its struct thread.
 */
#pragma once

#include "lib/capture/stacks.h"
#include "lib/capture/tracepoint.h"
#include "lib/capture/wait_states.h"

/* What is kept of a struct capture_event. */
struct known_event {
	enum capture_role role;
	uint32_t source;
	bool has_stacks;
	bool inherited;
	bool in_hardware;
	bool is_precise;
	bool is_clock; /* it samples at even steps of a thread's running time */
	struct tracepoint_layout layout;
};

struct wait_tracker {
	struct threads *threads;
	struct stacks *stacks;
	struct wait_states states;
	/* In this span of time, only a subsample of the switches and wakings comes with a stack. */
	uint64_t subsampled_from;
	uint64_t subsampled_until;
};

/* Takes a SWITCH or SWITCH_CPU_WIDE record. */
int wait_take_switch(struct wait_tracker *waits, const struct perf_record *record,
		     struct error *error);

/* Takes a sample of any event that is about switches or wakings, as its role says. */
int wait_take_sample(struct wait_tracker *waits, const struct known_event *event,
		     const struct perf_record *record, struct error *error);

/* Sends the tally of states that were taken from names, and resets it. */
int wait_send_tally(struct wait_tracker *waits, struct error *error);

/* See capture_take_snapshot(). */
int wait_take_snapshot(struct wait_tracker *waits, const struct capture_snapshot *snapshot,
		       struct error *error);
