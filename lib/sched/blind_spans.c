#include "lib/sched/blind_spans.h"

enum {
	BLIND_SPANS_MAX = 256
};

int blind_spans_add(struct blind_spans *blind, const struct event *event)
{
	struct blind_span span = {event->loss.since, event->loss.until, event->cpu};
	if (event->loss.kind == LOSS_STACKS || event->loss.kind == LOSS_THROTTLED)
		return 0;
	blind->until = MAX(blind->until, span.until);
	if (blind->spans.count == BLIND_SPANS_MAX) {
		/* Only an interval that is long under way can still meet the oldest two. */
		struct blind_span *old = blind->spans.items;
		old[1].since = MIN(old[0].since, old[1].since);
		old[1].until = MAX(old[0].until, old[1].until);
		old[1].cpu = old[0].cpu == old[1].cpu ? old[0].cpu : EVENT_NO_CPU;
		memmove(old, old + 1, --blind->spans.count * sizeof(*old));
	}
	return vector_append(&blind->spans, span);
}

bool blind_spans_search(const struct blind_spans *blind, uint64_t start, uint64_t end, uint32_t cpu,
			struct blind_span *hull)
{
	*hull = (struct blind_span){.since = UINT64_MAX};
	vector_for_each(span, &blind->spans) {
		bool elsewhere =
			cpu != EVENT_NO_CPU && span->cpu != EVENT_NO_CPU && span->cpu != cpu;
		if (elsewhere || span->since >= end || span->until <= start)
			continue;
		hull->since = MIN(hull->since, MAX(span->since, start));
		hull->until = MAX(hull->until, MIN(span->until, end));
	}
	return hull->since <= hull->until;
}
