/* Decides which threads are idle (docs/waiting.md). */
#pragma once

#include "profile/profile.h"

/* Sets each thread's `idle`, once the profile's frames have names. Gives 0 or -ENOMEM. */
int idle_mark_threads(struct profile *profile);
