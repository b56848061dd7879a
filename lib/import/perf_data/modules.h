/*
 * The capture_host for a perf.data. It looks on this machine for the programs, libraries, kernel
 * and JIT maps that the file names.
 */
#pragma once

#include "lib/import/perf_data/files.h"
#include "lib/import/perf_data/generated.h"
#include "lib/import/perf_data/kernel.h"

/* Set `finder`, and zero the rest. */
struct modules {
	struct finder finder;
	struct files files;
	struct generated generated;
	struct recorded_kernel kernel;
};

struct capture_host modules_host(struct modules *modules);
void modules_deinit(struct modules *modules);
