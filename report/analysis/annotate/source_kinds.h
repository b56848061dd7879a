/* Tells source code from other files, such as keys and passwords, before any of it is shown. */
#pragma once

#include <stdbool.h>

/*
 * `path` has no symbolic links. `folder` is the --source-dir under which it was found, likewise, or
 * NULL. Any file there counts as source unless it is hidden.
 */
bool source_kind_is_code(const char *path, const char *folder);
