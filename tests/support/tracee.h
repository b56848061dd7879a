/* A child process that a test steps through one instruction at a time, and can unwind at each. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "unwind/rule_cache.h"

struct tracee_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t bias; /* from an address in the process to one in the object */
	struct object *object;
	struct rule_cache *rules;
	char name[64];
};

struct tracee {
	pid_t pid;
	int memory;
	struct unwind_registers registers;
	uint64_t sp;
	uint64_t link;	    /* where the last call left its return address */
	int pending_signal; /* the next step enters its handler */
	VECTOR(struct tracee_mapping) mappings;
	size_t stack_size;
	uint8_t stack[1 << 15];
};

/* Stops before the first instruction. Skips the test where tracing is not allowed. */
void tracee_start(struct tracee *tracee, char *const *argv);

/* Runs until the program stops itself. */
void tracee_run_to_stop(struct tracee *tracee);

/* False once it has exited. */
bool tracee_step(struct tracee *tracee);

bool tracee_is_at_syscall(const struct tracee *tracee);

/*
 * Unwinds from `registers`, which are the tracee's own or some of them. A frame's tag is the index
 * of its mapping.
 */
struct unwind_result tracee_unwind(struct tracee *tracee, const struct unwind_registers *registers,
				   struct unwind_frame *frames, uint32_t capacity);

/* unwind_stack(), with the fast path and without it. Fails the test if the two differ at all. */
struct unwind_result tracee_unwind_both_ways(const struct unwind_input *input,
					     struct unwind_frame *frames, uint32_t capacity);

void tracee_deinit(struct tracee *tracee);
