/* Refuses input that would cost far more than its size suggests: see base/budget.h. */
#pragma once

#include "import/stream.h"
#include "profile/profile.h"

enum {
	NAME_LENGTH_MAX = 1 << 20,
	GATE_TIDS = 256,
};

/* Stands between an input and the loader. The caller sets the pointers, and zeroes the rest. */
struct limits_gate {
	const struct byte_stream *stream;
	const struct event_sink *next;
	uint64_t spent;
	uint64_t allowed;
	uint32_t recent_tids[GATE_TIDS]; /* any other may be a new thread */
};

struct event_sink limits_sink(struct limits_gate *gate);

/* The size of all the inputs as stored. */
uint64_t limits_stored(const struct profile *profile);

/* Once the frames have their names: whether the stacks can all be walked and written out. */
int limits_check_stacks(const struct profile *profile, struct error *error);
