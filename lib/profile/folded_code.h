/* Warns of functions in a result whose code a linker shared with other functions. */
#pragma once

#include "profile/warnings.h"

/* Gives 0 or -ENOMEM. */
MUST_CHECK int folded_code_warn(struct profile_warnings *warnings, const struct profile *profile,
				const struct profile_weights *weights);
