/*
 * Which part of a recording to look at, and how to spell its frames. Both are plain data, and
 * zeroed they ask for everything, spelt the usual way. Turning flags into them is the job of
 * cli/reading.h.
 */
#pragma once

#include <regex.h>

#include "base/buffer.h"
#include "base/cpu_list.h"
#include "event/event.h"

typedef VECTOR(uint32_t) id_list;
typedef VECTOR(const char *) path_list;

struct pattern {
	regex_t regex;
	const char *text; /* as it was typed; borrowed */
};
typedef VECTOR(struct pattern) pattern_list;

enum runtime_frames {
	RUNTIME_FRAMES_DEFAULT,
	RUNTIME_FRAMES_SHOW,
	RUNTIME_FRAMES_HIDE,
};

/* An empty list lets everything through. It owns its lists. */
struct selection {
	/* A replay applies these, since it can tell from each event alone. */
	id_list pids;
	id_list tids;
	VECTOR(char *) comms;
	struct cpu_list cpus;
	uint64_t from; /* nanoseconds after the start of the recording */
	uint64_t to;   /* the same; 0 is its end */
	uint64_t min_wait;
	/* These need names or totals, so a profile applies them: see profile/matcher.h. */
	uint32_t states; /* bits, 1 << enum task_state */
	pattern_list greps;
	pattern_list excludes;
	bool no_idle;
	/* These change the stacks that pass; --focus also filters. See profile/reshape.h. */
	pattern_list focuses;
	pattern_list hides;
	bool fold_recursion;
	enum runtime_frames runtime_frames; /* as the flag gave it */
	bool hides_runtime_by_default;
};

void selection_deinit(struct selection *selection);

/* Whether --comm lets a thread through, given its name as it was recorded and as it is shown. */
bool selection_has_comm(const struct selection *selection, const char *comm, const char *shown);

/* Whether any filter but --time and --cpu is in force. Counters cannot follow those. */
bool selection_is_by_task(const struct selection *selection);

/* Whether no filter at all is in force. */
bool selection_is_everything(const struct selection *selection);

static inline bool selection_hides_runtime(const struct selection *selection)
{
	return selection->runtime_frames ? selection->runtime_frames == RUNTIME_FRAMES_HIDE
					 : selection->hides_runtime_by_default;
}

/* The first flag that was given to reshape stacks, or NULL. */
const char *selection_reshaping_flag(const struct selection *selection);

/* Fills an empty buffer with the flags that are in force: "--comm and --time", or nothing. */
void selection_describe(const struct selection *selection, struct buffer *out);

/* It borrows its strings. */
struct naming {
	bool no_inline;
	bool lines;
	bool no_demangle;
	bool mark_kernel; /* "_[k]" after the name */
	bool mark_jit;	  /* "_[j]" */
	bool addresses;	  /* unnamed code by its own address, rather than its function's */
	bool thread_ids;  /* the result shows the ids of threads beside their names */
	const char *symfs;
	path_list debug_dirs;
	path_list source_dirs;
};
