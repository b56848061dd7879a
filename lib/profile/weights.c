#include "profile/weights.h"

#include "base/divider.h"
#include "base/units.h"
#include "event/name.h"
#include "profile/share.h"
#include "profile/sources.h"

enum {
	DECIMALS_MAX = 9,
	SAMPLE_PARTS = 1000, /* what a sample is divided into, to be shared out by period */
};

struct weigher {
	const struct profile *profile;
	const struct profile_query *query;
	struct profile_weights *weights;
	struct profile_matcher matcher;
	/* For each sampled source, whose counts to take: its own index or a member's, plus 1; or 0.
	 */
	VECTOR(uint32_t) chosen;
	const struct profile_source *source; /* the first that is chosen */
	uint32_t decimals;
	struct divider by_period; /* shares the samples out, if weights->by_period */
	struct buffer text;
};

static void weigher_deinit(struct weigher *weigher)
{
	profile_matcher_deinit(&weigher->matcher);
	vector_deinit(&weigher->chosen);
	buffer_deinit(&weigher->text);
}

/* The nanoseconds in one `unit`, or 0 if it does not measure time. */
static uint64_t ns_in(enum profile_unit unit)
{
	static const uint64_t lengths[] = {[PROFILE_UNIT_NS] = 1,
					   [PROFILE_UNIT_US] = NS_PER_US,
					   [PROFILE_UNIT_MS] = NS_PER_MS};
	return lengths[unit];
}

static uint64_t power_of_ten(uint32_t exponent)
{
	uint64_t power = 1;
	while (exponent--)
		power *= 10;
	return power;
}

static bool is_wanted(const struct weigher *weigher, const struct profile_entry *entry)
{
	switch (weigher->query->weight) {
	case WEIGHT_ON_CPU:
		if (weigher->query->baseline)
			return entry->kind == ENTRY_SAMPLES &&
			       (weigher->profile->sources.items[entry->source].is.flags &
				(SOURCE_BASELINE | SOURCE_NEVER_ON_CPU)) == SOURCE_BASELINE;
		return entry->on_cpu && entry->kind != ENTRY_UNSAMPLED;
	case WEIGHT_EVENT:
		return entry->kind == ENTRY_SAMPLES && weigher->chosen.items[entry->source];
	case WEIGHT_WALL:
	case WEIGHT_CRITICAL_PATH:
		return entry->on_cpu || entry->kind == ENTRY_WAITS;
	default:
		return sched_is_wait(entry->state);
	}
}

static int check_mergeable(struct weigher *weigher, const struct profile_source *source,
			   struct error *error)
{
	const struct profile_source *first = weigher->source;
	if (sources_convert(&first->is, &source->is)) {
		weigher->weights->rates_differ |= sources_differ_in_rate(&first->is, &source->is);
		return 0;
	}
	source_describe(&weigher->text, weigher->profile, &first->is);
	buffer_add_text(&weigher->text, " with ");
	source_describe(&weigher->text, weigher->profile, &source->is);
	return error_set(error, EDOM,
			 "cannot merge %s: their units do not convert; read them one at a time, "
			 "or choose an event with --event",
			 buffer_text(&weigher->text));
}

static int choose_event(struct weigher *weigher, struct error *error)
{
	const struct profile *profile = weigher->profile;
	vector_for_each(source, &profile->sources) {
		bool is_baseline = (source->is.flags & SOURCE_BASELINE) &&
				   !strcmp(source->is.name, weigher->query->event);
		if (weigher->query->baseline
			    ? !is_baseline
			    : !source_is_named(profile, source, weigher->query->event))
			continue;
		weigher->chosen.items[source_sampler(source)] = source->is.id + 1;
		vector_for_each(other, &profile->sources)
			if (source->is.use == SOURCE_MEMBER && other->is.use == SOURCE_MEMBER &&
			    other != source && other->is.leader == source->is.leader &&
			    other->position == source->position)
				return error_set(
					error, EDOM,
					"the inputs sample different groups with one leader; read them one at a time");
	}
	return 0;
}

