#include "lib/profile/remedies.h"

#include "base/text.h"
#include "event/info.h"
#include "profile/command.h"
#include "profile/python.h"

/* The kernel copies at most this many bytes of a stack. */
#define COPY_MAX 65528
#define PERF_WITH_LARGEST_COPY "perf record --call-graph dwarf,65528"

/* The kinds of code that call for different advice. */
enum code {
	CODE_COMPILED,
	CODE_GENERATED,
	CODE_UNMAPPED,
	CODE_COUNT,
};

/* The part of a fault that is in one kind of code, in processes of one runtime. */
struct fault {
	enum runtime runtime;
	enum code code;
	double weight;
	uint64_t example_weight;
	uint32_t module; /* this and `pid` are those of its heaviest entry */
	uint32_t pid;
};

struct faults {
	struct fault all[RUNTIME_COUNT][CODE_COUNT];
	struct fault heaviest;
	double weight;
};

static enum code code_of(const struct profile_label *label)
{
	if (label->kind == LABEL_JIT)
		return CODE_GENERATED;
	return label->kind == LABEL_UNKNOWN ? CODE_UNMAPPED : CODE_COMPILED;
}

static void add_fault(struct faults *faults, const struct runtime_map *runtimes,
		      const struct weighed_entry *weighed, const struct profile_label *label)
{
	const struct profile_entry *entry = &runtimes->profile->entries.items[weighed->entry];
	enum runtime runtime = runtime_of_entry(runtimes, entry);
	enum code code = code_of(label);
	struct fault *fault = &faults->all[runtime][code];
	fault->runtime = runtime;
	fault->code = code;
	fault->weight += (double)weighed->amount;
	if (weighed->amount > fault->example_weight) {
		fault->example_weight = weighed->amount;
		fault->module = label->module;
		fault->pid = runtimes->profile->threads.items[entry->thread].pid;
	}
	faults->weight += (double)weighed->amount;
	if (fault->weight > faults->heaviest.weight)
		faults->heaviest = *fault;
}

uint64_t remedy_sum_tallies(const struct profile *profile, const char *prefix)
{
	uint64_t sum = 0;
	vector_for_each(tally, &profile->recording->tallies)
		if (!strncmp(tally->name, prefix, strlen(prefix)))
			sum = add_saturating(sum, tally->amount);
	return sum;
}

bool remedy_has_info(const struct profile *profile, const char *key, const char *value)
{
	const char *known = recording_info(profile->recording, key);
	return known && !strcmp(known, value);
}

bool remedy_events_were_inherited(const struct profile *profile)
{
	return !remedy_has_info(profile, INFO_TARGET, "cgroup") &&
	       !remedy_has_info(profile, INFO_TARGET, "system") &&
	       !remedy_has_info(profile, INFO_OWN_CGROUP, "yes");
}

unsigned long remedy_stack_copy(const struct profile *profile)
{
	const char *call_graph = recording_info(profile->recording, INFO_CALL_GRAPH);
	const char *size = call_graph ? strchr(call_graph, ',') : NULL;
	return size ? strtoul(size + 1, NULL, 10) : 0;
}

static bool is_from_perf(const struct profile *profile)
{
	return remedy_has_info(profile, INFO_PRODUCER, "perf.data") ||
	       remedy_has_info(profile, INFO_PRODUCER, "perf script");
}

/* Advises on stacks that are deeper than perf's copy, which has no frame pointers to go on with. */
static const char *advise_on_copy(const struct profile *profile)
{
	if (remedy_stack_copy(profile) >= COPY_MAX)
		return "perf can copy no more of a stack, so record with: flamerec record -- CMD";
	return "copy more of each stack with: " PERF_WITH_LARGEST_COPY;
}

/* Whether the unwinder mostly stopped for a reason that frame pointers do away with. */
static bool frame_pointers_would_help(const struct profile *profile, uint64_t truncated)
{
	uint64_t mended = remedy_sum_tallies(profile, TALLY_UNWIND_PREFIX "stack_ended") +
			  remedy_sum_tallies(profile, TALLY_UNWIND_PREFIX "chain_ended") +
			  remedy_sum_tallies(profile, TALLY_UNWIND_PREFIX "no_rule");
	return mended && mended >= truncated / 2;
}

