/*
 * The parts that a capture owns. From `sender` on, each part calls only those that are listed
 * before it. None of them includes this file: it is for capture.c and requests.c alone.
 */
#pragma once

#include "lib/capture/fd_waits.h"
#include "lib/capture/losses.h"
#include "lib/capture/pruning.h"
#include "lib/capture/waits.h"
#include "perf/merge.h"

struct capture {
	struct capture_settings settings;
	struct capture_probe probe;

	struct perf_merge merge;
	VECTOR(struct known_event) events;
	VECTOR(enum loss_kind) rings;	  /* what an overflow of each ring loses */
	struct group_totals group_totals; /* of events that are not inherited */
	uint64_t forks;
	uint64_t exits;

	struct sender sender;
	struct losses losses;
	struct threads threads;
	struct pruning pruning;
	struct recovery recovery;
	struct stacks stacks;
	struct wait_tracker waits;
	struct fd_waits fds;
};
