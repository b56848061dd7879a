/*
 * Reads a recording's inputs. Their definitions go into the recording. Every other event goes on as
 * a step, and so do the places where a span begins and ends.
 */
#pragma once

#include "lib/recording/reread.h"
#include "lib/recording/step.h"
#include "recording/recording.h"

/* `files` is NULL, or has a place for each input, in which to note how to read it again. */
int reader_run(struct recording *recording, struct reread *files, const struct step_sink *sink,
	       struct error *error);

/* Gives the same steps once more, and leaves the recording as it is. */
int reader_run_again(struct recording *recording, const struct reread *files,
		     const struct step_sink *sink, struct error *error);
