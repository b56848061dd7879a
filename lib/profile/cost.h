/* Refuses a small input whose stacks would make an enormous result: see base/budget.h. */
#pragma once

#include "profile/profile.h"

/* The frames must have their names. */
int cost_check(const struct profile *profile, struct error *error);
