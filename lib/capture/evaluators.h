/* Finds the evaluator's C frames in an unwound stack, and what each held when it was sampled. */
#pragma once

#include "lib/capture/mappings.h"
#include "python/python.h"
#include "unwind/unwind.h"

struct evaluator {
	uint32_t at; /* an index of user frames */
	/*
	 * How many frames of generated code, up to this one, stand for it. Such code has no frame
	 * of its own, so the evaluator's may have been skipped in unwinding, and be missing.
	 */
	uint32_t compiled;
};

/* Zeroed is empty. */
struct evaluators {
	VECTOR(struct evaluator) frames; /* innermost first */
	/* One for each of the first of those, as far as their C frames are in the copy. */
	VECTOR(struct python_activation) activations;
	/* The interpreter's: that of the innermost evaluator, or else of any frame in one. Or NULL.
	 */
	const struct mapping *mapping;
	bool calls_others; /* some frame inside the innermost evaluator is in another module */
	const struct capture_module *saves_of; /* only compared, since it may have gone */
	struct cfi_saves saves;		       /* of that interpreter's evaluator */
};

/* Replaces all but `activations`, which it empties. Returns 0 or -ENOMEM. */
MUST_CHECK int evaluators_find(struct evaluators *evaluators, struct proc_space *space,
			       const struct unwind_frame *frames, uint32_t count);

/* Replaces `activations`. The first `count` of `frames` follow each other without a gap. */
MUST_CHECK int evaluators_read(struct evaluators *evaluators, const struct unwind_input *input,
			       const struct unwind_frame *frames, uint32_t count);

void evaluators_deinit(struct evaluators *evaluators);
