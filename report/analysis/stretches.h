/*
 * Cuts the life of each thread that has an idle wait into stretches: the times between one sight of
 * it in that wait and the next. It is seen there when it sleeps there, and when a sample finds it
 * in the call, which may return at once if there is work.
 *
 * A busy thread can therefore come back many times without being seen. So a stretch also lists its
 * holds: the parts in which the thread is known to have stayed in one call or in one wait.
 */
#pragma once

#include "profile/matcher.h"
#include "report/analysis/call_paths.h"
#include "report/analysis/idle_waits.h"

enum {
	/*
	 * A call that has a share s of a thread's samples gets n in a row with the chance s^n. It
	 * is a hold if that is below e^-21, or one in a billion.
	 */
	HOLD_SURPRISE_MIN = 21
};

/* A point in a thread's life, with running totals whose differences describe what lies between. */
struct stretch_mark {
	uint64_t time;
	uint64_t queued;
	uint64_t blocked;
	uint64_t samples;
	uint64_t transfers; /* how often samples found it in a new read or write */
	uint64_t matched;   /* the time of its samples and waits that pass the filters on stacks */
	uint64_t unmatched;
};

struct hold {
	struct stretch_mark start;
	struct stretch_mark end;
	double surprise; /* how unlikely its samples are by chance, as -log(p); 0 for a wait */
};

enum stretch_edge {
	EDGE_SLEEP,
	EDGE_UNKNOWN_SLEEP, /* it has no stack, and may have been elsewhere */
	EDGE_SAMPLE,
	EDGE_CUT, /* the thread was not seen to come back */
};

struct stretch {
	uint32_t thread;
	uint32_t span; /* as in a replay_position */
	struct stretch_mark start;
	struct stretch_mark end;
	enum stretch_edge start_edge;
	enum stretch_edge end_edge;
	uint64_t sleep;		  /* the length of the wait that ended it, or 0 */
	uint64_t sample_ns;	  /* what one of the thread's samples stands for */
	bool may_hide_returns;	  /* records were lost, or it is a part of a longer one */
	const struct hold *holds; /* in order of time */
	size_t hold_count;
};

/* Set the first three fields and zero the rest. It borrows what they point to. */
struct stretch_finder {
	struct idle_waits *idle;
	const struct profile_matcher *matcher;
	uint64_t hold_min; /* nanoseconds */
	struct call_paths paths;
	struct id_map shares;	       /* from a thread and a path to its samples in that path */
	VECTOR(uint64_t) last_returns; /* by thread; known after the first replay */
};

/*
 * Replays the recording. A thread's start-up gives no stretch, and neither does its shut-down,
 * except that the first replay cannot tell that from work if the thread's waits lack stacks.
 */
int stretches_replay(struct stretch_finder *finder,
		     int (*take)(void *context, const struct stretch *stretch), void *context,
		     struct error *error);

void stretch_finder_deinit(struct stretch_finder *finder);

/* The time between two marks, less that in the run queue, which other programs decide. */
static inline uint64_t stretch_own_time(const struct stretch_mark *start,
					const struct stretch_mark *end)
{
	uint64_t length = end->time - start->time;
	return length - MIN(end->queued - start->queued, length);
}

/* Whether the thread kept reading and writing without waiting, as it does for jobs in a row. */
bool stretch_serves_many(const struct stretch *stretch);

/* The running time for which a sample stands, or 0 if it is of some other event. */
uint64_t stretch_sample_time(const struct profile *profile, const struct replay_position *at,
			     const struct replay_sample *sample);
