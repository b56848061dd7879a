#include "recording/family.h"

#include "base/units.h"

/*
 * Between an exit and the end of the wait, the kernel frees the task's memory and the waiter queues
 * for a CPU. Both take longer on a busy machine, and a long job tends to have more to free.
 */
#define PROMPT_TIME (100 * NS_PER_MS)
enum {
	PROMPT_PART = 10
};

unsigned family_kinship(const struct recording *recording, uint32_t waiter, uint32_t other)
{
	const struct recording_thread *threads = recording->threads.items;
	uint32_t own = threads[waiter].process, theirs = threads[other].process;
	uint32_t parent = recording_parent(recording, other);
	if (own == theirs)
		return EXIT_OF_THREAD |
		       (threads[other].creator == waiter ? EXIT_AWAITED_BY_CREATOR : 0);
	if (parent == own)
		return EXIT_OF_CHILD |
		       (threads[theirs].creator == waiter ? EXIT_AWAITED_BY_CREATOR : 0);
	return parent != RECORDING_NONE && parent == recording_parent(recording, waiter)
		       ? EXIT_OF_SIBLING
		       : 0;
}

/* The time of the thread's exit if that lies in the wait, and otherwise 0. */
static uint64_t exit_during(const struct recording *recording, uint32_t thread,
			    const struct sched_interval *wait)
{
	if (thread == RECORDING_NONE || thread == wait->thread)
		return 0;
	uint64_t time = recording->threads.items[thread].exited;
	return time > wait->start && time <= wait->end ? time : 0;
}

static uint32_t last_exit_during(const struct recording *recording,
				 const struct sched_interval *wait)
{
	const struct recording_thread *threads = recording->threads.items;
	const struct recording_exits *own = &threads[threads[wait->thread].process].exits;
	uint64_t of_thread = exit_during(recording, own->thread, wait);
	uint64_t of_child = exit_during(recording, own->child, wait);
	if (of_thread || of_child)
		return of_thread > of_child ? own->thread : own->child;
	uint32_t parent = recording_parent(recording, wait->thread);
	if (parent == RECORDING_NONE || !exit_during(recording, threads[parent].exits.child, wait))
		return RECORDING_NONE;
	return threads[parent].exits.child;
}

struct sched_waker family_offer_exit(const struct recording *recording,
				     const struct sched_interval *whole)
{
	if ((whole->state != TASK_SLEEPING && whole->state != TASK_BLOCKED) ||
	    whole->waker.kind != SCHED_WAKER_UNSEEN || whole->unfinished)
		return whole->waker;
	uint32_t other = last_exit_during(recording, whole);
	if (other == RECORDING_NONE)
		return whole->waker;
	uint64_t delay = whole->end - recording->threads.items[other].exited;
	bool is_prompt = delay <= MAX(PROMPT_TIME, (whole->end - whole->start) / PROMPT_PART);
	return (struct sched_waker){
		.kind = SCHED_WAKER_TASK,
		.exit = (uint8_t)(family_kinship(recording, whole->thread, other) |
				  (is_prompt ? EXIT_PROMPT : 0)),
		.thread = other,
	};
}
