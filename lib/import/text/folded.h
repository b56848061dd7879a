/* Folded stacks: "comm;outermost;...;innermost WEIGHT", or with a weight before and one after. */
#pragma once

#include "lib/import/emitter.h"
#include "lib/import/text/lines.h"

/* How many numbers end the line, up to 2. Not all need be weights: a name may end in a number. */
unsigned folded_count_weights(struct span line);

/* With `compares`, each line has two weights: the baseline, and then the new one. */
int folded_read(struct lines *lines, struct emitter *emitter, bool compares, struct error *error);
