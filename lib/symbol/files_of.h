/* What the symbolizer lends to the parts of lib/symbol that read code and source. */
#pragma once

#include "lib/symbol/module_files.h"
#include "symbol/symbolizer.h"

/* The files of a module, which may not have been looked for yet; NULL for an unknown id. */
struct module_files *symbolizer_files_of(struct symbolizer *symbolizer, uint32_t id);

bool symbolizer_demangles(const struct symbolizer *symbolizer);
