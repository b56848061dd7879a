/* The facts about the machine and the settings that a recording carries: see event/info.h. */
#pragma once

#include "record/plan/plan.h"

int describe_recording(struct capture *capture, const struct options *options,
		       const struct plan *plan, struct error *error);
