/*
 * A capture between a fake kernel and a sink that writes each timed event as a line of text. The
 * sink fails the test if an id is used before it is defined. No mapped file can be read, so user
 * stacks are frame-pointer chains, and truncated.
 */
#pragma once

#include "capture/probe.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/unit.h"

/* The ids of the rig's events. The tracepoints are added by the test that needs them. */
enum rig_event {
	RIG_TRACKING = 1,
	RIG_SAMPLES,
	RIG_SWITCHES,
	RIG_SUBSAMPLED,
	RIG_WAKINGS,
	RIG_WAKINGS_SUBSAMPLED,
	RIG_WAKINGS_NO_STACKS,
};

#define RIG_KERNEL 0xffffffff81000000ULL /* where its text starts; addresses below are hidden */

struct rig {
	struct capture *capture;
	struct error error;
	struct fake_ring light;
	struct fake_ring heavy;
	struct event_sink sink;
	struct capture_module kernel;
	uint32_t pid; /* of the records that follow */
	int mappings; /* given out, and not yet released */
	int frames_told;
	/* What the host says is mapped. With none, it cannot tell. */
	struct capture_range listed[2];
	int listings;
	struct buffer log;
	VECTOR(char *) modules;
	VECTOR(char *) frames;
	VECTOR(char *) stacks;
};

/* Makes a rig whose first segment has not started. */
int rig_set_up(void **state);
int rig_tear_down(void **state);
#define RIGGED(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)
extern uint64_t rig_now; /* the clock of the host */
#define rig_ok(rig, call) assert_ok(call, &(rig)->error)

void rig_add_event(struct rig *rig, enum rig_event id, enum capture_role role, const char *format);

/* Starts a segment at time 1, with threads 10 "main" and 11 "peer", and "/app" at 0x1000. */
void rig_start(struct rig *rig);

void rig_comm(struct rig *rig, uint64_t time, uint32_t tid, const char *comm, bool exec);
void rig_mmap(struct rig *rig, uint64_t time, uint32_t tid, uint64_t start, const char *path);
void rig_fork(struct rig *rig, uint64_t time, uint32_t parent_tid, uint32_t pid, uint32_t tid);
void rig_exit(struct rig *rig, uint64_t time, uint32_t tid);
void rig_switch(struct rig *rig, uint64_t time, uint32_t tid, uint16_t misc);

/* `chain` is as the kernel gives it, and `raw` empty but for a tracepoint. It releases both. */
void rig_sample(struct rig *rig, enum rig_event id, uint64_t time, uint32_t tid,
		struct buffer chain, struct buffer raw);
#define RIG_USER(...) FAKE_WORDS(PERF_CONTEXT_USER, __VA_ARGS__)

/* Drains, and gives the lines since the last call. */
const char *rig_drain(struct rig *rig, uint64_t horizon);
