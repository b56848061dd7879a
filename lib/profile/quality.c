/* Measures how far a result can be trusted. */
#include "profile/warnings.h"

enum {
	IDLE_THREADS_FEW = 4
};

_Static_assert(MARKER_COUNT <= 8, "a stack's markers are kept in one byte");

/* The bit of the frame's enum frame_marker, or 0 if it is not a marker. */
static uint8_t marker_bit(const struct profile *profile, uint32_t id)
{
	const struct table_frame *frame = stack_table_frame(&profile->recording->stacks, id);
	return !frame->module && !frame->name && frame->address < MARKER_COUNT ? 1 << frame->address
									       : 0;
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
		markers[id] = markers[stack->parent] | marker_bit(profile, stack->frame);
	}
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		double share = (double)weighed->amount / (double)weights->total;
		if (entry->kind == ENTRY_SAMPLES) {
			quality->samples = add_saturating(quality->samples, entry->count);
			const struct event_source *source =
				&profile->sources.items[entry->source].is;
			quality->unknown_meaning |= source_has_unknown_meaning(source);
		}
		if (entry->estimated)
			quality->estimated += share;
		if (entry->waker_estimated && weights->weight == WEIGHT_WAKERS)
			quality->estimated_wakers += share;
		if (markers[entry->stack] >> MARKER_TRUNCATED & 1)
			quality->truncated += share;
		if (markers[entry->stack] >> MARKER_GAP & 1)
			quality->with_gap += share;
		const struct profile_label *leaf =
			entry->stack ? profile_leaf_label(profile, entry->stack) : NULL;
		if (leaf && leaf->unnamed)
			quality->unnamed += share;
		if (!entry->stack && entry->kind != ENTRY_KERNEL)
			quality->no_stack += share;
	}
	if (quality->unknown_meaning)
		quality->samples = 0;
	if (quality->samples)
		quality->effective_samples =
			MAX(1, weights->effective_samples ?: (double)quality->samples);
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
