#include "record/fds/pacing.h"

#include "base/macros.h"
#include "base/units.h"

bool pacer_update(struct pacer *pacer, uint64_t now, uint64_t count, uint64_t rate, uint64_t burst)
{
	uint64_t step = NS_PER_S / rate, earned = now / step - pacer->time / step;
	pacer->excess += count - MIN(pacer->count, count);
	pacer->excess -= MIN(pacer->time ? earned : 0, pacer->excess);
	pacer->time = now;
	pacer->count = count;
	if (pacer->is_paused) {
		pacer->excess = 0;
		pacer->is_paused = now < pacer->pause_end;
		return !pacer->is_paused;
	}
	if (pacer->excess <= burst)
		return false;
	bool follows_soon = now < pacer->pause_end + pacer->pause;
	pacer->pause = follows_soon ? MIN(2 * pacer->pause, PACING_PAUSE_MAX_MS * NS_PER_MS)
				    : PACING_PAUSE_MS * NS_PER_MS;
	pacer->pause_end = now + pacer->pause;
	pacer->is_paused = true;
	return true;
}
