/*
 * Reads a recording's inputs, once. Their definitions go into the recording. Every other event
 * goes on as a step, and so do the places where a span begins and ends.
 */
#pragma once

#include "lib/recording/step.h"
#include "recording/recording.h"

int reader_run(struct recording *recording, const struct step_sink *sink, struct error *error);
