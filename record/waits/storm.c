#include "record/waits/storm.h"

#include "base/units.h"

#define CALM_SPAN (200 * NS_PER_MS)

enum {
	BURST_MAX = 1000,
	BURST_MAX_WITH_LOSS = 200,
};

static uint64_t allowance(uint64_t span, uint64_t rate)
{
	return span / (NS_PER_S / rate);
}

bool storm_update(struct storm *storm, uint64_t time, uint64_t switches, uint64_t lost)
{
	uint64_t span = time - storm->time;
	uint64_t count = switches - MIN(storm->switches, switches);
	bool was_raging = storm->raging;
	if (was_raging) {
		bool calm = count <= allowance(MAX(span, CALM_SPAN), STORM_CALM_RATE);
		if (calm && span < CALM_SPAN)
			return false;
		storm->raging = !calm;
		storm->excess = 0;
	} else {
		storm->excess += count;
		storm->excess -= MIN(storm->excess, allowance(span, STORM_RATE));
		storm->raging =
			storm->excess > (lost > storm->lost ? BURST_MAX_WITH_LOSS : BURST_MAX);
	}
	storm->time = time;
	storm->switches = switches;
	storm->lost = lost;
	return storm->raging != was_raging;
}
