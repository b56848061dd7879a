/* What other views need to know about the annotate view. */
#pragma once

#include "tree/functions.h"

/*
 * Whether, without --function, it would show source from this machine's files for that table's
 * weight. Or gives -ENOMEM.
 */
int annotate_has_source(const struct function_table *table);
