/*
 * Turns a sample or a snapshot into the id of a stack, in five steps:
 *
 *	unwind    registers and a copy of the stack become user frames, each with its sp
 *	join      callers that lie beyond the copy are added (join.h)
 *	script    the frames of a script are found for its interpreter's (scripts.h)
 *	enrich    those and the kernel's frames become one list, with markers (enrich.h)
 *	intern    the list becomes an id, and what is new in it is sent (interner.h)
 *
 * It also counts how the unwinding of each stack ended.
 */
#pragma once

#include "lib/capture/recovery.h"
#include "lib/capture/scripts.h"

struct stacks {
	const struct capture_settings *settings;
	struct recovery *recovery;
	/* The tallies that have not been sent yet. */
	uint64_t stops[UNWIND_STOP_COUNT];
	uint64_t guesses[UNWIND_GUESS_COUNT];
	uint64_t gaps;
	uint64_t joins;
	uint64_t skids;
	struct stack_reader reader;
	struct interner interner;
	struct runtimes runtimes;
	struct scripts scripts;
	/* The stack in hand, before it is enriched and after. */
	struct unwind_frame user_frames[USER_FRAMES_MAX];
	struct frames frames;
};

enum stack_use {
	STACK_SAMPLED,
	STACK_PRECISE, /* sampled, and its ip is from a little before its registers and chain */
	/* In these, the sample's own ip says nothing. */
	STACK_AT_SWITCH,
	STACK_AT_WAKING,
};

struct built_stack {
	uint32_t stack;
	struct unwind_result user; /* UNWIND_NO_REGISTERS if nothing was unwound */
	bool has_gap;
	bool has_script;
};

/* If `thread` is NULL, the stack has kernel frames only. */
int stacks_from_sample(struct stacks *stacks, struct thread *thread,
		       const struct perf_record *record, enum stack_use use,
		       struct built_stack *built, struct error *error);
/* If the wait has a stack that was cut, and this one is not whole either, the id is 0. */
int stacks_from_snapshot(struct stacks *stacks, struct thread *thread,
			 const struct capture_snapshot *snapshot, struct built_stack *built,
			 struct error *error);

/* Sends the tallies, and resets them. */
int stacks_send_tallies(struct stacks *stacks, struct error *error);
