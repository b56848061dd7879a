#include "record/waits/storm.h"

#include "base/units.h"

#define CALM_SPAN (200 * NS_PER_MS)

enum {
	BURST_MAX = 1000,
	BURST_MAX_WITH_LOSS = 200,
};

static uint64_t switch_budget(uint64_t span, uint64_t rate)
{
	return span / (NS_PER_S / rate);
}

bool storm_update(struct storm *storm, uint64_t time, uint64_t switches, uint64_t lost)
{
	uint64_t span = time - storm->time;
	uint64_t count = switches - MIN(storm->switches, switches);
	bool was_active = storm->active;
	if (was_active) {
		bool calm = count <= switch_budget(MAX(span, CALM_SPAN), STORM_CALM_RATE);
		if (calm && span < CALM_SPAN)
			return false;
		storm->active = !calm;
		storm->excess = 0;
	} else {
		storm->excess += count;
		storm->excess -= MIN(storm->excess, switch_budget(span, STORM_RATE));
		storm->active =
			storm->excess > (lost > storm->lost ? BURST_MAX_WITH_LOSS : BURST_MAX);
	}
	storm->time = time;
	storm->switches = switches;
	storm->lost = lost;
	return storm->active != was_active;
}
