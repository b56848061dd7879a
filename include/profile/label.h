/*
 * A label is what one level of a stack is shown as: a function, or something that stands among
 * functions, such as a thread's name, the state of a wait or a marker. It owns nothing; its strings
 * belong to the profile or the call tree that holds it.
 *
 * What a label stands for is decided once, when it is made, and is kept in `kind`, `marker` and
 * `state`. Never infer it from `name`: imported text may have a function called "[truncated]".
 * Only the separator "--" is a part of the syntax of folded lines.
 *
 * The name of a Python function includes its file's. With --lines, its `name` is
 * "Shop.total (shop.py:12)", its `function` "Shop.total (shop.py)" and its `raw` "Shop.total". So
 * this is the one kind whose `name` may not begin with its `function`.
 */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "base/vector.h"
#include "event/event.h"

/* The name that takes the place of the frames when a sample or a wait has no stack. */
#define PROFILE_NO_STACK "[no stack]"

enum label_kind {
	LABEL_PROGRAM,
	LABEL_LIBRARY,
	LABEL_KERNEL,
	LABEL_JIT,
	LABEL_PYTHON,  /* a function that the recorder read from the interpreter */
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
	LABEL_MARKER_HIDDEN,	    /* --hide left none of the frames */
	LABEL_MARKER_EXIT,	    /* the waker ended the wait by exiting */
	LABEL_MARKER_GUESSED_EXIT,  /* the same, as a guess */
};

/* What a frame is to Python (profile/python.h). Later rows are nearer to the user's own code. */
enum python_role {
	PYTHON_NONE,
	/* The interpreter's C functions. */
	PYTHON_INTERPRETER,
	PYTHON_COLLECTOR, /* the garbage collector's entry */
	PYTHON_EVALUATOR,
	/* A script's functions. */
	PYTHON_PLUMBING, /* it only loads or starts other code: importlib, runpy, a launcher */
	PYTHON_STANDARD,
	PYTHON_PACKAGE, /* an installed one */
	PYTHON_OWN,
};

/*
 * One of several functions that have the same name (profile/identity.h). Labels of one name stand
 * for the same function if they point to the same identity, or if neither has one.
 */
struct function_identity {
	const char *module; /* its short name; borrowed from a recording */
	bool needs_module;  /* a function in a module of another name has its name too */
	char detail[];	    /* what tells it apart within its module: "(int)", " [util.c]" or "" */
};

/* It owns the identities, which never move. */
typedef VECTOR(struct function_identity *) identity_list;
void identity_list_deinit(identity_list *identities);

struct profile_label {
	const char *name;     /* as in a folded line */
	const char *function; /* the name without "_[k]", "_[j]" or what --lines adds */
	const char *file;     /* the source file with --lines or for Python, and otherwise "" */
	const char *raw; /* as the symbol table or the debug info spells it; NULL for no code */
	const struct function_identity *identity; /* NULL unless other functions have its name */
	/*
	 * The function's first address in its module. It is 0 where no symbol gives it: for inlined
	 * or unnamed code, and for names that were imported as text.
	 */
	uint64_t start;
	uint32_t module;
	uint32_t line;
	enum label_kind kind : 8;
	enum label_marker marker : 8;
	enum task_state state : 8; /* for LABEL_WAIT */
	enum python_role python : 8;
	bool starts_process; /* multiprocessing's first function in a child; the parent called it */
	bool inlined;
	bool unnamed;	   /* no symbol covers the code, so its name is made up */
	bool by_offset;	   /* that name is "module+0x1234" */
	bool tier_dropped; /* only `raw` still says which tier of a JIT made it (profile/tiers.h) */
};

/* The enumerator's name in lower case: "program", "library", "kernel" and so on. */
const char *label_kind_name(enum label_kind kind);

/* Whether two labels of one profile or one tree have the same name and are the same function. */
static inline bool label_is_alike(const struct profile_label *a, const struct profile_label *b)
{
	return a->name == b->name && a->identity == b->identity;
}

/* Whether patterns and --function may name the label by its `raw` too. */
static inline bool label_goes_by_raw(const struct profile_label *label)
{
	return label->tier_dropped || label->kind == LABEL_PYTHON;
}

/* Equal for labels that are alike. */
static inline uint64_t label_hash(const struct profile_label *label)
{
	return hash_pair((uintptr_t)label->name, (uintptr_t)label->identity);
}

/* Appends the name, with its identity's detail after the function: "over(int)", "put [util.c]". */
void label_add_qualified_name(struct buffer *out, const struct profile_label *label);

/* The same, and then " in MODULE" if that is needed to tell the function from all others. */
void label_add_unique_name(struct buffer *out, const struct profile_label *label);

/* The labels that stand for no code. Their strings are static. */
struct profile_label label_of_marker(enum label_marker marker);
struct profile_label label_of_wait(enum task_state state);
struct profile_label label_of_root(void);
