/* Cycles per instruction for each function, where both events were sampled or read with samples. */
#pragma once

#include "report/report.h"
#include "report/text/value.h"
#include "tree/functions.h"

/*
 * Gives each of `rows` a "cpi", if the recording has both events. The rows describe the first of
 * `functions`, in the same order.
 */
int function_cpi_add(const struct report *report, const struct function_list *functions,
		     json_t *rows, struct error *error);
