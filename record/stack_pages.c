#include "record/stack_pages.h"

#include <sys/uio.h>

#include "base/macros.h"

enum {
	PAGE_MIN = 4096,
	PAGES_MAX = 32
};

void stack_pages_map(void *context UNUSED, uint32_t tid, uint64_t from, uint64_t to)
{
	struct iovec theirs[PAGES_MAX];
	char discarded[PAGES_MAX];
	size_t count = MIN((MAX(from, to) - MIN(from, to)) / PAGE_MIN + 1, PAGES_MAX);
	for (size_t i = 0; i < count; i++) {
		uint64_t address = to < from ? from - i * PAGE_MIN : from + i * PAGE_MIN;
		theirs[i] = (struct iovec){(void *)address, 1}; // NOLINT(performance-no-int-to-ptr)
	}
	/* The call stops at the first address that is outside the stack. */
	(void)process_vm_readv((pid_t)tid, &(struct iovec){discarded, count}, 1, theirs, count, 0);
}
