/* What the file that holds an interpreter says about it. All addresses are link-time ones. */
#pragma once

#include "lib/python/layout.h"
#include "lib/python/polls.h"

enum {
	EVALUATOR_PARTS_MAX = 4
};

struct python_runtime {
	struct python_layout layout;
	uint64_t state; /* _PyRuntime */
	/* The function itself, and then any parts that the compiler moved out of it as cold. */
	struct object_extent evaluator[EVALUATOR_PARTS_MAX];
	uint32_t part_count;
	struct polls polls;
	char refusal[200];
};
