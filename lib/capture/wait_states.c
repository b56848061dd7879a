#include "lib/capture/wait_states.h"

#include "base/hash.h"
#include "lib/capture/kernel_waits.h"

enum {
	/*
	 * The two events fire at different places in the scheduler, so their innermost frames
	 * differ, and a key leaves that one out. The tracepoint's chain has up to four more frames,
	 * depending on the kernel, so it is stored under a key for each possible number.
	 */
	SCHEDULER_FRAMES = 1,
	TRACER_FRAMES_MAX = 4,
	CHAINS_MAX = 1 << 16,
};

static uint64_t key_from(struct perf_words chain, uint64_t first)
{
	uint64_t key = 0;
	for (uint64_t at = first; at < chain.count; at++)
		key = hash_pair(key, perf_word(chain, at));
	return key;
}

int wait_states_learn(struct wait_states *states, uint64_t key, enum task_state state)
{
	if (!key || state < TASK_SLEEPING || state == TASK_BLOCKED)
		return 0;
	uint32_t *known = id_map_find(&states->measured, key);
	if (!known)
		return states->measured.count < CHAINS_MAX
			       ? id_map_set(&states->measured, key, state)
			       : 0;
	/* A few functions choose the state from their arguments. */
	if (*known != state)
		*known = TASK_BLOCKED;
	return 0;
}

int wait_states_learn_traced(struct wait_states *states, struct perf_words tracepoint_chain,
			     enum task_state state)
{
	for (uint64_t tracer = 0; tracer <= TRACER_FRAMES_MAX; tracer++)
		TRY(wait_states_learn(states, key_from(tracepoint_chain, SCHEDULER_FRAMES + tracer),
				      state));
	return 0;
}

static int classify_address(struct wait_states *states, uint64_t address, enum kernel_wait *kind,
			    struct error *error)
{
	const uint32_t *known = id_map_find(&states->functions, address);
	if (known) {
		*kind = *known;
		return 0;
	}
	const char *name;
	TRY(states->host->name_kernel(states->host->context, address, &name, error));
	*kind = name ? kernel_wait_of(name) : KERNEL_WAIT_UNKNOWN;
	return id_map_set(&states->functions, address, *kind);
}

/*
 * Only the function that called the scheduler counts. One further out may be known for its sleeps,
 * and yet be waiting for something else this time, as in a page fault.
 */
static int infer_state(struct wait_states *states, struct perf_words chain, enum task_state *state,
		       struct error *error)
{
	bool in_primitive = false;
	enum kernel_wait kind = KERNEL_WAIT_SCHEDULER;
	for (uint64_t at = 0; at < chain.count && kind <= KERNEL_WAIT_PRIMITIVE; at++) {
		/* All but the first are return addresses, which lie just after their call. */
		TRY(classify_address(states, perf_word(chain, at) - (at > 0), &kind, error));
		in_primitive |= kind == KERNEL_WAIT_PRIMITIVE;
	}
	*state = kernel_wait_state(kind, in_primitive);
	return 0;
}

int wait_states_find(struct wait_states *states, struct perf_words chain, struct chain_state *found,
		     struct error *error)
{
	uint64_t key = key_from(chain, SCHEDULER_FRAMES);
	const uint32_t *measured = key ? id_map_find(&states->measured, key) : NULL;
	*found = (struct chain_state){.state = measured ? *measured : TASK_BLOCKED, .key = key};
	if (measured || !states->host->name_kernel)
		return 0;
	TRY(infer_state(states, chain, &found->state, error));
	found->by_name = found->state != TASK_BLOCKED;
	return 0;
}

void wait_states_deinit(struct wait_states *states)
{
	id_map_deinit(&states->measured);
	id_map_deinit(&states->functions);
}
