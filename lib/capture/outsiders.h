/* Names the tasks that wake a target but are no targets themselves. A zeroed one is empty. */
#pragma once

#include "capture/probe.h"
#include "lib/capture/sender.h"

struct outsider {
	uint64_t named_at;
	bool has_name;
};

struct outsiders {
	struct id_map by_tid; /* an index in `list` */
	VECTOR(struct outsider) list;
};

/*
 * Sends an EVENT_TASK for the task that wrote `record`, unless one was sent lately, and sets `tid`
 * to its id. Leaves `tid` alone if the task cannot be named.
 */
int outsiders_name(struct outsiders *outsiders, const struct capture_probe *probe,
		   struct sender *sender, const struct perf_record *record, uint32_t *tid,
		   struct error *error);
void outsiders_clear(struct outsiders *outsiders);
