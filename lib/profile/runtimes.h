/*
 * Works out which language runtime each process of a profile ran, so that advice can fit it. It
 * goes by the modules and symbols on the process's stacks, and so serves imported profiles too.
 */
#pragma once

#include "base/id_map.h"
#include "profile/profile.h"

/* Where a process shows signs of several, it counts as the one that comes last here. */
enum runtime {
	RUNTIME_NATIVE, /* none that is known */
	RUNTIME_RUST,
	RUNTIME_GO,
	RUNTIME_PYTHON, /* a version whose frames the recorder reads, or an unknown one */
	RUNTIME_OLD_PYTHON,
	RUNTIME_NEW_PYTHON,
	RUNTIME_NAMED_PYTHON, /* the script's functions are on its stacks */
	RUNTIME_NODE,
	RUNTIME_JVM,
	RUNTIME_COUNT,
};

/* Whether there is generated code, and whether any of it has a name. */
enum generated_code {
	GENERATED_NONE,
	GENERATED_UNNAMED,
	GENERATED_NAMED,
};

/* A function's part in starting a thread. */
enum entry_role {
	ENTRY_ROLE_NONE,
	ENTRY_ROLE_STARTER, /* the C library's caller of main, or of a thread's function */
	ENTRY_ROLE_MAIN,
};

/* What the frames of one stack show, whatever the rest of its process does. */
struct runtime_signs {
	uint8_t runtime;   /* an enum runtime */
	uint8_t generated; /* an enum generated_code */
	bool truncated;	   /* it lacks more than the C library's start-up code */
	uint8_t role;	   /* an enum entry_role; only for a single frame */
};

/* The caller sets `profile`, which is borrowed, and zeroes the rest. */
struct runtime_map {
	const struct profile *profile;
	struct runtime_signs *by_stack;
	struct id_map by_process;
};

/* Fills the map, unless that has been done. Gives 0 or -ENOMEM. */
MUST_CHECK int runtime_map_build(struct runtime_map *map);
void runtime_map_deinit(struct runtime_map *map);

/* The runtime of the entry's process. */
enum runtime runtime_of_entry(const struct runtime_map *map, const struct profile_entry *entry);

/* The runtime that this module is the core of, if any. */
enum runtime runtime_of_module(const struct event_module *module);

/* Whether any module is that runtime's core. This is quick, and needs no map. */
bool runtime_is_loaded(const struct profile *profile, enum runtime runtime);

/* Whether it is a Python that does not name its functions. */
static inline bool runtime_is_nameless_python(enum runtime runtime)
{
	return runtime >= RUNTIME_PYTHON && runtime < RUNTIME_NAMED_PYTHON;
}

/* Whether the function's symbol is in either of Rust's manglings. */
bool runtime_label_is_rust(const struct profile_label *label);
