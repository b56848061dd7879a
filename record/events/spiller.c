#include "record/events/spiller.h"

#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/units.h"
#include "perf/merge.h"

enum {
	TICK_NS = PERF_SPILL_INTERVAL_MS * NS_PER_MS,
	/*
	 * Setting a timer is cheap if the scheduler's tick comes first. Otherwise the kernel must
	 * program the hardware, twice for each drain, which is slow in a virtual machine.
	 */
	FIRST_TICK_NS = 5 * NS_PER_MS,
	/* Through naps the timer runs on, and is only pushed back now and then. */
	NAP_NS_MAX = NS_PER_MS,
	RESET_AFTER_NS = FIRST_TICK_NS / 2,
	/* This is two seconds of one CPU's deepest stacks, and about fifteen of usual ones. */
	BYTES_MAX = 128 << 20,
	MEMORY_DIVISOR = 32, /* a small machine gives no more than this part of its memory */
};

static void *run_thread(void *context)
{
	struct spiller *spiller = context;
	uint64_t ticks;
	while (TEMP_FAILURE_RETRY(read(spiller->timer, &ticks, sizeof(ticks))) > 0 &&
	       !spiller->stopping)
		capture_spill(spiller->capture, spiller->bytes_max);
	return NULL;
}

/* A `first_ns` of 0 stops the timer. */
static void set_timer(const struct spiller *spiller, long first_ns, long period_ns)
{
	struct itimerspec times = {.it_value.tv_nsec = first_ns, .it_interval.tv_nsec = period_ns};
	(void)timerfd_settime(spiller->timer, 0, &times, NULL);
}

void spiller_start(struct spiller *spiller, struct capture *capture)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	spiller->capture = capture;
	spiller->bytes_max = MIN(memory / MEMORY_DIVISOR, BYTES_MAX);
	spiller->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	spiller->running =
		spiller->timer >= 0 && !pthread_create(&spiller->thread, NULL, run_thread, spiller);
	if (!spiller->running)
		cleanup_close(&spiller->timer);
	spiller_note_wake(spiller, clock_now());
}

void spiller_stop(struct spiller *spiller)
{
	if (!spiller->running)
		return;
	spiller->stopping = true;
	set_timer(spiller, 1, 0);
	pthread_join(spiller->thread, NULL);
	close(spiller->timer);
	spiller->running = false;
}

void spiller_note_wake(struct spiller *spiller, uint64_t now)
{
	if (!spiller->running || (spiller->set_at && now < spiller->set_at + RESET_AFTER_NS))
		return;
	set_timer(spiller, FIRST_TICK_NS, TICK_NS);
	spiller->set_at = now;
}

void spiller_note_sleep(struct spiller *spiller, uint64_t ns)
{
	if (!spiller->running || ns < NAP_NS_MAX)
		return;
	set_timer(spiller, 0, 0);
	spiller->set_at = 0;
}
