#include "lib/profile/refiner.h"

struct refiner *refiner_create(struct recording *recording)
{
	struct refiner *refiner = calloc(1, sizeof(*refiner));
	if (refiner)
		refiner->dates.recording = refiner->trimmer.recording = recording;
	return refiner;
}

void refiner_destroy(struct refiner *refiner)
{
	if (!refiner)
		return;
	jit_dates_deinit(&refiner->dates);
	trimmer_deinit(&refiner->trimmer);
	free(refiner);
}

int refine_wait(struct refiner *refiner, uint32_t *stack, struct sched_waker *waker, uint64_t time,
		struct error *error)
{
	TRY(jit_dates_apply(&refiner->dates, stack, time, error));
	TRY(jit_dates_apply(&refiner->dates, &waker->stack, time, error));
	return trimmer_trim(&refiner->trimmer, stack, waker, error);
}
