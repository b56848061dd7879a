#include "cli/load.h"

#include "profile/critical_path.h"
#include "profile/identity.h"
#include "profile/reshape.h"
#include "profile/tiers.h"

void profile_fit_weight(struct profile_options *options, const struct recording *recording)
{
	if (options->weight_given || options->query.weight != WEIGHT_ON_CPU ||
	    !recording_waits_are_samples(recording))
		return;
	const struct recording_source *running = NULL;
	vector_for_each(source, &recording->sources)
		if (source->samples && recording_is_on_cpu(recording, source->is.id))
			running = source;
	if (!running)
		options->query.weight = WEIGHT_OFF_CPU;
	/* The running and the waiting of pprof's sample type "wall" are sources of one name. */
	vector_for_each(source, &recording->sources)
		if (running && source->is_off_cpu && source->is.name == running->is.name)
			options->query.weight = WEIGHT_WALL;
}

static enum profile_waker_detail waker_detail_for(const struct profile_options *options)
{
	if (options->query.weight != WEIGHT_WAKERS)
		return options->waker_detail;
	bool names_suffice =
		options->waker_detail <= WAKERS_BY_NAME && options->query.roots != ROOTS_TID;
	return names_suffice ? WAKERS_BY_NAME : WAKERS_BY_THREAD;
}

static int find_path(struct profile *profile, struct recording *recording,
		     const struct profile_options *options, struct error *error)
{
	profile->recording = recording;
	profile->selection = &options->filter;
	profile->path = calloc(1, sizeof(*profile->path));
	return profile->path
		       ? critical_path_find(profile->path, profile, options->query.path_tid, error)
		       : -ENOMEM;
}

int profile_load(struct profile *profile, struct recording *recording,
		 const struct profile_options *options, enum load_purpose purpose,
		 struct error *error)
{
	const struct recording_options wanted = {
		.paths = purpose == LOAD_BASE ? &options->comparison.base : options->inputs.items,
		.path_count = purpose == LOAD_BASE ? 1 : options->inputs.count,
		.naming = &options->naming,
		.strict = options->strict,
		.no_limits = options->no_limits,
		.progress = options->progress ? &options->progress->listener : NULL,
		.replayable = purpose == LOAD_TIMELINE || options->keeps_to_path,
	};
	TRY(recording_open(recording, &wanted, error));
	if (options->keeps_to_path)
		TRY(find_path(profile, recording, options, error));
	profile->waker_detail = waker_detail_for(options);
	TRY(profile_aggregate(profile, recording, &options->filter, options->group_by, error));
	if (options->drops_tiers)
		TRY(profile_drop_tiers(profile));
	if (options->tells_functions_apart)
		TRY(profile_identify(profile));
	return profile_reshape(profile);
}
