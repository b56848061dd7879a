/* Measures how far a result can be trusted. */
#include "event/info.h"
#include "lib/profile/remedies.h"
#include "profile/warnings.h"

enum {
	IDLE_THREADS_FEW = 4,
	MARKER_PYTHON_GAP = MARKER_COUNT,
};

_Static_assert(MARKER_PYTHON_GAP < 8, "a stack's markers are kept in one byte");

/* The bit of the frame's enum frame_marker, or 0 if it is not a marker. */
static uint8_t marker_bit(const struct profile *profile, uint32_t id)
{
	const struct table_frame *frame = stack_table_frame(&profile->recording->stacks, id);
	return !frame->module && !frame->name && frame->address < MARKER_COUNT ? 1 << frame->address
									       : 0;
}

/* The function of a stack's innermost frame, or NULL if there is none or it has no label. */
static const struct profile_label *function_at(const struct profile *profile, uint32_t stack)
{
	if (!stack)
		return NULL;
	uint32_t frame = profile_stack(profile, stack)->frame;
	return profile->frame_names.items[frame].count ? profile_frame_label(profile, frame, 0)
						       : NULL;
}

/* A gap that follows the evaluator or a Python function is one in the Python frames. */
static bool ends_in_python(const struct profile *profile, uint32_t stack)
{
	const struct profile_label *label = function_at(profile, stack);
	return label && (label->python == PYTHON_EVALUATOR || label->kind == LABEL_PYTHON);
}

/* Whether the stack ends in the first of the Python frames that stand in for a cut in the C stack.
 */
static bool bridges_cut(const struct profile *profile, uint32_t id)
{
	uint32_t parent = profile_stack(profile, id)->parent;
	if (!parent || !marker_bit(profile, profile_stack(profile, parent)->frame))
		return false;
	const struct profile_label *label = function_at(profile, id);
	uint32_t outer = profile_stack(profile, parent)->parent;
	return label && label->kind == LABEL_PYTHON && !ends_in_python(profile, outer) &&
	       (!outer || !marker_bit(profile, profile_stack(profile, outer)->frame));
}

int profile_measure_quality(const struct profile *profile, const struct profile_weights *weights,
			    struct profile_quality *quality)
{
	*quality = (struct profile_quality){0};
	AUTO_FREE uint8_t *markers = calloc(profile->stack_count + 1, sizeof(*markers));
	if (!markers)
		return -ENOMEM;
	bool has_reads = remedy_sum_tallies(profile, TALLY_PYTHON_GAP);
	for (uint32_t id = 1; id <= profile->stack_count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		uint8_t bit = marker_bit(profile, stack->frame);
		if (bit == 1 << MARKER_GAP && has_reads && ends_in_python(profile, stack->parent))
			bit = 1 << MARKER_PYTHON_GAP;
		markers[id] = markers[stack->parent] && bridges_cut(profile, id)
				      ? 0
				      : markers[stack->parent] | bit;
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
		bool has_gap = markers[entry->stack] >> MARKER_GAP & 1;
		bool has_python_gap = markers[entry->stack] >> MARKER_PYTHON_GAP & 1;
		quality->with_gap += has_gap || has_python_gap ? share : 0;
		quality->with_python_gap += has_python_gap && !has_gap ? share : 0;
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
