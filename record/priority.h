/*
 * Gets the recorder enough of a CPU to keep up, however many threads compete with it.
 *
 * Ordinarily the draining thread runs at nice -10, which weighs as much as nine other threads.
 * Beside thousands that is too little, and a starved thread cannot help itself. So a watchdog
 * thread wakes if the draining thread is overdue. If it finds the machine crowded, then until the
 * crowd has gone it puts the draining thread under SCHED_DEADLINE, and the recorder's other threads
 * at nice -20. The kernel both grants and limits a deadline thread's time: it gets up to half of
 * one CPU, and no more even if it spins.
 *
 * No child inherits any of this. A recorder that was started under nice or chrt keeps what it was
 * given, and one without privileges gets only the nice values that RLIMIT_NICE allows.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum priority_standing {
	PRIORITY_RAISED,
	PRIORITY_REFUSED, /* for lack of privileges */
	PRIORITY_CHOSEN,  /* by the user, so it is left alone */
};

enum {
	PRIORITY_THREADS_MAX = 16 /* the recorder has about five */
};

struct boosted_thread {
	pid_t tid;
	int nice; /* that it goes back to */
};

/* A zeroed one has no watchdog, and priority_expect() and priority_stop() then do nothing. */
struct priority {
	/*
	 * The caller may set this first, if the draining thread must run as soon as it wakes. It
	 * then asks for a short slice, which Linux grants to anyone from 6.12 on.
	 */
	bool is_prompt;
	enum priority_standing standing;
	atomic_bool has_deadline; /* the latest boost came with one */
	atomic_bool in_crowd;	  /* the watchdog has found one, and given what boost it could */
	/* The rest is private. */
	bool watching;
	atomic_bool stopping;
	int timer;
	pthread_t watchdog;
	pid_t drainer;
	uint32_t crowd_min;
	/* While `in_crowd` is set these are the draining thread's, and else the watchdog's. */
	struct boosted_thread boosted[PRIORITY_THREADS_MAX];
	size_t boosted_count;
};

/*
 * Call this and all that follow on the draining thread. Threads that it starts between this and
 * priority_watch() share its nice value.
 */
void priority_raise(struct priority *priority);

/* Sets `is_prompt` later on. */
void priority_make_prompt(struct priority *priority);

/* The number of runnable threads from which a deadline gives more than nice -10 does. */
uint32_t priority_crowd_min(void);

/* Starts the watchdog, which inherits the caller's blocked signals. It may fail, silently. */
void priority_watch(struct priority *priority, uint32_t crowd_min);

/* Says by when the next call should come. If a crowd has gone, this ends the boost. */
void priority_expect(struct priority *priority, uint64_t time);

/* Ends the watchdog, and any boost. */
void priority_stop(struct priority *priority);
