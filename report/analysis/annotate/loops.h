/*
 * Finds the loops in a function's code. A loop is a jump backwards whose target leads to that jump
 * again without leaving the code between them. That rules out the jumps by which rare cases, placed
 * at a function's end, return to its body. Jumps through a register or a table are not followed.
 */
#pragma once

#include "report/analysis/annotate/instruction.h"

/* Marks `count` instructions that follow one another in memory. Gives 0 or -ENOMEM. */
MUST_CHECK int loops_mark(struct instruction *instructions, size_t count);

/* The index of the instruction that holds `address`, or `count`. */
size_t instructions_find(const struct instruction *instructions, size_t count, uint64_t address);
