/*
 * A thread of any CPU type, made up by a test: code that is assembled for it, registers, and a
 * stack that is written word by word. Needs toolchain_setup().
 */
#pragma once

#include "unwind/rule_cache.h"

enum {
	FAKE_STACK = 0x70000000,    /* where the copy of the stack starts */
	FAKE_LOAD_BIAS = 0x1000000, /* where the object is mapped */
	FAKE_JIT = 0x60000000,	    /* a page of code with no object */
	FAKE_FRAMES_MAX = 16,
};

struct fake_thread {
	struct object *object;
	struct rule_cache *rules;
	bool is_generated; /* the code that has no CFI has no object either, like a JIT's */
	struct unwind_registers registers;
	uint8_t stack[4096];
	size_t stack_size;
	uint64_t chain[FAKE_FRAMES_MAX];
	size_t chain_length;
	struct unwind_frame frames[FAKE_FRAMES_MAX];
	struct unwind_result result;
};

/* Assembles a static program. In `source`, "function NAME" and "end" go around code with CFI. */
void fake_thread_init(struct fake_thread *thread, const char *compiler, const char *source);
void fake_thread_deinit(struct fake_thread *thread);

/* The run-time address of a label. */
uint64_t fake_address(const struct fake_thread *thread, const char *label);

/* Starts again at `label`, with an empty stack and no register but sp. */
void fake_interrupt(struct fake_thread *thread, const char *label);
void fake_set(struct fake_thread *thread, unsigned number, uint64_t value);

/* Writes a word at a byte offset from sp, and extends the copy to cover it. */
void fake_store(struct fake_thread *thread, size_t offset, uint64_t value);
void fake_store_label(struct fake_thread *thread, size_t offset, const char *label);

/* Appends labels, separated by spaces, to the kernel's chain. */
void fake_chain(struct fake_thread *thread, const char *labels);

/* The unwinder's callback. `context` is the thread. */
bool fake_find(void *context, uint64_t address, struct unwind_site *site);

/* Unwinds with the fast path and without it, and fails the test if the two differ. */
void fake_unwind(struct fake_thread *thread);

/* Unwinds, and checks the frames against labels. A return address is written as "label-1". */
void fake_expect(struct fake_thread *thread, enum unwind_stop stop, const char *labels);
