/*
 * Decides which events to open, from the options and from what this kernel lets us have. Each
 * feature is tried on the recorder itself; what has to be given up is put into `notes`.
 */
#pragma once

#include "base/string_pool.h"
#include "capture/capture.h"
#include "record/options.h"
#include "record/permission.h"
#include "record/rings.h"

/* Where an event is opened. They are bits, so that a caller can ask for several. */
enum plan_scope {
	SCOPE_TARGET = 1 << 0,	  /* on the target, on the CPUs that -C selects */
	SCOPE_ELSEWHERE = 1 << 1, /* on the target, on the other CPUs */
	SCOPE_SIBLINGS = 1 << 2,  /* on the threads that share memory with those of -t */
	SCOPE_MACHINE = 1 << 3,	  /* on every CPU, whatever runs there */
	SCOPE_TARGET_ANYWHERE = SCOPE_TARGET | SCOPE_ELSEWHERE,
};

struct planned_event {
	struct perf_event_attr attr;
	const char *name;
	enum capture_role role;
	enum ring_kind ring;
	unsigned scope;
	uint32_t source;
	const char *format; /* a tracepoint's */
	bool is_twin;	    /* of the event before it: see waits.h */
	uint32_t number;    /* as capture knows it */
};

struct plan {
	VECTOR(struct planned_event) events;
	VECTOR(struct event_source) sources;
	VECTOR(const char *) notes;
	struct permission_facts facts;
	struct perf_event_attr common; /* what every event starts from */
	bool kernel;		       /* we may sample in it */
	bool switch_stacks;
	enum wakers wakers;
	uint32_t stack_copy; /* bytes, or 0 if stacks are not copied */

	struct string_pool strings;
	/* Closing a tracepoint's last event takes tens of milliseconds, so probes stay open. */
	VECTOR(int) probes;
};

/* Call plan_deinit whether or not it succeeds. */
int plan_make(struct plan *plan, const struct options *options, struct error *error);

/* Once the rings' size is known: settles the size of stack copies, and adds the twins. */
int plan_fit(struct plan *plan, const struct options *options, uint64_t heavy_ring,
	     struct error *error);

/* Tells `capture` about the events and the sources. */
int plan_declare(struct plan *plan, struct capture *capture, struct error *error);

void plan_deinit(struct plan *plan);
