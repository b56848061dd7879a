/* Tells capture, from /proc, about threads and mappings that are older than the events. */
#pragma once

#include "base/id_map.h"
#include "capture/capture.h"

/* The caller sets `capture`, zeroes the rest, and releases `mapped` at the end. */
struct seeder {
	struct capture *capture;
	struct id_map mapped; /* processes whose mappings are known */
	size_t threads;	      /* that have been seeded */
	size_t unreadable;    /* processes whose mappings we may not read */
};

/* `pid` may be 0 if it is not known. A thread that has ended is skipped. */
int seed_thread(struct seeder *seeder, uint32_t pid, uint32_t tid, uint64_t time,
		struct error *error);

/* For a process whose records of mappings may have been lost. */
int seed_mappings_again(struct capture *capture, uint32_t pid, uint32_t tid, struct error *error);
