/*
 * Takes the timed events of one run after another, with the profile's ids. It follows their threads
 * through the scheduling tracker, applies the filters that work while loading, and sums what
 * passes. A run is an unbroken stretch of one recording, however many segments and files it spans.
 */
#pragma once

#include "base/buffer.h"
#include "lib/profile/load/jit.h"

/* What is known of a thread while loading, whatever the filters say. */
struct thread_facts {
	uint32_t run;
	bool exited;
	bool passes;	    /* --only-pid, --only-tid, and --comm under its present name */
	bool may_have_left; /* it was recorded with -C, and may have run where nobody watched */
	uint64_t life;
	uint64_t running;
	uint64_t kernel_span;
	uint64_t kernel_running;
};

struct run {
	uint32_t number; /* from 1; 0 before the first */
	uint32_t recording;
	uint64_t from; /* --time, on the recording's clock */
	uint64_t to;
	uint32_t on_cpu_source;
	bool has_switches;
	struct cpu_list cpus;	/* from record -C; empty for all */
	struct cpu_list online; /* empty if unknown */
	bool watched_elsewhere; /* switches were seen outside `cpus` */
};

struct collector {
	struct profile *profile;
	struct sched_tracker *tracker;
	struct run run;
	VECTOR(struct thread_facts) facts;
	struct id_map last_threads;	       /* by recording and tid */
	VECTOR(struct event_loss) last_losses; /* not yet counted */
	struct id_map last_loss_places;	       /* by kind and CPU */
	struct sums sums;
	struct jit_epochs jit;
	struct buffer text;
};

/* The collector must not move afterwards. Gives 0 or -ENOMEM. */
int collector_init(struct collector *collector, struct profile *profile,
		   struct symbolizer *symbolizer);
void collector_deinit(struct collector *collector);

/* Takes any event, and gives the thread that it is about or SCHED_NO_THREAD. */
int collector_take(struct collector *collector, const struct event *event, uint32_t *thread,
		   struct error *error);

static inline bool collector_pools(const struct collector *collector, uint32_t source)
{
	const struct profile *profile = collector->profile;
	return profile->options->pool_samples &&
	       profile->sources.items[source].is.unit == UNIT_NANOSECONDS;
}

int collector_end_run(struct collector *collector, uint64_t time, struct error *error);

/* Shares out time, and fills in the profile's entries and its threads' totals. */
int collector_finish(struct collector *collector, struct error *error);
