/* The objects behind python/python.h. They are for the files that implement it. */
#pragma once

#include "lib/python/evidence.h"
#include "lib/python/history.h"
#include "lib/python/runtime.h"

struct python {
	struct target_reader reader;
	struct function_pool functions;
	struct code_loader loader;
	struct frame_reader frame_reader;
};

struct python_process {
	struct python *python;
	uint64_t runtime_state; /* the address of _PyRuntime */
	int64_t credit; /* the nanoseconds that reads may still take; each sample adds to it */
	struct python_target target;
	struct codes codes;
};

struct python_thread {
	uint32_t tid;
	uint64_t state;	      /* its PyThreadState; 0 until that is found */
	bool state_is_stale;  /* the latest sample did not have it */
	uint64_t c_stack_top; /* the highest address that an activation of its own has had */
	struct reading reading;
	bool is_ahead;	  /* python_read_ahead() took the reading */
	bool is_digested; /* the history has the reading */
	struct history history;
};
