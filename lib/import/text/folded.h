/* Folded stacks: "comm;outermost;...;innermost WEIGHT", or with a weight before and one after. */
#pragma once

#include "lib/import/text/emitter.h"

/* How many weights the line could have, from 0 to 2. A name may end in a number too. */
unsigned folded_count_weights(struct span line);

int folded_read(struct lines *lines, struct emitter *emitter, bool compares, struct error *error);
