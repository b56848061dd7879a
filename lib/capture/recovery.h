/*
 * A lost exit record would leave a thread alive for ever, and a lost mapping or exec would leave a
 * process without names. After a loss window, this asks the probe what is true now.
 */
#pragma once

#include "lib/capture/threads.h"

struct recovery {
	struct threads *threads;
	struct capture *capture; /* only to pass to the probe's seed_mappings */
	uint64_t checked_at;	 /* when the threads were last checked; 0 if never */
	uint32_t unmapped_tid;	 /* a thread whose process needs its mappings read again, or 0 */
};

/* Notes that the thread's stack ran into an address with no mapping. */
void recovery_note_unmapped(struct recovery *recovery, const struct thread *thread);

/* Reads the mappings of that thread's process again, if that is due, and says so in `remapped`. */
int recovery_remap(struct recovery *recovery, uint64_t now, bool *remapped, struct error *error);

/* See capture_recover(). */
int recovery_poll(struct recovery *recovery, uint64_t now, struct error *error);
