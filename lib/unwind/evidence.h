/*
 * A stack holds stale return addresses and other pointers to code, as well as the live return
 * addresses. This tells them apart by the instruction before the address, which must be a call, and
 * by whether unwinding can go on from there.
 */
#pragma once

#include "lib/unwind/walk.h"

/* How likely a word is to be the live return address, from least to most. */
enum evidence {
	EVIDENCE_NO_CALL,    /* not a return address */
	EVIDENCE_OTHER_CALL, /* from a call to other code: stale, or a tail call we cannot see */
	EVIDENCE_SOME_CALL,  /* from a call whose target is not known */
	EVIDENCE_THIS_CALL,  /* from a call to the function that `callee` is in */
};

/* Judges whether `callee`, which has been located, would return to `return_address`. */
enum evidence evidence_for_return(const struct walk *callee, uint64_t return_address);

/* Whether a few steps by CFI from `start` find return addresses with at least this evidence. */
bool evidence_walk_goes_on(const struct walk *start, enum evidence minimum);

/* The rest are about code that has no CFI, at a `walk` that has been located. */

/* Whether its instructions show where its return address is, because no frame is set up. */
bool evidence_of_return_slot(const struct walk *walk, struct return_slot *slot);

/* Whether its function has clearly not set up a frame record. */
bool evidence_of_no_record(const struct walk *walk);
