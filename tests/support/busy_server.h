/*
 * Writes a made-up recording, of any length, of a server that keeps 16 CPUs busy. Each CPU is
 * sampled at 999 Hz. 320 threads in 8 pools run in 4,000 stacks, and wait in 400 for locks,
 * sockets, disks and timers, for anything from microseconds to seconds. The same settings give the
 * same file.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/units.h"

struct busy_server {
	uint64_t length;	 /* in nanoseconds */
	uint64_t segment_length; /* likewise */
	uint64_t switch_rate;	 /* a second, on all CPUs together */
	uint64_t fork_rate; /* short-lived threads a second; at most a quarter of the switches */
	uint64_t counter_period; /* between readings of counters on each CPU; 0 for none */
	bool has_wakers;
	bool is_storm; /* the stacks of waits and wakers are subsampled */
};

/* The recorder ends a segment at 32 MiB of events, which takes about this long at this rate. */
#define BUSY_SERVER_DEFAULTS                                          \
	{                                                             \
		.segment_length = 40 * NS_PER_S, .switch_rate = 50000 \
	}

int busy_server_write(const struct busy_server *server, FILE *file, struct error *error);
