/* Cycles per instruction for each function, where both were sampled or read with samples. */
#pragma once

#include "report/report.h"
#include "report/text/value.h"

/* Gives each of the result's "functions" a "cpi", if the recording has both parts. */
int function_cpi_add(const struct report *report, json_t *result, struct error *error);
