/*
 * A made-up CPython process with one thread, laid out as a real version is. A test plays the
 * program: it calls and returns, and takes samples whose registers are as an evaluator's would be.
 */
#pragma once

#include "base/buffer.h"
#include "lib/python/runtime.h"

#define FAKE_PYTHON_BASE 0x7f0000000000ULL

enum {
	FAKE_PYTHON_SIZE = 1 << 20,
	FAKE_PYTHON_DEPTH_MAX = 4200,
	FAKE_PYTHON_ACTIVATIONS_MAX = 8, /* a sample has no more in its copy */
	FAKE_PYTHON_LINES = 8,		 /* in each function, with one instruction each */
};

struct fake_frame {
	uint64_t address;
	uint64_t code;
	uint32_t line;
	bool is_from_c;
};

struct fake_sample {
	struct python_sample is;
	struct python_activation activations[FAKE_PYTHON_ACTIVATIONS_MAX];
};

struct fake_python {
	struct python_runtime runtime;
	struct python *python;
	struct python_process *process;
	struct python_thread *thread;
	struct python_stack stack;
	struct buffer text;

	uint8_t memory[FAKE_PYTHON_SIZE];
	uint64_t next_object;
	uint64_t types[3];
	uint64_t state;
	struct fake_frame frames[FAKE_PYTHON_DEPTH_MAX];
	uint32_t depth;

	int failure;	/* a negative errno for every read, or 0 */
	uint64_t reads; /* so far */
	/* If set, this plays the program just before each read. */
	void (*before_read)(struct fake_python *fake);
	void *context;
};

extern uint64_t fake_python_now;

/* `minor` is 10, 11 or 12. Both abort when memory runs out. */
struct fake_python *fake_python_create(unsigned minor);
void fake_python_destroy(struct fake_python *fake);

/* Writes are ignored outside its memory. */
void fake_python_put(struct fake_python *fake, uint64_t address, const void *bytes, size_t size);
void fake_python_put_word(struct fake_python *fake, uint64_t address, uint64_t word);
uint64_t fake_python_word(const struct fake_python *fake, uint64_t address);

/* Makes a string of `length` characters of `width` bytes each. */
uint64_t fake_python_string(struct fake_python *fake, const void *text, size_t length,
			    size_t width);

/* Makes a function of the file "app.py", which is defined at line 10. */
uint64_t fake_python_code(struct fake_python *fake, const char *name);

/* Overwrites the text of a function's name, which must be no longer than it was. */
void fake_python_rename(struct fake_python *fake, uint64_t code, const char *name);

/* All frames have one size. With `is_from_c`, the function gets an activation of its own. */
void fake_python_call(struct fake_python *fake, uint64_t code, bool is_from_c);
void fake_python_return(struct fake_python *fake);
void fake_python_go_to(struct fake_python *fake, uint32_t line); /* counted from 1 */

/* Samples the thread, a millisecond after whatever happened last. It is in a call to C. */
void fake_python_sample(struct fake_python *fake, struct fake_sample *sample);

/*
 * Finds the sample's stack, `delay` nanoseconds on. Spells it outermost first, with '|' between
 * activations and each frame's line: "main:1;parse:2|[gap];key:1".
 */
const char *fake_python_find(struct fake_python *fake, struct fake_sample *sample, uint64_t delay);
