/*
 * Tells a live return address from the stale ones and the other pointers that litter a stack, by
 * the call before it and by whether unwinding can go on from it.
 */
#pragma once

#include "lib/unwind/walk.h"

/* In rising order of belief. */
enum evidence {
	EVIDENCE_NO_CALL,    /* not a return address */
	EVIDENCE_OTHER_CALL, /* from a call to other code: stale, or a tail call we cannot see */
	EVIDENCE_SOME_CALL,  /* from a call whose target is not known */
	EVIDENCE_THIS_CALL,  /* from a call to the function that `callee` is in */
};

/* Weighs the word `return_address` as the way out of `callee`, which has been located. */
enum evidence evidence_for_return(const struct walk *callee, uint64_t return_address);

/* Whether a few steps by CFI from `start` find return addresses with at least this evidence. */
bool evidence_walk_goes_on(const struct walk *start, enum evidence minimum);

/* For a site in an object, with no CFI: whether its function has clearly not set up a record. */
bool evidence_of_no_record(const struct walk *walk);
