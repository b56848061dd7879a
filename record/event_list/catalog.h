/*
 * The events that a machine offers: its PMUs (performance monitoring units), from sysfs, and its
 * tracepoints. Both are read on first use. The catalog owns the names that event lists point to.
 */
#pragma once

#include "base/buffer.h"
#include "base/cpu_list.h"
#include "base/string_pool.h"

#define CATALOG_SYSFS "/sys/bus/event_source/devices"

enum {
	PMU_CONFIG_WORDS = 3
};

enum pmu_kind {
	PMU_ANYWHERE,  /* the only kind of core, or a PMU in software */
	PMU_CORE_TYPE, /* one of several kinds of core */
	/*
	 * Hardware outside the cores, such as a memory controller. `cpus` has one CPU for each
	 * instance, through which that is read.
	 */
	PMU_UNCORE,
};

struct pmu {
	const char *name;
	uint32_t type;
	enum pmu_kind kind;
	struct cpu_list cpus;
};

/* The caller fills in the first part, and zeroes the rest. */
struct event_catalog {
	const char *sysfs;
	int (*open_tracefs)(void); /* gives a descriptor or a negative errno */

	VECTOR(struct pmu) pmus; /* by name; they never move once loaded */
	size_t core_types;	 /* 0 unless the machine is hybrid */
	bool pmus_loaded;
	bool tracefs_tried;
	int tracefs;
	struct string_pool strings;
};

void event_catalog_deinit(struct event_catalog *catalog);

/* Gives 0 or -ENOMEM. A PMU whose files make no sense is left out. */
int event_catalog_load_pmus(struct event_catalog *catalog);

/* Reads the PMU's file FOLDER/NAME, less its final newline. Gives 0 or a negative errno. */
int event_catalog_read(const struct event_catalog *catalog, const struct pmu *pmu,
		       const char *folder, const char *name, struct buffer *text);

/* Gives 0, -ENOENT if there is no such tracepoint, or the reason that none can be looked up. */
int event_catalog_tracepoint(struct event_catalog *catalog, const char *subsystem, const char *name,
			     uint64_t *id);

struct name_visitor {
	int (*visit)(void *context, const char *name);
	void *context;
};

/* Each goes in order of name, skips what it cannot read, and stops when a visit fails. */
int event_catalog_visit_folder(const struct event_catalog *catalog, const struct pmu *pmu,
			       const char *folder, const struct name_visitor *visitor);
int event_catalog_visit_tracepoints(struct event_catalog *catalog,
				    const struct name_visitor *visitor);

/* Whether `name` is the PMU's, or its family's: "uncore_imc" and "imc" both take "uncore_imc_2". */
bool pmu_answers_to(const struct pmu *pmu, const char *name);
