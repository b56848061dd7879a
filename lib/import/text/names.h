/* The names of functions as tools print them, tidied as stackcollapse-perf.pl tidies them. */
#pragma once

#include "lib/import/text/span.h"

/* Drops "+0x1f" or "+31" from the end. perf never prints the second form, so it is optional. */
struct span name_without_offset(struct span name, bool decimal);

/* Drops the parameter list and all that follows it. Other brackets are part of the name. */
struct span name_without_parameters(struct span name);

/* Splits "symbol+0xoffset (module)", and drops the offset. `module` is empty if there is none. */
void name_split_place(struct span place, struct span *symbol, struct span *module);

/* Such a name is "_R" and then the letter of a path, which is N for all but a few. */
static inline bool name_is_rust_v0(struct span name)
{
	return span_take(&name, "_R") && name.size && is_one_of(*name.at, "CIMNXY");
}

static inline bool name_is_mangled(struct span name)
{
	return span_starts(name, "_Z") || name_is_rust_v0(name);
}

/* Whether this function of Linux is the outermost frame of an interrupt. */
bool name_enters_interrupt(struct span name);

/* Whether it is the outermost frame of any stack in Linux, so that all that it calls is too. */
bool name_enters_kernel(struct span name);
