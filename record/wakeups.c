#include "record/wakeups.h"

#include "base/macros.h"
#include "base/units.h"

#define PAUSE_MIN (2 * NS_PER_MS)
#define PAUSE_MAX (25 * NS_PER_MS)
#define CALM (10 * NS_PER_MS) /* rings that stay quiet for this long end a flood */

enum {
	FLOOD_SHARE = 32 /* a pause is this part of the flood's age */
};

static uint64_t pause_at(const struct wakeups *wakeups, uint64_t now)
{
	return MIN(MAX((now - wakeups->flood_began) / FLOOD_SHARE, PAUSE_MIN), PAUSE_MAX);
}

static void begin_pause(struct wakeups *wakeups, uint64_t now, struct wakeup_counts counts)
{
	if (counts.modules != wakeups->counts.modules)
		wakeups->flood_began = now;
	wakeups->is_paused = true;
	wakeups->pause_end = now + pause_at(wakeups, now);
	wakeups->counts = counts;
}

void wakeups_fire(struct wakeups *wakeups, uint64_t now, struct wakeup_counts counts)
{
	if (wakeups->is_paused)
		return;
	if (now > wakeups->pause_end + CALM)
		wakeups->flood_began = now;
	begin_pause(wakeups, now, counts);
}

void wakeups_shed(struct wakeups *wakeups, uint64_t now)
{
	wakeups->are_shed = true;
	wakeups->flood_began = now;
	begin_pause(wakeups, now, wakeups->counts);
}

bool wakeups_poll(struct wakeups *wakeups, uint64_t now, struct wakeup_counts counts)
{
	if (!wakeups->is_paused || now < wakeups->pause_end)
		return false;
	wakeups->is_paused = false;
	bool in_flood = counts.threads != wakeups->counts.threads;
	if (wakeups->are_shed || (in_flood && pause_at(wakeups, now) > PAUSE_MIN))
		begin_pause(wakeups, now, counts);
	if (wakeups->are_shed && !in_flood)
		wakeups->pause_end = MIN(wakeups->pause_end, now + CALM);
	return !wakeups->is_paused;
}
