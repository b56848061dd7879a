/* What other views need to know about the annotate view. */
#pragma once

#include "tree/functions.h"

/* Whether it would show the function's source, from files on this machine. Or gives -ENOMEM. */
int annotate_has_source(const struct profile *profile, const struct profile_label *function);
