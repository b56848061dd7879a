/* The perf_event_open system call, and what all of our events have in common. */
#pragma once

#include <linux/perf_event.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"

/* Headers from before Linux 6.0 lack it. */
#define PERF_CALL_FORMAT_LOST (1U << 4)

/*
 * Gives the descriptor or a negative errno. `leader` is its group's descriptor, or -1. Leave
 * `exclude_guest` clear: this sets it where the PMU needs it.
 */
int perf_call_open(const struct perf_event_attr *attr, int pid, int cpu, int leader,
		   unsigned long flags);

/* A disabled event that counts nothing, which anyone who may use perf events at all can open. */
static inline struct perf_event_attr perf_call_dummy(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}
