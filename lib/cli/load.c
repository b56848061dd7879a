#include "cli/load.h"

#include "profile/identity.h"
#include "profile/reshape.h"
#include "profile/tiers.h"

int profile_load(struct profile *profile, struct recording *recording,
		 const struct profile_options *options, enum load_purpose purpose,
		 struct error *error)
{
	const struct recording_options wanted = {
		.paths = purpose == LOAD_BASE ? &options->comparison.base : options->inputs.items,
		.path_count = purpose == LOAD_BASE ? 1 : options->inputs.count,
		.naming = &options->naming,
		.strict = options->strict,
		.keep_events = purpose == LOAD_TIMELINE,
	};
	TRY(recording_open(recording, &wanted, error));
	TRY(profile_aggregate(profile, recording, &options->filter, error));
	if (options->drops_tiers)
		TRY(profile_drop_tiers(profile));
	if (options->tells_functions_apart)
		TRY(profile_identify(profile));
	return profile_reshape(profile);
}
