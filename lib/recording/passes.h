/*
 * Where the steps of each replay come from. The first pass reads the inputs. If all of them are
 * .frec files, a later pass reads them again (reread.h). Otherwise it plays what the first pass put
 * in the spool (spool.h).
 */
#pragma once

#include "lib/recording/step.h"
#include "recording/recording.h"

/* Gives NULL when memory runs out. */
struct passes *passes_create(const struct recording_options *options);
void passes_destroy(struct passes *passes);

int passes_run(struct recording *recording, const struct step_sink *sink, struct error *error);
