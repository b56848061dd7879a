/*
 * Decides whether the exit that recording/family.h offers for a wait did end it, from what the
 * thread was waiting for. An exit that is accepted becomes the wait's waker, with the marker [exit]
 * as its stack, or [exit?] if it is a guess. A profile has such wakers only if wake-ups were
 * recorded, since alone they would give a false picture of who waits for whom.
 */
#pragma once

#include "profile/sites.h"
#include "recording/family.h"

enum exit_verdict {
	EXIT_UNRELATED,
	EXIT_GUESSED,
	EXIT_CERTAIN,
};

/* `clues` are the bits of enum exit_clue, and `site` is the wait's. */
enum exit_verdict exit_judge(const struct recording *recording, unsigned clues,
			     const struct site *site);

/* Defines the profile's `exit_stacks`. Call it after the first replay, and before the naming. */
int exits_define_stacks(struct profile *profile, struct error *error);

/* Accepts or removes an offered exit, for a wait in `stack`. These give 0 or -ENOMEM. */
int exits_settle(struct site_finder *finder, uint32_t stack, struct sched_waker *waker);

/* The same for all the profile's entries, once their frames have labels. */
int exits_settle_entries(struct profile *profile);
