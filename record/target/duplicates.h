/*
 * A thread born while the recorder attaches may have inherited all, some or none of its parent's
 * events, and nothing tells which. So it gets events of its own as well, and may then produce each
 * record twice.
 *
 * For such a suspect thread, and for each CPU and kind of event, only the copy that produces a
 * record first is kept. The thread's descendants are suspects too. Zeroed is empty.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "perf/record.h"

struct suspect_thread {
	uint32_t tid;
	struct id_map chosen; /* (CPU, event) -> the low half of a kernel id */
};

struct duplicates {
	struct id_map places; /* from a tid to an index in `threads` */
	VECTOR(struct suspect_thread) threads;
};

/* Gives 0 or -ENOMEM. */
int duplicates_suspect(struct duplicates *duplicates, uint32_t tid);

/* Call it with every record, in order. `admitted` is false for a duplicate. Gives 0 or -ENOMEM. */
int duplicates_admit(struct duplicates *duplicates, const struct perf_record *record,
		     bool *admitted);

void duplicates_deinit(struct duplicates *duplicates);
