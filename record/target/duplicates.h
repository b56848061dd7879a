/*
 * A thread born while the recorder attaches may have inherited all, some or none of its parent's
 * events, and nothing tells which. So it gets events of its own as well, and for each CPU and kind
 * of event only the copy that speaks first is believed. Its descendants inherit the same doubt.
 * Zeroed is empty.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "perf/record.h"

struct doubtful_thread {
	uint32_t tid;
	struct id_map believed; /* (CPU, event) -> the low half of a kernel id */
};

struct duplicates {
	struct id_map places; /* by tid, in `threads` */
	VECTOR(struct doubtful_thread) threads;
};

/* Gives 0 or -ENOMEM. */
int duplicates_suspect(struct duplicates *duplicates, uint32_t tid);

/* Takes every record in order. Gives 1 to keep it, 0 if it is a second copy, or -ENOMEM. */
int duplicates_admit(struct duplicates *duplicates, const struct perf_record *record,
		     bool *admitted);

void duplicates_deinit(struct duplicates *duplicates);