static const char *advise_on_generated_code(const struct profile *profile, enum runtime runtime)
{
	if (runtime != RUNTIME_NATIVE && runtime != RUNTIME_RUST && runtime != RUNTIME_JVM)
		return NULL;
	/* A JVM's truncated stacks may show nothing of the JVM itself, but the tallies do. */
	bool is_known_to_lack_flag = remedy_sum_tallies(profile, TALLY_JVM_WITHOUT_FLAG);
	if (!is_known_to_lack_flag && remedy_sum_tallies(profile, TALLY_JVM_UNREADABLE))
		return "the JVM could not be read to see whether it has -XX:+PreserveFramePointer; that takes a 64-bit HotSpot, recorded as root and while it runs";
	if (is_known_to_lack_flag || (runtime == RUNTIME_JVM && is_from_perf(profile)))
		return "start the JVM with -XX:+PreserveFramePointer";
	if (runtime != RUNTIME_JVM)
		return "they end in generated code, so look for the runtime's option to keep frame pointers";
	return NULL;
}

/* Returns NULL if nothing is known to help. */
static const char *advise_on_truncation(const struct profile *profile, struct fault fault)
{
	uint64_t stacks = remedy_sum_tallies(profile, TALLY_UNWIND_PREFIX);
	uint64_t truncated = stacks - remedy_sum_tallies(profile, TALLY_COMPLETE) -
			     remedy_sum_tallies(profile, TALLY_UNWIND_PREFIX "gap");
	bool by_perf = is_from_perf(profile);
	const char *advice = fault.code == CODE_GENERATED
				     ? advise_on_generated_code(profile, fault.runtime)
				     : NULL;
	if (advice)
		return advice;
	if (remedy_has_info(profile, INFO_CALL_GRAPH, "fp"))
		return by_perf ? "record with: " PERF_WITH_LARGEST_COPY
			       : "record with --call-graph dwarf";
	/* Text has no tallies, and perf marks a stack there as cut only if it unwound a copy. */
	if (by_perf &&
	    remedy_sum_tallies(profile, TALLY_UNWIND_PREFIX "stack_ended") >= truncated / 2)
		return advise_on_copy(profile);
	/* On arm64 it is Go and the kernel that drop the frame pointer, which nothing mends. */
	if (remedy_sum_tallies(profile, TALLY_OTHER_STACK) > truncated / 2 &&
	    remedy_has_info(profile, INFO_ARCH, "x86_64"))
		return "Go's callers are found through the frame pointers of its C code: build with CGO_CFLAGS='-O2 -fno-omit-frame-pointer', and record waits as root";
	if (!frame_pointers_would_help(profile, truncated))
		return NULL;
	if (fault.runtime == RUNTIME_RUST)
		return "building with RUSTFLAGS='-C force-frame-pointers=yes' would help";
	/* A runtime's users do not build it, and Go's compiler always keeps frame pointers. */
	bool is_native = fault.runtime == RUNTIME_NATIVE &&
			 remedy_sum_tallies(profile, TALLY_GO) <= stacks / 2;
	return is_native ? "building with -fno-omit-frame-pointer would help" : NULL;
}

static const struct profile_label *function_of(const struct profile *profile, uint32_t stack)
{
	return profile_frame_label(profile, profile_stack(profile, stack)->frame, 0);
}

/* The function at which the unwinder stopped, in a truncated stack. */
static const struct profile_label *find_cut(const struct profile *profile, uint32_t stack)
{
	uint32_t outermost = stack;
	for (uint32_t parent; (parent = profile_stack(profile, stack)->parent); stack = parent)
		outermost = stack;
	return function_of(profile, outermost);
}

int remedy_for_truncation(struct runtime_map *runtimes, const struct profile_weights *weights,
			  double *share, struct buffer *remedy)
{
	const struct profile *profile = runtimes->profile;
	TRY(runtime_map_build(runtimes));
	struct faults faults = {0};
	vector_for_each(weighed, &weights->entries) {
		uint32_t stack = profile->entries.items[weighed->entry].stack;
		if (runtimes->by_stack[stack].truncated)
			add_fault(&faults, runtimes, weighed, find_cut(profile, stack));
	}
	*share = faults.weight / (double)weights->total;
	const char *advice = advise_on_truncation(profile, faults.heaviest);
	if (advice) {
		buffer_add_text(remedy, advice);
	} else if (remedy_sum_tallies(profile, TALLY_UNWIND_PREFIX)) {
		buffer_add_text(remedy, "for the causes, see: ");
		profile_add_report_command(remedy, profile, "--view events");
	}
	return buffer_status(remedy);
}

const char *remedy_for_brief_threads(const struct profile *profile)
{
	if (remedy_has_info(profile, INFO_OWN_CGROUP, "yes"))
		return "record with a higher -F";
	return remedy_has_info(profile, INFO_OWN_CGROUP, "no")
		       ? "record with a higher -F, or as root with --own-cgroup"
		       : "record with a higher -F, or with -G or -a";
}

