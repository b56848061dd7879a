#include "lib/sched/loss_windows.h"

enum {
	LOSS_WINDOWS_MAX = 256
};

int loss_windows_add(struct loss_windows *lost, const struct event *event)
{
	struct loss_window window = {event->loss.since, event->loss.until, event->cpu};
	if (event->loss.kind == LOSS_STACKS || event->loss.kind == LOSS_THROTTLED)
		return 0;
	lost->until = MAX(lost->until, window.until);
	if (lost->all.count == LOSS_WINDOWS_MAX) {
		/* Merge the oldest two. Only an interval that began long ago can overlap them. */
		struct loss_window *old = lost->all.items;
		old[1].since = MIN(old[0].since, old[1].since);
		old[1].until = MAX(old[0].until, old[1].until);
		old[1].cpu = old[0].cpu == old[1].cpu ? old[0].cpu : EVENT_NO_CPU;
		memmove(old, old + 1, --lost->all.count * sizeof(*old));
	}
	return vector_append(&lost->all, window);
}

bool loss_windows_search(const struct loss_windows *lost, uint64_t start, uint64_t end,
			 uint32_t cpu, struct loss_window *hull)
{
	*hull = (struct loss_window){.since = UINT64_MAX};
	vector_for_each(window, &lost->all) {
		bool elsewhere =
			cpu != EVENT_NO_CPU && window->cpu != EVENT_NO_CPU && window->cpu != cpu;
		if (elsewhere || window->since >= end || window->until <= start)
			continue;
		hull->since = MIN(hull->since, MAX(window->since, start));
		hull->until = MAX(hull->until, MIN(window->until, end));
	}
	return hull->since <= hull->until;
}
