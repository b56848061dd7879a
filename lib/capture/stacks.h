/*
 * Builds a stack and interns it. A stack is first laid out as steps, root first. The steps that it
 * shares with the thread's previous stack need no lookup, and the rest are resolved and interned.
 */
#pragma once

#include "capture/probe.h"
#include "event/stack_table.h"
#include "proc/space.h"
#include "unwind/rule_cache.h"

enum {
	USER_FRAMES_MAX = 8192,
	KERNEL_FRAMES_MAX = 1024,
	STEPS_MAX = 1 + USER_FRAMES_MAX + KERNEL_FRAMES_MAX,
};

enum step_kind {
	STEP_USER,   /* an address in the process */
	STEP_KERNEL, /* an address in the kernel */
	STEP_NAMED,  /* a kernel function, as its id in `kernel_names` */
	STEP_MARKER,
};

struct step {
	uint64_t value;
	enum step_kind kind;
	uint32_t stack; /* that ends here */
};

struct stack_path {
	VECTOR(struct step) steps;
	uint64_t epoch; /* in which their `stack`s are good */
};

struct mapping {
	struct proc_backing backing;
	const struct capture_host *host;
	struct capture_module *module;
	uint64_t bias;
};

static inline const struct mapping *mapping_of(const struct proc_region *region)
{
	return (const struct mapping *)region->backing;
}

struct stack_builder {
	struct stack_table table;
	uint64_t epoch; /* changes with any mapping, and with the segment */
	uint32_t modules;
	struct capture_module unknown_module;
	struct capture_module named_kernel;

	struct id_map kernel_index; /* into `kernel_sites` by address */
	VECTOR(struct capture_kernel_place) kernel_sites;
	struct string_pool kernel_names;

	/* Not yet sent. */
	uint64_t stops[UNWIND_STOP_COUNT];
	uint64_t guesses[UNWIND_GUESS_COUNT];

	/* The stack in hand. */
	uint32_t count;
	struct step steps[STEPS_MAX];
	uint32_t frame_ids[STEPS_MAX];
	uint32_t stack_ids[STEPS_MAX];
	struct unwind_frame frames[USER_FRAMES_MAX];
};

/* `frame` is the step's frame id, or 0 if that has to be looked up. */
static inline void stack_builder_push_frame(struct stack_builder *builder, enum step_kind kind,
					    uint64_t value, uint32_t frame)
{
	builder->frame_ids[builder->count] = frame;
	builder->steps[builder->count++] = (struct step){.value = value, .kind = kind};
}

static inline void stack_builder_push(struct stack_builder *builder, enum step_kind kind,
				      uint64_t value)
{
	stack_builder_push_frame(builder, kind, value, 0);
}

enum stack_use {
	STACK_SAMPLED,
	STACK_TRACED,
};

struct built_stack {
	uint32_t stack;
	struct unwind_result user; /* UNWIND_NO_REGISTERS if it has no user part */
};

struct thread;

void stacks_init(struct capture *capture);
void stacks_deinit(struct capture *capture);
void stack_path_deinit(struct stack_path *path);

/* Without a thread, the stack has kernel frames only. */
int stacks_from_sample(struct capture *capture, struct thread *thread,
		       const struct perf_record *record, enum stack_use use,
		       struct built_stack *built, struct error *error);
int stacks_from_snapshot(struct capture *capture, struct thread *thread,
			 const struct capture_snapshot *snapshot, struct built_stack *built,
			 struct error *error);

/* Forgets every id, for a new segment. */
void stacks_clear(struct capture *capture);
/* After that, gives `stack` its new id if it was the thread's latest, and otherwise 0. */
int stacks_restate(struct capture *capture, struct thread *thread, uint32_t *stack,
		   struct error *error);
int stacks_send_tallies(struct capture *capture, struct error *error);

/* kernel.c */
/* `site` is good until the next call. */
int kernel_locate(struct capture *capture, uint64_t address,
		  const struct capture_kernel_place **site, struct error *error);
int kernel_push_chain(struct capture *capture, const struct perf_record *record, enum stack_use use,
		      struct error *error);
/* Gives 0 or -ENOMEM. */
int kernel_push_names(struct stack_builder *builder, const char *const *functions, size_t count);
