/*
 * Asks a live HotSpot JVM which of its generated code keeps a frame pointer. The JVM describes its
 * own structures in tables that it exports for debuggers (vmStructs), so this needs neither its
 * command line nor debug symbols.
 */
#pragma once

#include "lib/capture/mappings.h"

/* `library` is the mapping of libjvm.so. If the process cannot be read, `jvm` is left as it was. */
void hotspot_examine(const struct mapping *library, uint32_t tid, struct capture_jvm *jvm);
