/* The part of the plan that takes stacks: the sampled events of -e, alone or leading groups. */
#pragma once

#include "record/plan/plan.h"

/* The settings common to every event that takes a stack with each of its samples. */
struct planned_event plan_heavy_event(const struct plan *plan, const struct options *options,
				      enum capture_role role);

/* Adds the events and the sources for options->sampled. */
int plan_samples(struct plan *plan, const struct options *options, struct error *error);
