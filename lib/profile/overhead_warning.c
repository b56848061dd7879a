/* Says when the recording cost its target too much, and which flags would lower that cost. */
#include <math.h>

#include "event/info.h"
#include "lib/profile/remedies.h"
#include "profile/overhead.h"

#define OVERHEAD_HIGH 0.02
/* Recording a switch costs about as much as the switch itself, so this is far over 2% too. */
#define SWITCH_SHARE_HIGH 0.33

enum {
	SAMPLES_MIN = 20, /* so that a few chance samples in a short run give no warning */
	SMALL_COPY = 4096,
};

/* The recorder refuses --no-sched beside those two. */
static const char *no_sched_flag(const struct profile *profile)
{
	bool has_wakers = !remedy_has_info(profile, INFO_WAKERS, "off");
	if (recording_info(profile->recording, INFO_FDS))
		return has_wakers ? "--no-sched in place of --wakers and --fds"
				  : "--no-sched in place of --fds";
	return has_wakers ? "--no-sched in place of --wakers" : "--no-sched";
}

static bool samples_several_events(const struct profile *profile)
{
	size_t count = 0;
	vector_for_each(source, &profile->sources)
		count += source->is.use == SOURCE_SAMPLED;
	return count > 1;
}

static void advise_on_stack_copies(const struct profile *profile, struct buffer *remedy)
{
	if (remedy_stack_copy(profile) > SMALL_COPY)
		buffer_printf(
			remedy,
			"copy less of each stack with --call-graph dwarf,%d, or none with --call-graph fp",
			SMALL_COPY);
	else
		buffer_add_text(remedy, "copy no stacks with --call-graph fp");
}

/* Appends nothing if no flag helps. Gives 0 or -ENOMEM. */
static int advise(const struct profile *profile, enum overhead_cause cause, struct buffer *remedy)
{
	bool has_switches = profile->recording->has_switches;
	switch (cause) {
	case OVERHEAD_INHERITANCE:
		buffer_add_text(remedy,
				remedy_has_info(profile, INFO_TARGET, "command")
					? "record as root with --own-cgroup, which copies none"
					: "record its cgroup with -G, which copies none");
		/* The events of --wakers cost most to copy. Those of --wakers=all are not copied.
		 */
		if (remedy_has_info(profile, INFO_WAKERS, "target"))
			buffer_add_text(remedy, ", or copy fewer by leaving out --wakers");
		else if (has_switches)
			buffer_printf(remedy, ", or copy fewer with %s", no_sched_flag(profile));
		break;
	case OVERHEAD_SWITCHES:
		if (has_switches)
			buffer_printf(remedy, "if the waits are not needed, record with %s",
				      no_sched_flag(profile));
		break;
	case OVERHEAD_WAKERS:
		buffer_add_text(remedy, "leave out --wakers");
		break;
	case OVERHEAD_CALLS:
		buffer_add_text(remedy, "leave out --fds");
		break;
	case OVERHEAD_STACK_COPIES:
		advise_on_stack_copies(profile, remedy);
		break;
	case OVERHEAD_EVENTS:
		buffer_add_text(remedy, "leave out the most frequent events of -e and --count");
		/* Newer kernels write a sample with interrupts off, so its copy is billed here. */
		if (remedy_stack_copy(profile) && samples_several_events(profile)) {
			buffer_add_text(remedy, ", or ");
			advise_on_stack_copies(profile, remedy);
		}
		break;
	default:
		break;
	}
	return buffer_status(remedy);
}

int overhead_warn(struct profile_warnings *warnings, const struct profile *profile,
		  const struct profile_weights *weights)
{
	static const char *const work[OVERHEAD_CAUSE_COUNT] = {
		[OVERHEAD_INHERITANCE] = "copying its events into new threads and processes",
		[OVERHEAD_TRACKING] = "recording new mappings and processes",
		[OVERHEAD_SWITCHES] = "its work at context switches",
		[OVERHEAD_WAKERS] = "recording wakers",
		[OVERHEAD_STACK_COPIES] = "copying stacks",
		[OVERHEAD_EVENTS] = "sampling or counting frequent events",
		[OVERHEAD_CALLS] = "tracing calls on descriptors",
	};
	struct profile_overhead overhead;
	TRY(overhead_measure(profile, weights, &overhead));
	CLEANUP(buffer_deinit) struct buffer remedy = {0};
	if (overhead.share > OVERHEAD_HIGH && overhead.samples >= SAMPLES_MIN) {
		TRY(advise(profile, overhead.main_cause, &remedy));
		TRY(profile_warnings_advise(
			warnings, buffer_text(&remedy),
			"at least %.0f%% of the running time is the recording's own cost, chiefly %s",
			floor(100 * overhead.share), work[overhead.main_cause]));
		/* Samples that show this cause can interrupt a switch, so nothing is hidden there.
		 */
		if (overhead.main_cause == OVERHEAD_SWITCHES)
			return 0;
	}
	if (overhead.switch_share < SWITCH_SHARE_HIGH || overhead.switch_samples < SAMPLES_MIN)
		return 0;
	buffer_clear(&remedy);
	TRY(advise(profile, OVERHEAD_SWITCHES, &remedy));
	return profile_warnings_advise(
		warnings, buffer_text(&remedy),
		"%.0f%% of the running time is in context switches, and includes the cost of recording them, which samples cannot tell apart",
		100 * overhead.switch_share);
}
