/* Explains a refusal from perf_event_open: the setting behind it, its value, and what to change. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* What decides who may record. */
struct permission_facts {
	long paranoid;
	bool capable; /* CAP_PERFMON or CAP_SYS_ADMIN, though perhaps only in a user namespace */
	bool seccomp;
};

struct permission_facts permission_read_facts(void);

/* What an event needs to be allowed to watch. */
enum permission_need {
	NEED_OWN_TASKS, /* in user mode */
	NEED_KERNEL,
	NEED_MACHINE,
	NEED_OTHER_TASK,
};

/*
 * Explains why an event that needs `need` failed with the errno `number`. The message is a clause,
 * for the caller to put a context before.
 */
int permission_explain(const struct permission_facts *facts, enum permission_need need, int number,
		       struct error *error);

/* The same clause for the negative errno `result`, by value, for use in a note. */
struct error permission_reason(const struct permission_facts *facts, enum permission_need need,
			       int result);

/* The whole sentence for why `what`, which may be "", failed with the negative errno `result`. */
int permission_refuse(const struct permission_facts *facts, enum permission_need need, int result,
		      const char *what, struct error *error);

static inline bool permission_denied(int result)
{
	return result == -EACCES || result == -EPERM;
}
