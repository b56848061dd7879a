/* Makes a report from start to end: loads the inputs, and hands them to the chosen format. */
#pragma once

#include "report/report.h"

/* The report must be zeroed but for its options. The caller checks `out` for errors. */
int report_write(struct report *report, FILE *out, struct error *error);
