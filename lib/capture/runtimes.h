/*
 * What capture learns about the language runtimes in a process. It tells the unwinder which
 * generated code keeps no frame pointer and what that code's bytes are, and it counts the stacks of
 * each runtime so that the readers can give advice that fits. A zeroed struct is ready for use.
 */
#pragma once

#include "lib/capture/mappings.h"
#include "unwind/unwind.h"

enum {
	CODE_WINDOWS = 4096
};

/* Generated code, as it was read from a live process. */
struct code_window {
	uint64_t image; /* 0 if unused */
	uint64_t address;
	uint64_t read_at;
	size_t size;
	uint8_t bytes[UNWIND_CODE_WINDOW];
};

enum runtime_tally {
	RUNTIME_GO,
	RUNTIME_JVM_WITHOUT_FLAG,
	RUNTIME_JVM_UNREADABLE,
	RUNTIME_TALLY_COUNT,
};

struct runtimes {
	uint64_t tallies[RUNTIME_TALLY_COUNT];	  /* that have not been sent yet */
	struct code_window windows[CODE_WINDOWS]; /* direct-mapped */
};

/* Whether the generated code at `address`, in `mapping`, cannot be unwound by its frame pointer. */
bool runtimes_code_is_opaque(const struct proc_thread *task, const struct mapping *mapping,
			     uint64_t address);

/* Does what unwind_read_code_fn describes. Once a process has gone, it gives what it last read. */
size_t runtimes_read_code(struct runtimes *runtimes, const struct proc_thread *task,
			  uint64_t address, uint8_t bytes[UNWIND_CODE_WINDOW]);

/* Counts a stack by its outermost frame, which is at `address`. */
void runtimes_count(struct runtimes *runtimes, const struct proc_thread *task, uint64_t address,
		    enum unwind_stop stop);

/* The tally's name in event/info.h. */
const char *runtime_tally_name(enum runtime_tally tally);