static int choose_sources(struct weigher *weigher, struct error *error)
{
	const struct profile *profile = weigher->profile;
	const struct profile_query *query = weigher->query;
	TRY(vector_resize(&weigher->chosen, profile->sources.count));
	if (query->weight == WEIGHT_EVENT)
		TRY(choose_event(weigher, error));
	else if (query->weight == WEIGHT_ON_CPU || profile_weight_is_wall(query->weight))
		vector_for_each(entry, &profile->entries)
			if (is_wanted(weigher, entry) && entry->kind != ENTRY_UNSAMPLED &&
			    entry->kind != ENTRY_WAITS)
				weigher->chosen.items[entry->source] = entry->source + 1;
	vector_for_each(chosen, &weigher->chosen) {
		if (!*chosen)
			continue;
		const struct profile_source *source = &profile->sources.items[*chosen - 1];
		if (!weigher->source)
			weigher->source = source;
		if (profile_weight_is_sampled(query->weight))
			TRY(check_mergeable(weigher, source, error));
		weigher->decimals = MAX(weigher->decimals, source->is.decimals);
	}
	if (weigher->decimals > DECIMALS_MAX)
		return error_set(error, ERANGE, "weights have more than %d decimals", DECIMALS_MAX);
	return 0;
}

static enum profile_unit default_unit(const struct weigher *weigher)
{
	if (!profile_weight_is_sampled(weigher->query->weight) || !weigher->source)
		return PROFILE_UNIT_US;
	enum source_unit counts = weigher->source->is.unit;
	bool by_period = weigher->query->weight == WEIGHT_EVENT ||
			 (weigher->source->is.flags & SOURCE_FROM_TEXT);
	if (counts == UNIT_UNKNOWN || !(by_period || weigher->weights->rates_differ))
		return PROFILE_UNIT_SAMPLES;
	if (counts == UNIT_EVENTS)
		return PROFILE_UNIT_EVENTS;
	return by_period ? PROFILE_UNIT_NS : PROFILE_UNIT_US;
}

/* One type of core is called by its full name, unless the others are shown too. */
static const char *event_name_of(const struct weigher *weigher)
{
	const struct profile *profile = weigher->profile;
	const struct profile_source *first = weigher->source;
	if (!first)
		return "";
	if (weigher->query->weight == WEIGHT_EVENT &&
	    event_name_split(weigher->query->event).core_type.left)
		return source_recorded_name(profile, first);
	return first->is.name;
}

static int choose_unit(struct weigher *weigher, struct error *error)
{
	struct profile_weights *weights = weigher->weights;
	const struct profile_query *query = weigher->query;
	weights->unit = query->unit == PROFILE_UNIT_DEFAULT ? default_unit(weigher) : query->unit;
	if (!profile_weight_is_sampled(query->weight) && !ns_in(weights->unit))
		weights->unit = PROFILE_UNIT_US;
	weights->event = event_name_of(weigher);
	weights->unknown_meaning =
		weigher->source && source_has_unknown_meaning(&weigher->source->is);
	weights->label = weights->unknown_meaning ? source_label(&weigher->source->is) : NULL;
	weights->divisor = MAX(ns_in(weights->unit), 1);
	if (weights->unit == PROFILE_UNIT_SAMPLES)
		weights->divisor = power_of_ten(weigher->decimals);
	if (!profile_weight_is_sampled(query->weight) || !weigher->source ||
	    weights->unit == PROFILE_UNIT_SAMPLES)
		return 0;

	enum source_unit counts = weigher->source->is.unit;
	bool is_timed = counts == UNIT_NANOSECONDS || (query->weight == WEIGHT_ON_CPU &&
						       weigher->profile->recording->has_switches &&
						       source_tracks_running(&weigher->source->is));
	if (counts != UNIT_UNKNOWN && (is_timed || weights->unit == PROFILE_UNIT_EVENTS))
		return 0;
	source_describe(&weigher->text, weigher->profile, &weigher->source->is);
	return error_set(error, EDOM, "%s does not convert to %s; use --unit samples",
			 buffer_text(&weigher->text), profile_unit_name(weights->unit));
}

