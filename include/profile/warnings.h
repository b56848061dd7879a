/* The reasons not to trust a result, as sentences that are safe to print. Zeroed is empty. */
#pragma once

#include "profile/weights.h"

struct profile_warnings {
	/* In lower case and with no full stop, to follow "warning: ". */
	VECTOR(char *) sentences;
};

/*
 * Adds what concerns the whole profile: cut or damaged files, losses and the recorded notes. With
 * `weights`, which may be NULL, also what concerns that result: few samples, and many truncated,
 * missing or unnamed stacks. A sentence is never added twice. Gives 0 or -ENOMEM.
 */
int profile_warn(struct profile_warnings *warnings, const struct profile *profile,
		 const struct profile_weights *weights);

/* Gives 0 or -ENOMEM. */
int profile_warnings_add(struct profile_warnings *warnings, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* The same, with `remedy` after a semicolon unless it is "" or an earlier warning has given it. */
int profile_warnings_advise(struct profile_warnings *warnings, const char *remedy,
			    const char *format, ...) PRINTF_LIKE(3, 4);

void profile_warnings_deinit(struct profile_warnings *warnings);

/* How many idle threads there are if they swamp --wall and --no-idle is not given; else 0. */
size_t profile_idle_hint(const struct profile *profile);

/* The shares of a result, from 0 to 1, whose stacks are not all that they should be. */
struct profile_quality {
	double truncated;
	double with_gap;
	double with_python_gap; /* the part of that whose gaps are all among Python's frames */
	double unnamed;		/* in the innermost frame */
	double no_stack;
	double estimated;
	double estimated_wakers;  /* 0 unless the result shows the wakers' stacks */
	bool unknown_meaning;	  /* some weights were imported, and need not count samples */
	uint64_t samples;	  /* 0 if so */
	double effective_samples; /* as in struct profile_weights; 0 if `samples` is */
};

/* Gives 0 or -ENOMEM. */
int profile_measure_quality(const struct profile *profile, const struct profile_weights *weights,
			    struct profile_quality *quality);
