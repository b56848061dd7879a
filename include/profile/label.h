/*
 * A label is what one level of a stack is shown as: a function, or something that stands among
 * functions, such as a thread's name, the state of a wait or a marker. It owns nothing; its strings
 * belong to the profile or the call tree that holds it.
 *
 * What a label stands for is decided once, when it is made, and is kept in `kind`, `marker` and
 * `state`. Never infer it from `name`: imported text may have a function called "[truncated]".
 */
#pragma once

#include "event/event.h"

/* The name that takes the place of the frames when a sample or a wait has no stack. */
#define PROFILE_NO_STACK "[no stack]"

enum label_kind {
	LABEL_PROGRAM,
	LABEL_LIBRARY,
	LABEL_KERNEL,
	LABEL_JIT,
	LABEL_UNKNOWN, /* code in no known module */
	LABEL_MARKER,  /* a remark about the stack; `marker` says which */
	LABEL_WAIT,    /* the state of a waiting thread, such as [sleeping] */
	LABEL_THREAD,
	LABEL_ROOT,
};

enum label_marker {
	LABEL_MARKER_NONE,	    /* not a marker, or one that needs no special treatment */
	LABEL_MARKER_TRUNCATED,	    /* the outer frames are missing */
	LABEL_MARKER_GAP,	    /* frames are missing here */
	LABEL_MARKER_NO_STACK,	    /* all the frames are missing */
	LABEL_MARKER_SEPARATOR,	    /* the wait's stack ends here, and its waker's begins */
	LABEL_MARKER_INTERRUPT,	    /* the waker was an interrupt, not a thread */
	LABEL_MARKER_UNKNOWN_WAKER, /* the waker is not known */
};

struct profile_label {
	const char *name;     /* as in a folded line */
	const char *function; /* the name without "_[k]", "_[j]" or what --lines adds */
	const char *file;     /* the source file with --lines, and otherwise "" */
	/*
	 * A function's identity is its module and its first address there. That tells apart two
	 * static functions or C++ overloads of one name. `start` is 0 where no symbol gives it: for
	 * inlined or unnamed code, and for names that were imported as text.
	 */
	uint64_t start;
	uint32_t module;
	uint32_t line;
	enum label_kind kind;
	enum label_marker marker;
	enum task_state state; /* for LABEL_WAIT */
	bool inlined;
	bool unnamed;	/* no symbol covers the code, so its name is made up */
	bool by_offset; /* that name is "module+0x1234" */
};

/* "program", "library", "kernel", "jit", "unknown", "marker", "wait", "thread" or "root". */
const char *label_kind_name(enum label_kind kind);

/* The labels that stand for no code. Their strings are static. */
struct profile_label label_of_marker(enum label_marker marker);
struct profile_label label_of_wait(enum task_state state);
struct profile_label label_of_root(void);
