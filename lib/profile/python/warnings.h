/* The warnings that concern Python. Each gives 0 or -ENOMEM. */
#pragma once

#include "lib/profile/runtimes.h"
#include "profile/warnings.h"

/* Says when much of a result has only the interpreter's C frames, why, and what to do. */
MUST_CHECK int python_warn_of_c_frames(struct profile_warnings *warnings,
				       struct runtime_map *runtimes,
				       const struct profile_weights *weights);

/* Says when many of the Python frames that the recorder read are estimates, or are missing. */
MUST_CHECK int python_warn_of_reads(struct profile_warnings *warnings,
				    const struct profile *profile);

/* For a result that has waits. */
MUST_CHECK int python_warn_of_awaits(struct profile_warnings *warnings,
				     const struct profile *profile);