static void advise_on_perf_maps(const struct profile *profile, struct fault fault,
				struct buffer *remedy)
{
	bool was_attached = recording_info(profile->recording, INFO_TARGET) &&
			    !remedy_has_info(profile, INFO_TARGET, "command") &&
			    !is_from_perf(profile);
	if (fault.runtime == RUNTIME_JVM && was_attached && fault.pid)
		buffer_printf(
			remedy,
			"record again, and before the recording ends, have the JVM (17 or later) name its code with: jcmd %u Compiler.perfmap",
			fault.pid);
	else if (fault.runtime == RUNTIME_JVM)
		buffer_add_text(
			remedy,
			"start the JVM (17 or later) with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, and record until it exits");
	else if (fault.runtime == RUNTIME_NODE)
		buffer_add_text(
			remedy,
			"start node with --perf-basic-prof --interpreted-frames-native-stack");
	else
		buffer_add_text(
			remedy,
			"that is generated code, so look for the runtime's option to write a perf map or a jitdump");
}

static void advise_on_symbols(const struct profile *profile, const struct event_module *module,
			      struct buffer *remedy)
{
	char build_id[2 * EVENT_BUILD_ID_MAX + 1];
	text_hex(build_id, module->build_id, MIN(module->build_id_size, EVENT_BUILD_ID_MAX));
	if (module->flags & MODULE_NAMES_FINAL)
		buffer_add_text(
			remedy,
			"install their debug symbols where it was recorded, and make this input again");
	else if (!profile->naming->debug_dirs.count)
		buffer_add_text(remedy, "install their debug symbols, or give --debug-dir");
	else
		buffer_printf(remedy, "give --debug-dir a folder with the debug file of %s%s%s",
			      basename(module->path), *build_id ? ", whose build id is " : "",
			      build_id);
}

/*
 * Java and JavaScript programs spend much of their time in the runtime, in libraries and in the
 * kernel. Their own functions are then the callers, so it is those that need names.
 */
static bool is_called_by_unnamed_code(const struct runtime_map *runtimes,
				      const struct profile_entry *entry)
{
	enum runtime runtime = runtime_of_entry(runtimes, entry);
	return (runtime == RUNTIME_JVM || runtime == RUNTIME_NODE) &&
	       runtimes->by_stack[entry->stack].generated == GENERATED_UNNAMED;
}

static struct unnamed_share find_unnamed(const struct runtime_map *runtimes,
					 const struct profile_weights *weights,
					 struct faults *faults)
{
	static const struct profile_label generated = {.kind = LABEL_JIT};
	const struct profile *profile = runtimes->profile;
	bool counts_callees = false;
	vector_for_each(weighed, &weights->entries) {
		const struct profile_entry *entry = &profile->entries.items[weighed->entry];
		if (!entry->stack)
			continue;
		const struct profile_label *leaf = profile_leaf_label(profile, entry->stack);
		if (is_called_by_unnamed_code(runtimes, entry)) {
			add_fault(faults, runtimes, weighed, &generated);
			counts_callees |= !leaf->unnamed;
		} else if (leaf->unnamed && !label_is_interpreter(leaf)) {
			add_fault(faults, runtimes, weighed, leaf);
		}
	}
	return (struct unnamed_share){faults->weight / (double)weights->total, counts_callees};
}

int remedy_for_unnamed(struct runtime_map *runtimes, const struct profile_weights *weights,
		       struct unnamed_share *unnamed, struct buffer *remedy)
{
	const struct profile *profile = runtimes->profile;
	TRY(runtime_map_build(runtimes));
	struct faults faults = {0};
	*unnamed = find_unnamed(runtimes, weights, &faults);
	struct fault fault = faults.heaviest;
	/* A JVM's truncated stacks may show nothing of the JVM itself. */
	if (fault.runtime == RUNTIME_NATIVE &&
	    remedy_sum_tallies(profile, TALLY_JVM_WITHOUT_FLAG) +
		    remedy_sum_tallies(profile, TALLY_JVM_UNREADABLE))
		fault.runtime = RUNTIME_JVM;
	if (fault.code == CODE_GENERATED)
		advise_on_perf_maps(profile, fault, remedy);
	else if (fault.module && fault.code != CODE_UNMAPPED)
		advise_on_symbols(profile, recording_module(profile->recording, fault.module),
				  remedy);
	return buffer_status(remedy);
}
