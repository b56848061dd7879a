#include "base/divider.h"
#include "base/units.h"
#include "lib/profile/share/share.h"

enum {
	/*
	 * A thread may stop part of the way to its next sample, on each of the CPUs that it used.
	 * So running time that is missing counts only from this many samples' worth.
	 */
	NOISE_SAMPLES = 2
};

/* The running time of one thread under one name, and the samples that will share it. */
struct runner {
	uint32_t running; /* the sum that has its running time */
	uint64_t samples;
	uint64_t period;
	uint64_t missing; /* running time that should have been sampled, and was not */
	struct divider shares;
};

struct runners {
	const struct recording *recording;
	VECTOR(struct runner) all;
	struct hash_index index;
	uint64_t missing;
};

static void runners_deinit(struct runners *runners)
{
	vector_deinit(&runners->all);
	hash_index_deinit(&runners->index);
}

uint64_t share_sample_time(const struct profile_source *source)
{
	const struct event_source *is = &source->is;
	if (is->unit == UNIT_NANOSECONDS && is->period)
		return is->period;
	if (is->frequency)
		return NS_PER_S / is->frequency;
	if (is->unit == UNIT_NANOSECONDS && source->samples)
		return source->period / source->samples;
	return 0;
}

static uint64_t hash_runner(const struct profile_entry *entry)
{
	return hash_pair(entry->thread, (uintptr_t)entry->comm);
}

static struct runner *find_runner(const struct runners *runners, const struct sums *sums,
				  const struct profile_entry *entry)
{
	if (entry->kind != ENTRY_SAMPLES || !entry->on_cpu || !runners->all.count)
		return NULL;
	/* If several match, take the earliest: the order of probes varies with addresses. */
	struct runner *first = NULL;
	hash_index_for_each(probe, &runners->index, hash_runner(entry)) {
		struct runner *runner = &runners->all.items[probe.id];
		const struct profile_entry *running = &sums->all.items[runner->running].entry;
		if (running->thread == entry->thread && running->comm == entry->comm &&
		    recording_same_event(runners->recording, running->source, entry->source) &&
		    (!first || runner < first))
			first = runner;
	}
	return first;
}

static uint64_t weight_of(const struct profile_entry *entry)
{
	return entry->period ? entry->period : entry->count;
}

static int gather(struct runners *runners, const struct sums *sums, const struct profile *profile)
{
	for (uint32_t i = 0; i < sums->all.count; i++) {
		const struct profile_entry *entry = &sums->all.items[i].entry;
		if (entry->kind != ENTRY_UNSAMPLED || entry->source == PROFILE_NONE ||
		    !source_tracks_running(&profile->sources.items[entry->source].is))
			continue;
		TRY(hash_index_add(&runners->index, hash_runner(entry),
				   (uint32_t)runners->all.count));
		TRY(vector_append(&runners->all, (struct runner){.running = i}));
	}
	vector_for_each(sum, &sums->all) {
		struct runner *runner = find_runner(runners, sums, &sum->entry);
		if (runner) {
			runner->samples = add_saturating(runner->samples, sum->entry.count);
			runner->period = add_saturating(runner->period, weight_of(&sum->entry));
		}
	}
	return 0;
}

static bool lost_samples(const struct profile *profile)
{
	return profile->losses[LOSS_STACKS].times || profile->losses[LOSS_THROTTLED].times;
}

/* Whether the source is a clock that was barred from one of the modes in `flags`. */
static bool excludes_mode(const struct profile_source *source, uint32_t flags)
{
	return source->is.unit == UNIT_NANOSECONDS && (source->is.flags & flags);
}

static uint64_t missing_time(const struct profile *profile, const struct profile_entry *running,
			     const struct runner *runner)
{
	const struct profile_source *source = &profile->sources.items[running->source];
	uint64_t each = share_sample_time(source);
	uint64_t sampled = runner->period;
	if (!each ||
	    (!lost_samples(profile) && !excludes_mode(source, SOURCE_NO_KERNEL | SOURCE_NO_USER)))
		return 0;
	if (source->is.unit != UNIT_NANOSECONDS &&
	    __builtin_mul_overflow(runner->samples, each, &sampled))
		return 0;
	uint64_t missing = running->ns > sampled ? running->ns - sampled : 0;
	return missing / NOISE_SAMPLES >= each ? missing : 0;
}

/*
 * Running time may lack samples because they were lost, or because it was spent in a mode that was
 * not sampled. This gives the part that was lost, going by the count of lost records.
 */
static uint64_t lost_part(const struct profile *profile, const struct profile_source *source,
			  const struct runners *runners, const struct runner *runner)
{
	if (!excludes_mode(source, SOURCE_NO_KERNEL | SOURCE_NO_USER))
		return runner->missing;
	__uint128_t lost =
		(__uint128_t)profile->losses[LOSS_STACKS].count * share_sample_time(source) +
		profile->losses[LOSS_THROTTLED].ns;
	if (lost >= runners->missing)
		return runner->missing;
	return (uint64_t)(lost * runner->missing / runners->missing);
}

static int split_off(struct sums *sums, uint32_t running, enum profile_entry_kind kind, uint64_t ns)
{
	struct sum part = sums->all.items[running];
	sums->all.items[running].entry.ns -= ns;
	part.entry.kind = kind;
	part.entry.ns = ns;
	return ns ? vector_append(&sums->all, part) : 0;
}

static int plan_shares(struct sums *sums, const struct profile *profile,
		       const struct runners *runners, struct runner *runner)
{
	const struct profile_source *source =
		&profile->sources.items[sums->all.items[runner->running].entry.source];
	uint64_t lost = lost_part(profile, source, runners, runner);
	uint64_t hidden = runner->missing - lost;
	TRY(split_off(sums, runner->running, ENTRY_LOST, lost));
	if (excludes_mode(source, SOURCE_NO_KERNEL)) {
		TRY(split_off(sums, runner->running, ENTRY_KERNEL, hidden));
		hidden = 0;
	}
	struct profile_entry *running = &sums->all.items[runner->running].entry;
	if (runner->period) {
		runner->shares =
			(struct divider){.amount = running->ns - hidden, .whole = runner->period};
		running->ns = hidden;
	}
	return 0;
}

int share_running_time(struct sums *sums, const struct profile *profile)
{
	CLEANUP(runners_deinit) struct runners runners = {.recording = profile->recording};
	TRY(gather(&runners, sums, profile));
	vector_for_each(runner, &runners.all) {
		const struct profile_entry *running = &sums->all.items[runner->running].entry;
		runner->missing = missing_time(profile, running, runner);
		runners.missing = add_saturating(runners.missing, runner->missing);
	}
	vector_for_each(runner, &runners.all)
		TRY(plan_shares(sums, profile, &runners, runner));
	vector_for_each(sum, &sums->all) {
		struct runner *runner = find_runner(&runners, sums, &sum->entry);
		if (runner)
			sum->entry.ns = divider_next(&runner->shares, weight_of(&sum->entry));
	}
	return 0;
}
