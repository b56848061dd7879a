/*
 * Finds the Python functions that a CPython thread was in at the moment of a sample, from outside
 * and without stopping it.
 *
 * The interpreter runs Python code in one C function, the evaluator. Each of its C frames, an
 * activation, runs one Python function, or from 3.11 on a chain of them. The Python frames are on
 * the heap, and have moved on by the time we can read them. But the sample itself shows, in the
 * activation's registers, which instruction of which frame was running. So the innermost function
 * of each activation is taken from the sample, and its callers from a read that has that very
 * frame.
 *
 * The target's memory is hostile: every object's type is checked, every walk is bounded, and no
 * text is kept but the names and file names of live code objects. This module makes no system
 * calls. It supports 64-bit CPython 3.10 to 3.14, and only one thread at a time may use it.
 */
#pragma once

#include "base/remote.h"
#include "base/vector.h"
#include "object/object.h"

enum {
	PYTHON_REGISTERS = CFI_REGISTERS,
	PYTHON_SLOTS = 96, /* words of an activation's C frame that are looked at */
	PYTHON_WORDS = PYTHON_REGISTERS + PYTHON_SLOTS,
	PYTHON_FRAMES_MAX = 6000, /* in one stack */
};

/* What is known of the file that holds an interpreter. */
struct python_runtime;

/* Quickly tells whether the file has an interpreter in it, of 3.10 or later. */
bool python_is_in(const struct object *object);

/* Examines such a file. Returns NULL when memory runs out. */
struct python_runtime *python_runtime_create(struct object *object);
void python_runtime_destroy(struct python_runtime *runtime); /* accepts NULL */

/* If its frames cannot be read, this is a sentence for the user that says why. Otherwise NULL. */
const char *python_runtime_refusal(const struct python_runtime *runtime);

/* Whether a link-time address is in the evaluator, and where that begins. */
bool python_runtime_evaluates(const struct python_runtime *runtime, uint64_t address);
uint64_t python_runtime_evaluator(const struct python_runtime *runtime);

/* Whether the evaluator keeps its state in the registers of the function that it has called. */
bool python_runtime_uses_tail_calls(const struct python_runtime *runtime);

/* Whether this version may compile Python to machine code, which the evaluator then calls. */
bool python_runtime_may_compile(const struct python_runtime *runtime);

/* What all processes share: the way to read them, and the functions that have been seen. */
struct python;

/* Returns NULL when memory runs out. */
struct python *python_create(remote_read_fn *read, void *context, uint64_t (*now)(void));
void python_destroy(struct python *python);

/* Both return NULL when memory runs out. `bias` turns the runtime's addresses into the process's.
 */
struct python_process *python_process_create(struct python *python,
					     const struct python_runtime *runtime, uint64_t bias);
struct python_thread *python_thread_create(uint32_t tid);

/* Both accept NULL. */
void python_process_destroy(struct python_process *process);
void python_thread_destroy(struct python_thread *thread);

/* Whether a read of the process has been refused for lack of permission. */
bool python_process_is_forbidden(const struct python_process *process);

struct python_activation {
	/* Its C frame lies from `sp` up to `cfa`.
	 */
	uint64_t sp;
	uint64_t cfa;
	uint64_t site;	 /* the link-time address that it was at */
	bool is_running; /* it was interrupted, and is not in a call */
	bool is_opaque;	 /* it is in generated code, whose registers mean nothing to us */
	uint32_t word_count;
	/*
	 * Its registers by DWARF number, 0 where unknown. Then its C frame from `cfa` downwards,
	 * with 0 for what it has saved of its caller's registers.
	 */
	uint64_t words[PYTHON_WORDS];
};

struct python_sample {
	uint64_t time;
	/* The process's, which learns from the sample. It may be NULL if there is no activation. */
	struct python_runtime *runtime;
	/* Innermost first. Only those in the copy are listed, and `is_cut` says that more may be.
	 */
	const struct python_activation *activations;
	uint32_t activation_count;
	bool is_cut;
	uint32_t activation_total; /* in the whole C stack; 0 if that is not known */
	uint64_t sp;
	bool is_on_our_cpu;
	bool is_wait;	   /* the thread left its CPU here */
	bool calls_others; /* it was in code that is not the interpreter's: a library, or the kernel
			    */
};

#define PYTHON_GAP UINT32_MAX

struct python_frame {
	uint32_t function; /* for python_function(), or PYTHON_GAP where callers are not known */
	uint32_t line;	   /* counted from 1 at the function's first; 0 if it is not known */
	/* The activation that ran it. Those beyond the sample's own are numbered on, outwards. */
	uint32_t activation;
};

/* How well a stack's callers are known. Of the grades of several parts, the last listed holds. */
enum python_grade {
	PYTHON_READ, /* from a read of that moment, or from reads before and after that agree */
	PYTHON_ESTIMATED, /* from a read at another moment that has the same frame */
	PYTHON_GAPPED,
	PYTHON_UNREAD, /* there is no frame at all */
	PYTHON_GRADE_COUNT,
};

struct python_stack {
	VECTOR(struct python_frame) frames; /* innermost first */
	enum python_grade grade;
};

/*
 * Replaces `stack`. Call it as soon as can be after the sample, and keep to order of time. Returns
 * 0 or -ENOMEM.
 */
MUST_CHECK int python_find_stack(struct python_process *process, struct python_thread *thread,
				 const struct python_sample *sample, struct python_stack *stack);

/* Reads the thread's frames now, for a sample that is being taken. Returns 0 or -ENOMEM. */
MUST_CHECK int python_read_ahead(struct python_process *process, struct python_thread *thread);

struct python_function {
	const char *name; /* qualified, from 3.11 on */
	const char *file;
	uint32_t first_line;
	uint32_t line_count; /* no frame's `line` is higher */
	/* Where its `line_count` + 1 made-up addresses begin. No two functions share one. */
	uint64_t start;
	uint64_t tag; /* any number of the caller's; at first 0 */
};

/* Valid until the next python_find_stack(). */
struct python_function *python_function(const struct python *python, uint32_t id);
