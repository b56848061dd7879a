#include "event/generic.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"

enum {
	SOFTWARE_CGROUP_SWITCHES = 11 /* headers from before Linux 5.13 lack it */
};

static const struct {
	const char *name;
	const char *alias;
	struct generic_event event;
} plain_events[] = {
	{"cycles", "cpu-cycles", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}},
	{"instructions", "", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}},
	{"cache-references", "", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES}},
	{"cache-misses", "", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}},
	{"branches",
	 "branch-instructions",
	 {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}},
	{"branch-misses", "", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES}},
	{"bus-cycles", "", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES}},
	{"stalled-cycles-frontend",
	 "idle-cycles-frontend",
	 {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND}},
	{"stalled-cycles-backend",
	 "idle-cycles-backend",
	 {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND}},
	{"ref-cycles", "", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES}},
	{"cpu-clock", "", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK}},
	{"task-clock", "", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}},
	{"page-faults", "faults", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}},
	{"context-switches", "cs", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES}},
	{"cpu-migrations", "migrations", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS}},
	{"minor-faults", "", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN}},
	{"major-faults", "", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ}},
	{"alignment-faults", "", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS}},
	{"emulation-faults", "", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS}},
	{"cgroup-switches", "", {PERF_TYPE_SOFTWARE, SOFTWARE_CGROUP_SWITCHES}},
};

/* Both lists are in the order of the kernel's enums, so an index is part of a config. */
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
				     "iTLB",	  "branch",    "node"};
static const char *const cache_outcomes[] = {"loads",	     "load-misses", "stores",
					     "store-misses", "prefetches",  "prefetch-misses"};

const struct exported_event exported_events[] = {
	{"cycles", "cpucycles", false},
	{"instructions", "instructions", true},
	{"ref-cycles", "ref_cpucycles", false},
	{"branches", "branch_instructions", false},
	{"branch-misses", "branch_misses", true},
	{"cache-references", "cache_refs", false},
	{"cache-misses", "cache_misses", true},
	{"stalled-cycles-frontend", "stalled_cycles_frontend", false},
	{"stalled-cycles-backend", "stalled_cycles_backend", false},
	{"page-faults", "page_faults", false},
	{"minor-faults", "minor_faults", false},
	{"major-faults", "major_faults", false},
	{"context-switches", "context_switches", false},
	{"cpu-migrations", "cpu_migrations", false},
	/* The metrics that node_exporter calls hits count all accesses. */
	{"L1-dcache-loads", "cache_l1d_read_hits", false},
	{"L1-dcache-load-misses", "cache_l1d_read_misses", true},
	{"L1-dcache-stores", "cache_l1d_write_hits", false},
	{"L1-icache-load-misses", "cache_l1_instr_read_misses", false},
	{"LLC-loads", "cache_ll_read_hits", false},
	{"LLC-load-misses", "cache_ll_read_misses", true},
	{"LLC-stores", "cache_ll_write_hits", false},
	{"LLC-store-misses", "cache_ll_write_misses", true},
	{"dTLB-loads", "cache_tlb_data_read_hits", false},
	{"dTLB-load-misses", "cache_tlb_data_read_misses", true},
	{"dTLB-stores", "cache_tlb_data_write_hits", false},
	{"dTLB-store-misses", "cache_tlb_data_write_misses", true},
	{"iTLB-loads", "cache_tlb_instr_read_hits", false},
	{"iTLB-load-misses", "cache_tlb_instr_read_misses", true},
	{"branch-loads", "cache_bpu_read_hits", false},
	{"branch-load-misses", "cache_bpu_read_misses", true},
	{0},
};

static bool event_at(size_t index, struct generic_name *name, struct generic_event *event)
{
	if (index < ARRAY_LENGTH(plain_events)) {
		(void)snprintf(name->text, sizeof(name->text), "%s", plain_events[index].name);
		*event = plain_events[index].event;
		return true;
	}
	index -= ARRAY_LENGTH(plain_events);
	size_t cache = index / ARRAY_LENGTH(cache_outcomes);
	size_t outcome = index % ARRAY_LENGTH(cache_outcomes);
	if (cache >= ARRAY_LENGTH(caches))
		return false;
	(void)snprintf(name->text, sizeof(name->text), "%s-%s", caches[cache],
		       cache_outcomes[outcome]);
	*event = (struct generic_event){PERF_TYPE_HW_CACHE,
					cache | outcome / 2 << 8 | outcome % 2 << 16};
	return true;
}

static bool is_named(const char *known, const char *name, size_t length)
{
	return length && strlen(known) == length && strncasecmp(known, name, length) == 0;
}

bool generic_event_find(const char *name, size_t length, struct generic_event *event)
{
	struct generic_name known;
	for (size_t i = 0; event_at(i, &known, event); i++)
		if (is_named(known.text, name, length) ||
		    (i < ARRAY_LENGTH(plain_events) &&
		     is_named(plain_events[i].alias, name, length)))
			return true;
	return false;
}

bool generic_event_name(size_t index, struct generic_name *name)
{
	struct generic_event event;
	return event_at(index, name, &event);
}
