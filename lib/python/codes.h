/*
 * The code objects of one process that have been read, found by their own address or by that of an
 * instruction. Code objects are freed and their memory reused, so one is checked again before use.
 */
#pragma once

#include "base/range_index.h"
#include "lib/python/code_object.h"

struct code {
	struct code_object object;
	uint64_t address;
	bool is_valid;
	uint64_t loaded_at;
	uint64_t checked_at;
	uint64_t valid_from; /* before this, another object may have had its address; or 0 */
};

/* What a code is wanted for, which decides how recently it must have been checked. */
struct code_use {
	uint64_t time; /* of the sample */
	size_t rank;   /* of the frame, from 0 for the innermost */
};

/* A copy of a code object's bytecode. */
struct bytecode {
	uint64_t start;
	struct code *code;
	uint64_t fingerprint; /* of the object that had the address then */
};

/* The caller sets the first five fields, the last two before each use. */
struct codes {
	struct python_target *target;
	struct function_pool *functions;
	struct code_loader *loader;
	uint64_t now;
	bool may_load;

	VECTOR(struct code *) all;
	struct id_map by_address;
	VECTOR(struct bytecode) bytecodes;
	struct range_index by_instruction;
	size_t size; /* roughly the bytes that all this takes */
};

/* Forgets everything if too much is known. All pointers to codes are then invalid. */
void codes_make_room(struct codes *codes);

/* Checks in one read those codes of a stack, innermost first, that are known and due. */
MUST_CHECK int codes_check(struct codes *codes, const uint64_t *addresses, size_t count,
			   uint64_t time);

/*
 * The functions that follow set `found` to a code that is fit for `use`, or to NULL.
 * They return 0 or -ENOMEM.
 */
MUST_CHECK int codes_get(struct codes *codes, uint64_t address, struct code_use use,
			 struct code **found);

/* Finds a known code by an address in its bytecode, or just after that. Sets `offset` too. */
MUST_CHECK int codes_locate(struct codes *codes, uint64_t instruction, struct code_use use,
			    struct code **found, uint32_t *offset);

/* Makes the code object known that holds `instruction` itself, if there is one. */
MUST_CHECK int codes_search_before(struct codes *codes, uint64_t instruction, struct code_use use);

/*
 * Turns the address of one of the code's instructions into its offset, or into UINT32_MAX if it is
 * no such thing. That may make a thread's own copy of the bytecode known.
 */
MUST_CHECK int codes_find_offset(struct codes *codes, struct code *code, uint64_t instruction,
				 uint32_t *offset);

void codes_deinit(struct codes *codes);