/*
 * To keep to a frequency the kernel varies an event's period, which starts at 1. A count of samples
 * then says for how long something went on, and not how much of it there was.
 */
static void plan_by_period(struct weigher *weigher)
{
	struct profile_weights *weights = weigher->weights;
	if (weigher->query->unit != PROFILE_UNIT_DEFAULT || weights->unit != PROFILE_UNIT_SAMPLES ||
	    !weigher->source || weigher->source->is.unit == UNIT_UNKNOWN)
		return;
	uint64_t count = 0, period = 0;
	bool varies = false;
	vector_for_each(entry, &weigher->profile->entries) {
		if (entry->kind != ENTRY_SAMPLES || !is_wanted(weigher, entry))
			continue;
		varies |= (__uint128_t)entry->period * count != (__uint128_t)period * entry->count;
		count = add_saturating(count, entry->count);
		period = add_saturating(period, entry->period);
	}
	weights->mean_period = count ? (double)period / (double)count : 0;
	weights->by_period = varies && count <= INT64_MAX / SAMPLE_PARTS;
	if (!weights->by_period)
		return;
	weights->divisor = SAMPLE_PARTS;
	weigher->by_period = (struct divider){.amount = count * SAMPLE_PARTS, .whole = period};
}

/* Running time that was not sampled counts as the samples that it would have given. */
static uint64_t estimate(const struct weigher *weigher, const struct profile_entry *entry,
			 const struct profile_source *source)
{
	enum profile_unit unit = weigher->weights->unit;
	if (ns_in(unit) || (unit == PROFILE_UNIT_EVENTS && source->is.unit == UNIT_NANOSECONDS))
		return entry->ns;
	uint64_t samples = entry->ns / MAX(share_sample_time(source), 1);
	if (unit == PROFILE_UNIT_SAMPLES)
		return weigher->weights->by_period
			       ? MIN(samples, INT64_MAX / SAMPLE_PARTS) * SAMPLE_PARTS
			       : samples;
	return source->samples ? samples * (source->period / source->samples) : 0;
}

static uint64_t amount_of(const struct weigher *weigher, const struct profile_entry *entry)
{
	if (!profile_weight_is_sampled(weigher->query->weight))
		return entry->ns;
	const struct profile *profile = weigher->profile;
	const struct profile_source *source =
		&profile->sources.items[weigher->chosen.items[entry->source] - 1];
	if (source->is.use == SOURCE_MEMBER && weigher->weights->unit != PROFILE_UNIT_SAMPLES)
		return source->position < entry->value_count
			       ? profile->values.items[entry->first_value + source->position]
			       : 0;
	if (entry->kind != ENTRY_SAMPLES)
		return estimate(weigher, entry, source);
	if (ns_in(weigher->weights->unit) && source->is.unit != UNIT_NANOSECONDS)
		return entry->ns;
	if (weigher->weights->unit != PROFILE_UNIT_SAMPLES)
		return entry->period;
	uint64_t scaled;
	uint64_t scale = power_of_ten(weigher->decimals - source->is.decimals);
	return __builtin_mul_overflow(entry->count, scale, &scaled) ? UINT64_MAX : scaled;
}

static uint64_t time_of(const struct profile *profile, const struct profile_entry *entry)
{
	bool is_clock = entry->kind == ENTRY_SAMPLES &&
			profile->sources.items[entry->source].is.unit == UNIT_NANOSECONDS;
	return is_clock ? entry->period : entry->ns;
}

/*
 * Kish's effective sample size is the square of the sum of the weights, over the sum of their
 * squares. An entry hides how its own periods differ, so taking the entries' averages can only
 * overstate it. The sources know the squares, but not which stacks a filter kept.
 */
