/*
 * What the encoder and the decoder both remember of a chunk's timed events, to predict the next.
 * It starts anew in each chunk, so timing survives damage to an earlier one. Zeroed is empty.
 */
#pragma once

#include "base/units.h"
#include "base/vector.h"
#include "event/event.h"

enum stack_role {
	ROLE_SAMPLE,
	ROLE_WAIT,
	ROLE_WAKE,
	ROLE_COUNT,
};

struct model_thread {
	uint32_t tid;
	uint32_t cpu;
	uint32_t stacks[ROLE_COUNT]; /* the latest in each role */
	uint64_t sampled_us;	     /* the time of its latest sample; 0 after a switch-out */
};

struct model_source {
	uint64_t period;
	bool counts_time;
};

struct time_model {
	uint64_t clock;
	VECTOR(struct model_thread) threads;
	uint32_t thread;	     /* the index in `threads` of the latest event's thread */
	VECTOR(uint32_t) chain_ends; /* the last stack of each of the chunk's stack chains */
	size_t next_chain;	     /* the first chain that ends above every stack used so far */
	VECTOR(struct model_source) sources; /* kept until the segment ends */
};

static inline void time_model_begin_chunk(struct time_model *model, uint64_t clock)
{
	model->clock = clock;
	model->threads.count = 0;
	model->thread = 0;
	model->chain_ends.count = 0;
	model->next_chain = 0;
	vector_for_each(source, &model->sources)
		source->period = 0;
}

/* Gives 0, -ENOMEM, or -EINVAL if it leaves a gap in the ids or its leader comes after it. */
static inline int time_model_add_source(struct time_model *model, const struct event_source *source)
{
	if (source->id > model->sources.count || source->id >= EVENT_SOURCES_MAX ||
	    source->leader > source->id)
		return -EINVAL;
	if (source->id < model->sources.count)
		return 0;
	return vector_append(
		&model->sources,
		(struct model_source){.counts_time = source->unit == UNIT_NANOSECONDS});
}

static inline uint64_t time_model_expect_sample(const struct time_model *model,
						const struct model_thread *thread,
						const struct model_source *source)
{
	if (!thread->sampled_us)
		return model->clock / NS_PER_US;
	return thread->sampled_us + (source->counts_time ? source->period / NS_PER_US : 0);
}

/*
 * Moves the clock to a sample. Sample times are stored in whole microseconds, so a clock that is
 * already within that microsecond stays: otherwise the sample would precede the event before it.
 */
static inline void time_model_pass_sample(struct time_model *model, struct model_thread *thread,
					  uint64_t us)
{
	thread->sampled_us = us;
	if (us != model->clock / NS_PER_US)
		model->clock = us * NS_PER_US;
}

static inline void time_model_pass_stack(struct time_model *model, uint32_t stack)
{
	while (model->next_chain < model->chain_ends.count &&
	       model->chain_ends.items[model->next_chain] <= stack)
		model->next_chain++;
}

static inline void time_model_deinit(struct time_model *model)
{
	vector_deinit(&model->threads);
	vector_deinit(&model->chain_ends);
	vector_deinit(&model->sources);
}
