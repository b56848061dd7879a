/* Tells generated code from files, by the path that the kernel gives a mapping. */
#pragma once

#include <stdbool.h>

/* A compiler maps its jitdump as executable for no other reason than to tell profilers of it. */
bool jit_is_dump_path(const char *path);

/* Whether the mapping is memory with no file behind it, or a jitdump. */
bool jit_is_code_path(const char *path);
