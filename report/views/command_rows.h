/* A command (analysis/commands.h) as JSON. Each function takes NULL, and then gives null. */
#pragma once

#include "report/analysis/commands.h"
#include "report/text/value.h"

/* Its words, or null if its line is unknown. */
json_t *command_rows_argv(const struct command *command);

/* Its short form. */
json_t *command_rows_short(const struct command *command);

/* The titles that followed its line, each as one string. */
json_t *command_rows_titles(const struct command *command);
