/* Where a recorded path may be looked for under a --source-dir. This touches no file. */
#pragma once

#include "base/buffer.h"

/* Appends `name` with no "." or ".." and no leading slash, so that it stays under any folder. */
void source_path_add_confined(struct buffer *out, const char *name);

/*
 * Gives the end of a confined path that a file must share to stand for it. That is the file's name,
 * and for a library also some folders: a project's own random.c or src/lib.rs must not be shown as
 * a library's. `module` is the path of the code's file.
 */
const char *source_path_kept_end(const char *confined, const char *module);

/* Whether `folder`/`rest` ends in `kept`. Both `rest` and `kept` are ends of one string. */
bool source_path_keeps(const char *folder, const char *rest, const char *kept);
