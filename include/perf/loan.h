/*
 * A sample's stack copy that has been left in its ring. An unwinder reads only a few words of each
 * frame, so copying the whole would cost more than using it.
 *
 * The kernel cannot write past a record that is in use. So if the handler is held up, the thread
 * that spills recalls the loan: it saves the bytes, and lets the kernel overwrite them. A handler
 * therefore reads as from a seqlock. It must survive any content, and then call
 * perf_loan_recalled().
 */
#pragma once

#include <stdatomic.h>

#include "perf/ring.h"

struct perf_loan {
	const uint8_t *stack; /* in the ring; NULL if the record in hand has no loan */
	size_t size;
	atomic_bool is_recalled;
	uint8_t saved[PERF_RECORD_SIZE_MAX];
};

/*
 * Returns NULL if all that has been read from the stack copy so far was right. Otherwise it returns
 * the saved bytes, from which the work must be done again. `loan` may be NULL.
 */
static inline const uint8_t *perf_loan_recalled(struct perf_loan *loan)
{
	if (!loan)
		return NULL;
	/*
	 * The recall is announced before the ring is released. An exchange, unlike a load, also
	 * keeps our earlier reads of the ring from coming after it.
	 */
	bool expected = false;
	return atomic_compare_exchange_strong(&loan->is_recalled, &expected, false) ? NULL
										    : loan->saved;
}
