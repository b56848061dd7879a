/* Measures how far a result can be trusted. */
#include "profile/warnings.h"

enum {
	IDLE_THREADS_FEW = 4,
	CUT_IN_JIT = MARKER_COUNT, /* a bit beside those of the markers */
};

_Static_assert(CUT_IN_JIT < 8, "a stack's markers are kept in one byte");

/* The bit of the frame's enum frame_marker, or 0 if it is not a marker. */
static uint8_t marker_bit(const struct profile *profile, uint32_t id)
{
	const struct table_frame *frame = stack_table_frame(&profile->recording->stacks, id);
	return !frame->module && !frame->name && frame->address < MARKER_COUNT ? 1 << frame->address
									       : 0;
}

/* Whether this is the outermost frame of a truncated stack, and is generated code. */
static bool is_cut_in_jit(const struct profile *profile, const struct table_stack *stack)
{
	const struct recording *recording = profile->recording;
	uint32_t module = stack_table_frame(&recording->stacks, stack->frame)->module;
	return stack->parent && module && recording->modules.items[module - 1].kind == MODULE_JIT &&
	       marker_bit(profile, profile_stack(profile, stack->parent)->frame) ==
		       1 << MARKER_TRUNCATED;
}

int profile_measure_quality(const struct profile *profile, const struct profile_weights *weights,
			    struct profile_quality *quality)
{
	*quality = (struct profile_quality){0};
	AUTO_FREE uint8_t *markers = calloc(profile->stack_count + 1, sizeof(*markers));
	if (!markers)
		return -ENOMEM;
	for (uint32_t id = 1; id <= profile->stack_count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		markers[id] = markers[stack->parent] | marker_bit(profile, stack->frame) |
			      is_cut_in_jit(profile, stack) << CUT_IN_JIT;
	}
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		double share = (double)weighed->amount / (double)weights->total;
		if (entry->kind == ENTRY_SAMPLES)
			quality->samples = add_saturating(quality->samples, entry->count);
		if (entry->estimated)
			quality->estimated += share;
		if (entry->waker_estimated && weights->weight == WEIGHT_WAKERS)
			quality->estimated_wakers += share;
		if (markers[entry->stack] >> MARKER_TRUNCATED & 1)
			quality->truncated += share;
		if (markers[entry->stack] >> CUT_IN_JIT & 1)
			quality->truncated_jit += share;
		if (markers[entry->stack] >> MARKER_GAP & 1)
			quality->with_gap += share;
		const struct profile_label *leaf =
			entry->stack ? profile_leaf_label(profile, entry->stack) : NULL;
		if (leaf && leaf->unnamed) {
			quality->unnamed += share;
			quality->unnamed_jit += leaf->kind == LABEL_JIT ? share : 0;
		}
		if (!entry->stack && entry->kind != ENTRY_KERNEL)
			quality->no_stack += share;
	}
	return 0;
}

size_t profile_idle_hint(const struct profile *profile)
{
	size_t idle_threads = 0;
	double idle = 0;
	double busy = 0;
	vector_for_each(thread, &profile->threads) {
		idle_threads += thread->idle;
		*(thread->idle ? &idle : &busy) += (double)profile_thread_life(thread);
	}
	bool swamped = idle_threads >= IDLE_THREADS_FEW && idle > busy;
	return swamped && !profile->selection->no_idle ? idle_threads : 0;
}
