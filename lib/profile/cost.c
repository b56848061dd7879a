#include "lib/profile/cost.h"

#include "base/budget.h"
#include "profile/weights.h"

static uint32_t add_costs(uint64_t first, uint64_t second)
{
	return (uint32_t)MIN(first + second, UINT32_MAX);
}

int profile_cost(const struct profile *profile, uint64_t *total)
{
	/* What each label, frame and stack costs to write out, counted in frames. */
	AUTO_FREE uint32_t *labels = calloc(profile->labels.count + 1, sizeof(*labels));
	AUTO_FREE uint32_t *frames = calloc(profile->frame_names.count + 1, sizeof(*frames));
	AUTO_FREE uint32_t *stacks = calloc(profile->stack_count + 1, sizeof(*stacks));
	if (!labels || !frames || !stacks)
		return -ENOMEM;
	for (size_t id = 0; id < profile->labels.count; id++)
		labels[id] =
			add_costs(1, strlen(profile->labels.items[id].name) / BUDGET_NAME_BYTES);
	for (size_t id = 0; id < profile->frame_names.count; id++) {
		struct profile_frame_names names = profile->frame_names.items[id];
		for (uint32_t i = names.first; i < names.first + names.count; i++)
			frames[id] = add_costs(frames[id], labels[profile->frame_labels.items[i]]);
	}
	for (uint32_t id = 1; id <= profile->stack_count; id++) {
		const struct table_stack *stack = profile_stack(profile, id);
		stacks[id] = add_costs(stacks[stack->parent], frames[stack->frame]);
	}
	*total = 0;
	vector_for_each(entry, &profile->entries)
		*total += (uint64_t)stacks[entry->stack] + stacks[entry->waker.stack] +
			  strlen(entry->comm) / BUDGET_NAME_BYTES;
	return 0;
}

int cost_check(const struct profile *profile, struct error *error)
{
	uint64_t total, stored = recording_stored(profile->recording);
	TRY(profile_cost(profile, &total));
	if (total > budget_frames(stored))
		return budget_refuse(budget_frames(stored), "frames", stored, error);
	return 0;
}
