#include "lib/import/pprof/types.h"

#include "base/units.h"

/* The nanoseconds in a unit, or 0 if it is not one of time. */
static uint64_t ns_in(struct span unit)
{
	static const struct {
		const char *name;
		const char *symbol;
		uint64_t ns;
	} units[] = {{"nanosecond", "ns", 1},
		     {"microsecond", "us", NS_PER_US},
		     {"millisecond", "ms", NS_PER_MS},
		     {"second", "s", NS_PER_S}};
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		if (span_starts(unit, units[i].name) || span_is(unit, units[i].symbol))
			return units[i].ns;
	return 0;
}

static bool is_cpu_time(struct span name)
{
	return span_is(name, "cpu") || span_is(name, "cpu-time") || span_is(name, "cpu_time");
}

static bool counts_samples(struct span name)
{
	return span_is(name, "samples") || span_is(name, "sample") || span_is(name, "cpu-samples");
}

static uint64_t times(uint64_t a, uint64_t b)
{
	uint64_t product;
	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static int check_values(const Pprof__Profile *profile, bool *has_negatives, struct error *error)
{
	if (!profile->n_sample_types)
		return pprof_malformed(error, "it has no sample types");
	if (profile->n_sample_types > EVENT_SOURCES_MAX)
		return error_set(error, E2BIG,
				 "the pprof profile has more than the limit of %d sample types",
				 EVENT_SOURCES_MAX);
	for (size_t i = 0; i < profile->n_samples; i++) {
		const Pprof__Sample *sample = profile->samples[i];
		if (sample->n_values != profile->n_sample_types)
			return pprof_malformed(error,
					       "a sample does not have one value for each type");
		for (size_t column = 0; column < sample->n_values; column++)
			*has_negatives |= sample->values[column] < 0;
	}
	return 0;
}

/* The time between samples, or 0 if the profile does not say. */
static int find_period(struct pprof_message *message, uint64_t *ns, struct error *error)
{
	const Pprof__Profile *profile = message->profile;
	struct span unit = span_of("");
	if (profile->period_type)
		TRY(pprof_message_text(message, profile->period_type->unit, &unit, error));
	*ns = times(ns_in(unit), (uint64_t)MAX(profile->period, 0));
	/* Writers that have no period give 1. */
	if (*ns == 1)
		*ns = 0;
	return 0;
}

/* Its values become periods of time. `period` is the usual one, or 0. */
static void make_clock(struct pprof_type *type, uint64_t period)
{
	type->scale = ns_in(span_of(type->source.label));
	type->source.unit = UNIT_NANOSECONDS;
	type->source.label = NULL;
	type->source.period = period;
}

/*
 * A type that counts samples counts those of CPU time, or else of the default type if that is a
 * number of events. The two become one event. The period can stand in for it, but only with time.
 */
static void join_samples(struct pprof_types *types, size_t shown, uint64_t period)
{
	struct pprof_type *sampled = NULL, *samples = NULL;
	vector_for_each(type, &types->all) {
		struct span name = span_of(type->source.name);
		if (!sampled && is_cpu_time(name) && ns_in(span_of(type->source.label)))
			sampled = type;
		if (!samples && counts_samples(name))
			samples = type;
	}
	struct pprof_type *events = &types->all.items[shown];
	if (sampled && (samples || period)) {
		make_clock(sampled, period);
	} else if (samples && events != samples && !events->scale &&
		   !strcmp(events->source.label, "count")) {
		sampled = events;
		sampled->scale = 1;
		sampled->source.unit = UNIT_EVENTS;
		sampled->source.label = NULL;
	}
	if (!sampled || !samples)
		return;
	sampled->count_column = samples->column;
	*samples = *vector_last(&types->all);
	types->all.count--;
}

/* Puts the type that takes the values of `column` first, and the others in the profile's order. */
static int compare_types(const void *first, const void *second, void *column)
{
	const struct pprof_type *a = first, *b = second;
	size_t shown = *(size_t *)column;
	return COMPARE(b->column == shown || b->count_column == shown,
		       a->column == shown || a->count_column == shown)
		       ?: COMPARE(a->column, b->column);
}

static int add_source(struct pprof_types *types, const struct pprof_type *type, uint32_t flags,
		      uint32_t *source, struct error *error)
{
	struct event_source added = type->source;
	if (*source)
		return 0;
	/* The flag keeps a clock that is not the default from taking its place. */
	added.flags = flags | (type->scale && type != types->all.items ? SOURCE_FROM_TEXT : 0);
	TRY(totals_add_source(types->totals, added, source, error));
	++*source;
	return 0;
}

int pprof_types_define(struct pprof_types *types, struct pprof_message *message, bool has_states,
		       struct error *error)
{
	const Pprof__Profile *profile = message->profile;
	bool has_negatives = false;
	struct span wanted, name, unit;
	uint64_t period;
	TRY(check_values(profile, &has_negatives, error));
	TRY(pprof_message_text(message, profile->default_sample_type, &wanted, error));
	TRY(find_period(message, &period, error));
	size_t shown = profile->n_sample_types - 1;
	for (size_t i = 0; i < profile->n_sample_types; i++) {
		TRY(pprof_message_text(message, profile->sample_types[i]->type, &name, error));
		TRY(pprof_message_text(message, profile->sample_types[i]->unit, &unit, error));
		struct pprof_type type = {{.name = name.size ? name.at : "samples",
					   .unit = UNIT_UNKNOWN,
					   .label = unit.at},
					  .column = i,
					  .count_column = i};
		/* This is what an export of folded lines has, and says no more than they did. */
		if (span_is(name, "samples") && span_is(unit, "count"))
			type.source.label = "";
		/* A comparison has no waits. */
		if (ns_in(unit) && !has_negatives) {
			type.only_waits = span_is(name, "off_cpu");
			type.has_waits = type.only_waits || (has_states && span_is(name, "wall"));
		}
		if (type.has_waits)
			make_clock(&type, type.only_waits ? 0 : period);
		if (wanted.size && span_is(name, wanted.at))
			shown = i;
		TRY(vector_append(&types->all, type));
	}
	join_samples(types, shown, period);
	qsort_r(types->all.items, types->all.count, sizeof(*types->all.items), compare_types,
		&shown);
	vector_for_each(type, &types->all)
		if (!type->only_waits)
			TRY(add_source(types, type, 0, &type->sources[TASK_UNKNOWN], error));
	return 0;
}

/* The size of the value if it has the sign that is wanted, and otherwise 0. */
static uint64_t part_of(int64_t value, bool negative)
{
	if ((value < 0) != negative)
		return 0;
	return negative ? -(uint64_t)value : (uint64_t)value;
}

/* Fills in the count and the period of `total`, and returns whether it has any weight. */
static bool weigh(const struct pprof_type *type, const Pprof__Sample *sample, bool negative,
		  struct total *total)
{
	total->count = part_of(sample->values[type->count_column], negative);
	total->period = times(part_of(sample->values[type->column], negative), type->scale);
	uint64_t usual = type->source.period;
	if (type->scale && type->count_column == type->column && total->period)
		total->count = usual ? MAX(add_saturating(total->period, usual / 2) / usual, 1) : 1;
	return total->count || total->period;
}

int pprof_types_add(struct pprof_types *types, const Pprof__Sample *sample, struct total total,
		    enum task_state state, struct error *error)
{
	vector_for_each(type, &types->all) {
		enum task_state wait = type->has_waits ? state : TASK_UNKNOWN;
		if (type->only_waits && !wait)
			wait = TASK_BLOCKED;
		if (weigh(type, sample, false, &total)) {
			TRY(add_source(types, type, source_flags_of_waits(wait),
				       &type->sources[wait], error));
			total.source = type->sources[wait] - 1;
			TRY(totals_add(types->totals, total, error));
		}
		if (weigh(type, sample, true, &total)) {
			/* The baseline of --on-cpu is that of the default type alone. */
			uint32_t flags = type == types->all.items ? 0 : SOURCE_NEVER_ON_CPU;
			TRY(add_source(types, type, SOURCE_BASELINE | flags, &type->baseline,
				       error));
			total.source = type->baseline - 1;
			TRY(totals_add(types->totals, total, error));
		}
	}
	return 0;
}

void pprof_types_deinit(struct pprof_types *types)
{
	vector_deinit(&types->all);
}
