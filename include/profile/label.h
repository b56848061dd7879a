/* Labels: what the frames of a profile are shown as. */
#pragma once

#include "event/event.h"

enum label_kind {
	LABEL_PROGRAM,
	LABEL_LIBRARY,
	LABEL_KERNEL,
	LABEL_JIT,
	LABEL_UNKNOWN, /* code in no known module */
	LABEL_MARKER,  /* [truncated], [no stack], --, [interrupt], [unknown waker] */
	LABEL_WAIT,    /* [sleeping] and its like */
	LABEL_THREAD,
	LABEL_ROOT,
};

/* What a frame is shown as. */
struct profile_label {
	const char *name;     /* as in a folded line */
	const char *function; /* the name without "_[k]", "_[j]" or what --lines adds */
	const char *file;     /* with --lines; else "" */
	uint32_t line;
	uint32_t module;
	enum label_kind kind;
	enum task_state state; /* for LABEL_WAIT */
	bool inlined;
	bool unnamed;
};

/* "program", "library", "kernel", "jit", "unknown", "marker", "wait", "thread" or "root". */
const char *label_kind_name(enum label_kind kind);
