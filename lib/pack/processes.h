/* The latest command line of each process, until a copy has a thread to state it with. */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "event/event.h"

struct copied_process {
	char *text; /* NULL if the copy has it, or it no longer holds */
	bool truncated;
};

/* Zeroed is empty. */
struct copied_processes {
	VECTOR(struct copied_process) list;
	struct id_map by_pid;
	char *taken;
};

/* Takes any event of a thread. Returns 0 or -ENOMEM. */
int copied_processes_follow(struct copied_processes *processes, const struct event *event);

/* If the process `argv->pid` has one that is unsent, fills in the rest until the next call. */
bool copied_processes_take_unsent(struct copied_processes *processes, struct event_argv *argv);

/* Leaves it empty. */
void copied_processes_deinit(struct copied_processes *processes);
