/* A server's thread in a story, and what the stalls view and the summary make of it. */
#pragma once

#include "base/hash.h"
#include "event/info.h"
#include "tests/support/story.h"

#define LOOP "main;loop;"
#define POLL LOOP "libc:epoll_wait;k:ep_poll"
#define IDLE POLL ";k:schedule"
#define QUEUE LOOP "take_job;libc:pthread_cond_wait;k:futex_wait;k:schedule"
#define FAST LOOP "serve;get"
#define SLOW LOOP "serve;keys"
#define SYNC LOOP "serve;save;libc:fsync;k:io_schedule"

enum {
	SERVER = 101
};

/* A thread whose life is told step by step. */
struct actor {
	struct story *story;
	uint32_t tid;
	const char *idle; /* the stack of its idle wait; NULL for none */
	double ms;
	uint64_t draws;
};

static inline struct actor start(struct story *story, const char *idle)
{
	story_info(story, INFO_SCHED, "stacks");
	story_thread(story, SERVER, "server");
	return (struct actor){story, SERVER, .idle = idle};
}

static inline void block(struct actor *actor, double ms, enum task_state state, const char *stack)
{
	story_wait(actor->story, actor->ms, actor->tid, state, stack);
	story_run(actor->story, actor->ms += ms, actor->tid);
}

static inline void rest(struct actor *actor, double ms)
{
	block(actor, ms, actor->idle ? TASK_SLEEPING : TASK_BLOCKED, actor->idle);
}

static inline void work(struct actor *actor, int ms, const char *stack)
{
	story_samples(actor->story, actor->ms + 0.5, actor->tid, ms, stack);
	actor->ms += ms;
}

/* Jobs of 1 ms, with 4 ms of rest before and after each. */
static inline void serve(struct actor *actor, int jobs)
{
	rest(actor, 4);
	for (int i = 0; i < jobs; i++) {
		work(actor, 1, FAST);
		rest(actor, 4);
	}
}

/* It never sleeps, and one sample in fifty finds it in its idle wait. */
static inline void saturate(struct actor *actor, int ms)
{
	for (int i = 0; i < ms; i++) {
		uint64_t draw = hash_pair(actor->draws++, 0) % 50;
		work(actor, 1, !draw ? POLL : draw < 20 ? LOOP "serve;reply" : FAST);
	}
}

static inline void end(struct actor *actor)
{
	story_end(actor->story, actor->ms);
}

static inline const json_t *expect_stalls(struct story *story, const char *flags, uint64_t count)
{
	char all[128];
	(void)snprintf(all, sizeof(all), "--view stalls%s", flags);
	const json_t *result = story_json(story, all);
	assert_count(result, "stall_count", count);
	return count ? story_element(result, "stalls", 0) : result;
}

/* Follows the summary's pointer, if it has one. */
static inline void assert_pointer(struct story *story, bool expected)
{
	bool points = strstr(story_text(story, ""), "report --view stalls");
	assert_int_equal(points, expected);
	if (points)
		assert_true(value_count_at(story_json(story, "--view stalls"), "stall_count"));
}

static inline void assert_span(const json_t *stall, double start_ms, uint64_t ms)
{
	assert_count(stall, "start_ns", (uint64_t)(start_ms * STORY_MS));
	assert_count(stall, "duration_ns", ms * STORY_MS);
}
