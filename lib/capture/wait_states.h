/*
 * Only the sched_switch tracepoint says whether a wait is a sleep or uninterruptible. The software
 * event for context switches, which costs the target far less, gives only the kernel's call chain.
 * But the kernel sets the state just before it calls the scheduler, so the chain decides it.
 *
 * This module remembers the state that was measured with each chain. For a chain that was never
 * measured it goes by the names of the functions (kernel_waits.h).
 */
#pragma once

#include "base/id_map.h"
#include "capture/host.h"

/* The caller sets `host`, and zeroes the rest. */
struct wait_states {
	const struct capture_host *host;
	struct id_map measured;	 /* from a chain's key to its enum task_state */
	struct id_map functions; /* from an address to its enum kernel_wait */
	uint64_t inferred;	 /* states that were taken from names, and not yet tallied */
};

/* Remember a state that was measured. Each gives 0 or -ENOMEM. */
int wait_states_learn(struct wait_states *states, uint64_t key, enum task_state state);
int wait_states_learn_traced(struct wait_states *states, struct perf_words tracepoint_chain,
			     enum task_state state);

struct chain_state {
	enum task_state state; /* TASK_BLOCKED if the chain does not tell */
	bool by_name;
	uint64_t key; /* identifies the chain; 0 if it is too short to tell */
};

/* Finds the state for the chain of a software event's sample. */
int wait_states_find(struct wait_states *states, struct perf_words chain, struct chain_state *found,
		     struct error *error);

void wait_states_deinit(struct wait_states *states);
