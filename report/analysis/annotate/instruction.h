/* One decoded instruction of a function, with its weights. */
#pragma once

#include "report/analysis/annotate/disassembler.h"

struct instruction {
	uint32_t module;
	uint64_t address;
	struct decoded is;  /* its size is 0 for weight at an address whose code is not known */
	const char *text;   /* "" likewise */
	const char *holder; /* the function whose code has it, which may have inlined ours */
	const char *file;   /* our function's own line, as in struct line_sum */
	uint32_t line;
	const char *inlined; /* the innermost function that was inlined there, or "" */
	uint64_t self;
	uint64_t total;
	uint32_t loop_depth; /* how many loops span it */
	bool starts_loop;
	bool ends_loop;
};
