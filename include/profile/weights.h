/*
 * Picks the entries that a query asks for and weighs them (docs/weights.md). This is the step
 * before the call tree, for those who want raw stacks or sums by thread.
 */
#pragma once

#include "profile/matcher.h"

struct weighed_entry {
	uint32_t entry;
	uint64_t amount; /* exact: `divisor` of these make one `unit` */
};

struct profile_weights {
	VECTOR(struct weighed_entry) entries;
	enum profile_weight weight;
	enum profile_unit unit;
	uint64_t divisor;
	uint64_t total;	      /* of the amounts */
	uint64_t estimated;   /* the samples in that which stand for time that gave none */
	double ns_per_unit;   /* on average; 0 if the unit does not convert to time */
	const char *event;    /* the name of what was sampled; "" for waits alone */
	const char *label;    /* what a pprof profile calls its unit, such as "bytes"; or NULL */
	bool unknown_meaning; /* see source_has_unknown_meaning() */
	bool rates_differ;    /* samples of unlike periods were merged */
	/*
	 * The periods vary, so the selected samples were shared out again by period. They still add
	 * up to their number, but an amount is no longer the count of its entry's samples.
	 */
	bool by_period;
	/* The events in one of those samples, on average. It is 0 if a unit was asked for. */
	double mean_period;
	/*
	 * How many samples of one period would give shares as precise as these: what a margin of
	 * error must go by. It is the number of samples unless their periods vary, and then fewer.
	 */
	double effective_samples;
};

/*
 * Fills zeroed `weights`, which must be released even after a failure. When there is nothing to
 * show it gives -ENODATA, and the error says why and which command would fill it.
 */
int profile_weigh(const struct profile *profile, const struct profile_query *query,
		  struct profile_weights *weights, struct error *error);
void profile_weights_deinit(struct profile_weights *weights);

/*
 * 0 if the inputs hold the kind of data that the query needs, whatever the filters left of it.
 * Otherwise -ENODATA, with the command that records it.
 */
int profile_require(const struct profile *profile, const struct profile_query *query,
		    struct error *error);

/* Says why the query, or a view built on the same data, is empty. Always gives -ENODATA. */
int profile_explain_empty(const struct profile *profile, const struct profile_query *query,
			  struct error *error);

/* The same for a result that shows both samples and waits. */
int profile_explain_no_events(const struct profile *profile, struct error *error);

/* Whether --event `name` weighs the samples of that source: its own, or a member's. */
bool profile_event_takes(const struct profile *profile, const char *name, uint32_t source);

/*
 * The frames of all the entries' stacks, as base/budget.h counts them. No call tree of the profile
 * has more nodes than that, but for its threads and markers. Gives 0 or -ENOMEM.
 */
int profile_cost(const struct profile *profile, uint64_t *total);
