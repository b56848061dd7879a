/*
 * The critical path: the running and waiting that decided when a run ended (docs/critical-path.md).
 *
 * It is found by walking back from the end. Running and queueing stay on the thread. A sleep that
 * another recorded thread ended passes the path to that thread, and a thread's birth passes it to
 * its creator; these are hand-offs. Any other sleep is itself on the path. So at each moment the
 * path is on exactly one thread, and it is a list of slices (recording/slices.h). Each span of a
 * recording has a walk of its own.
 *
 * A profile that has a `path` sums only the samples and intervals in those slices, and so does its
 * timeline. The weight --critical-path is the wall time of such a profile.
 */
#pragma once

#include "profile/warnings.h"
#include "recording/slices.h"

/* How the path came to a thread, going forwards in time. */
enum path_link {
	LINK_NONE, /* it starts here, or was on this thread already */
	LINK_WAKE,
	LINK_FORK,
	LINK_EXIT,    /* the thread before it exited */
	LINK_EXEC,    /* the thread before it called exec, which ends its creator's wait in vfork */
	LINK_UNKNOWN, /* nothing says who started this thread; always a guess */
};

/* Why a sleep is on the path, rather than a thread that it waited for. */
enum path_wait {
	PATH_WAIT_NONE,
	PATH_WAIT_TIMER,
	PATH_WAIT_DEVICE,
	PATH_WAIT_INTERRUPT,
	PATH_WAIT_OUTSIDE,    /* a program that was not recorded ended it */
	PATH_WAIT_HAND_OFF,   /* it is what remained of the sleep after an exit or an exec */
	PATH_WAIT_UNFINISHED, /* the recording ended first */
	PATH_WAIT_UNEXPLAINED,
	PATH_WAIT_LOST, /* the records that would explain it are missing */
	PATH_WAIT_COUNT,
};

/* What a slice's `mark` holds. A slice has at most one sleep, at its start. */
struct path_mark {
	enum path_link link;
	bool guessed; /* the link is */
	enum path_wait wait;
};

static inline uint8_t path_mark_pack(struct path_mark mark)
{
	return (uint8_t)(mark.wait << 4 | (unsigned)mark.guessed << 3 | mark.link);
}

static inline struct path_mark path_mark_unpack(uint64_t packed)
{
	return (struct path_mark){packed & 7, packed & 8, packed >> 4 & 15};
}

/* How the thread was chosen from which the walk set out. */
enum path_end {
	PATH_END_ASKED,
	PATH_END_EXIT,	  /* its exit ended the run */
	PATH_END_BUSIEST, /* the run went on, and of the threads that were left it ran the most */
};

/* All that is in it is cut to --time. The other filters do not change it. */
struct critical_path {
	struct sorter slices;
	VECTOR(uint64_t) thread_ns; /* by thread */
	uint64_t duration;	    /* their sum */
	uint64_t unreached_ns;	    /* the recorded time before the path's start */
	uint64_t wait_ns[PATH_WAIT_COUNT];
	uint64_t hand_offs;
	uint64_t guessed_hand_offs;
	/*
	 * Of the exits that the path came through after a brief wait, that of the longest-lived
	 * thread. It may be a helper that its waiter had just told to stop. Zeroed if there is
	 * none.
	 */
	struct {
		uint32_t thread;
		uint64_t life;
		uint64_t waited;
	} briefly_awaited;
	uint32_t walks;	     /* how many spans have a part of it */
	uint32_t end_thread; /* these two are of the last walk */
	enum path_end end;
};

/*
 * Fills a zeroed path, which must be released even after a failure. It ends at the thread `tid`, or
 * with 0 where the run did. It gives -ENODATA, with the reason, if there is no path.
 *
 * Of the profile it needs only the recording, which must be replayable, and the selection. It saves
 * a replay if the profile has been aggregated with no filter.
 */
int critical_path_find(struct critical_path *path, const struct profile *profile, uint32_t tid,
		       struct error *error);
void critical_path_deinit(struct critical_path *path);

/* For JSON: "wake", "fork"...; "timer", "device"... Each gives NULL for none. */
const char *path_link_name(enum path_link link);
const char *path_wait_name(enum path_wait wait);

/* The flag of `flamerec record` that would show what ended the unexplained waits, or NULL. */
const char *critical_path_flag_to_explain(const struct recording *recording);

/* A wait for a thread's exit is brief if the thread has this many times as long. */
#define PATH_BRIEF_WAIT_RATIO 20

/* The share of unexplained or lost time that deserves a warning in any result. */
#define PATH_DOUBT_NOTABLE 0.01
/* The same where the path was not asked for, and is only shown beside something else. */
#define PATH_DOUBT_LARGE 0.05

/*
 * Adds a sentence on each way in which the path may mislead: unexplained and lost time from
 * `share_min` of it, guessed hand-offs, a large part that was hardly waited for, a late start, and
 * an end that had to be chosen. Gives 0 or -ENOMEM.
 */
int critical_path_warn(struct profile_warnings *warnings, const struct critical_path *path,
		       const struct recording *recording, double share_min);
