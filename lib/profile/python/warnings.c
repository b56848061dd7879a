#include "lib/profile/python/warnings.h"

#include "event/info.h"
#include "lib/profile/remedies.h"
#include "profile/python.h"

#define C_FRAMES_MANY 0.20
#define DOUBTFUL_MANY 0.10
#define GAP_NEGLIGIBLE 0.005
#define READ_LATE "read late, as when the recorder is slow to get a CPU"
#define ONLY_C_FRAMES "Python's stacks show the interpreter, and not the script's functions"
#define WITH_TRAMPOLINES "start Python with -X perf, or with PYTHONPERFSUPPORT=1"

enum {
	READS_FEW = 50, /* under this many stacks, a share says little */
};

/* A script's functions are callers of the interpreter, so only a whole stack shows their absence.
 */
static bool has_callers(const struct runtime_map *runtimes, uint32_t stack)
{
	return !runtimes->by_stack[stack].truncated &&
	       profile_stack(runtimes->profile, stack)->parent;
}

/* Sums a result's parts that are in the interpreter of a process that shows no script. */
static void share_by_version(const struct runtime_map *runtimes,
			     const struct profile_weights *weights, double shares[RUNTIME_COUNT])
{
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry =
			&runtimes->profile->entries.items[weighed->entry];
		enum runtime runtime = runtimes->by_stack[entry->stack].runtime;
		if (runtime_is_nameless_python(runtime) && has_callers(runtimes, entry->stack) &&
		    runtime_of_entry(runtimes, entry) != RUNTIME_NAMED_PYTHON)
			shares[runtime] += (double)weighed->amount / (double)weights->total;
	}
}

static int explain_c_frames(struct profile_warnings *warnings, const struct profile *profile,
			    enum runtime runtime)
{
	if (runtime == RUNTIME_OLD_PYTHON)
		return profile_warnings_add(warnings, ONLY_C_FRAMES
					    ", since flamerec cannot read the frames of Python 3.9 "
					    "or older; to name them, use Python 3.10 to 3.14");
	if (runtime == RUNTIME_NEW_PYTHON)
		return profile_warnings_add(warnings,
					    ONLY_C_FRAMES "; to name them, " WITH_TRAMPOLINES);
	if (remedy_has_info(profile, INFO_PYTHON, "off"))
		return profile_warnings_add(warnings, ONLY_C_FRAMES
					    "; to name them, record without --no-python");
	/* A recorder that tried and failed has said why, in a note. */
	if (recording_info(profile->recording, INFO_PYTHON))
		return 0;
	return profile_warnings_add(
		warnings, ONLY_C_FRAMES
		"; to name them, record with: flamerec record -- CMD, or start Python 3.12 or later with -X perf");
}

int python_warn_of_c_frames(struct profile_warnings *warnings, struct runtime_map *runtimes,
			    const struct profile_weights *weights)
{
	bool has_python = false;
	vector_for_each(module, &runtimes->profile->recording->modules)
		has_python |= python_module_is_interpreter(module);
	if (!has_python)
		return 0;
	TRY(runtime_map_build(runtimes));
	double shares[RUNTIME_COUNT] = {0}, sum = 0;
	share_by_version(runtimes, weights, shares);
	enum runtime heaviest = RUNTIME_NATIVE;
	for (enum runtime runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
		sum += shares[runtime];
		heaviest = shares[runtime] > shares[heaviest] ? runtime : heaviest;
	}
	return sum < C_FRAMES_MANY ? 0 : explain_c_frames(warnings, runtimes->profile, heaviest);
}

int python_warn_of_reads(struct profile_warnings *warnings, const struct profile *profile)
{
	double all = (double)remedy_sum_tallies(profile, TALLY_PYTHON_PREFIX);
	if (all < READS_FEW)
		return 0;
	double estimated = (double)remedy_sum_tallies(profile, TALLY_PYTHON_ESTIMATED) / all;
	double gap = (double)remedy_sum_tallies(profile, TALLY_PYTHON_GAP) / all;
	double unread = (double)remedy_sum_tallies(profile, TALLY_PYTHON_UNREAD) / all;
	if (unread >= DOUBTFUL_MANY)
		TRY(profile_warnings_add(
			warnings,
			"in %.0f%% of the stacks in Python, no Python function could be read, so they show the interpreter and the script's shares are low",
			100 * unread));
	if (estimated + gap < DOUBTFUL_MANY)
		return 0;
	if (gap < GAP_NEGLIGIBLE)
		return profile_warnings_add(
			warnings,
			"Python's callers were " READ_LATE
			", and are estimates in %.0f%% of its stacks; the innermost Python function, and so self time, is measured all the same",
			100 * estimated);
	return profile_warnings_add(
		warnings,
		"Python's callers were " READ_LATE
		": they are estimates in %.0f%% of its stacks, and missing at [gap] in %.0f%%; self time is measured all the same, and goes to [gap] where the function is unknown",
		100 * estimated, 100 * gap);
}

int python_warn_of_awaits(struct profile_warnings *warnings, const struct profile *profile)
{
	if (!python_has_event_loop(profile))
		return 0;
	return profile_warnings_add(
		warnings,
		"an await is not a thread's wait, and is not shown: the event loop polls while all its tasks await, and any other wait in that thread blocks them all");
}