static double effective_samples(const struct weigher *weigher)
{
	const struct profile *profile = weigher->profile;
	const struct profile_weights *weights = weigher->weights;
	double count = 0, sum = 0, squares = 0;
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		if (entry->kind != ENTRY_SAMPLES || !entry->count)
			continue;
		count += (double)entry->count;
		sum += (double)weighed->amount;
		squares += (double)weighed->amount * (double)weighed->amount / (double)entry->count;
	}
	if (!count || (weights->unit == PROFILE_UNIT_SAMPLES && !weights->by_period))
		return count;
	double effective = MIN(count, sum * sum / squares);
	sum = squares = 0;
	for (uint32_t id = 0; id < weigher->chosen.count; id++) {
		const struct profile_source *source = &profile->sources.items[id];
		sum += weigher->chosen.items[id] ? (double)source->period : 0;
		squares += weigher->chosen.items[id] ? source->period_squares : 0;
	}
	effective = squares ? MIN(effective, sum * sum / squares) : effective;
	/* Rounding errors must not make equal periods count for less than their number. */
	return effective > count - 0.5 ? count : effective;
}

static int weigh_entries(struct weigher *weigher, struct error *error)
{
	const struct profile *profile = weigher->profile;
	struct profile_weights *weights = weigher->weights;
	bool with_wakers = weigher->query->weight == WEIGHT_WAKERS;
	double ns = 0;
	for (uint32_t i = 0; i < profile->entries.count; i++) {
		const struct profile_entry *entry = &profile->entries.items[i];
		if (!is_wanted(weigher, entry))
			continue;
		/* A stack takes its share even if it is filtered out, so that no other gains. */
		uint64_t amount = weights->by_period && entry->kind == ENTRY_SAMPLES
					  ? divider_next(&weigher->by_period, entry->period)
					  : amount_of(weigher, entry);
		if (!profile_matcher_keeps(&weigher->matcher, entry->thread, entry->state,
					   entry->stack, with_wakers ? entry->waker.stack : 0))
			continue;
		if (!amount && !(weights->by_period && entry->kind == ENTRY_SAMPLES))
			continue;
		weights->total = add_saturating(weights->total, amount);
		if (weights->unit == PROFILE_UNIT_SAMPLES && entry->kind != ENTRY_SAMPLES)
			weights->estimated += amount;
		ns += (double)time_of(profile, entry);
		TRY(vector_append(&weights->entries, (struct weighed_entry){i, amount}));
	}
	if (weights->by_period)
		weights->estimated /= SAMPLE_PARTS;
	if (!weights->entries.count)
		return profile_explain_empty(profile, weigher->query, error);
	if (weights->total > INT64_MAX)
		return error_set(error, ERANGE, "the weights add up to more than 2^63");
	if (weights->total + weights->divisor / 2 < weights->divisor)
		return error_set(error, ENODATA, "nothing to show: the total rounds to 0 %s%s",
				 profile_unit_name(weights->unit),
				 ns_in(weights->unit) ? "; use --unit ns"
				 : weights->by_period ? " by period; count them with --unit samples"
						      : "");
	weights->effective_samples = effective_samples(weigher);
	weights->ns_per_unit = ns_in(weights->unit)
				       ? (double)ns_in(weights->unit)
				       : ns / (double)weights->total * (double)weights->divisor;
	return 0;
}

static int weigh(struct weigher *weigher, struct error *error)
{
	TRY(profile_require(weigher->profile, weigher->query, error));
	TRY(choose_sources(weigher, error));
	TRY(choose_unit(weigher, error));
	plan_by_period(weigher);
	TRY(profile_matcher_init(&weigher->matcher, weigher->profile));
	return weigh_entries(weigher, error);
}

int profile_weigh(const struct profile *profile, const struct profile_query *query,
		  struct profile_weights *weights, struct error *error)
{
	CLEANUP(weigher_deinit)
	struct weigher weigher = {.profile = profile, .query = query, .weights = weights};
	weights->weight = query->weight;
	int result = weigh(&weigher, error);
	/* A caller that accepts an empty result may have left that message in `error`. */
	return result == -ENOMEM ? error_no_memory(error) : result;
}

void profile_weights_deinit(struct profile_weights *weights)
{
	vector_deinit(&weights->entries);
}
