/* Explains a refusal from perf_event_open: the setting behind it, its value, and the mend. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* What decides who may record. */
struct permission_facts {
	long paranoid;
	bool capable; /* CAP_PERFMON or CAP_SYS_ADMIN, though perhaps only in a user namespace */
	bool seccomp;
};

struct permission_facts permission_read_facts(void);

enum permission_wish {
	WISH_OWN_TASKS, /* in user mode */
	WISH_KERNEL,
	WISH_MACHINE,
	WISH_OTHER_TASK,
};

/* Fills `error` with why a wish failed with `number`, as a clause to put a context before. */
int permission_explain(const struct permission_facts *facts, enum permission_wish wish, int number,
		       struct error *error);

/* The whole sentence for why `what`, which may be "", failed with the negative errno `result`. */
int permission_refuse(const struct permission_facts *facts, enum permission_wish wish, int result,
		      const char *what, struct error *error);

static inline bool permission_denied(int result)
{
	return result == -EACCES || result == -EPERM;
}
