/*
 * What capture needs from the machine that ran the code: its files and its kernel's names. The
 * recorder answers from the live system, and an importer from what it can find. A callback fails
 * only for what should end the recording; a file that cannot be opened is a module with no object.
 */
#pragma once

#include "base/remote.h"
#include "base/vector.h"
#include "event/event.h"
#include "perf/record.h"

struct object;
struct python_runtime;
struct rule_cache;

/* What capture has found out about the JVM, if any, that generates a process's code. */
struct capture_jvm {
	enum {
		JVM_NONE,
		JVM_UNREADABLE,
		JVM_WITHOUT_FRAME_POINTERS,
		JVM_WITH_FRAME_POINTERS, /* it runs with -XX:+PreserveFramePointer */
	} kind;
	uint64_t generation; /* of the address space, when it was last searched */
	uint64_t interpreter;
	uint64_t interpreter_size;
	uint64_t call_stub_return;
};

/*
 * A file or other source of code. The host allocates it, zeroed, and may return the same one for
 * many mappings. It may keep it after the last `unmap`, and what capture has cached stays with it.
 */
struct capture_module {
	struct event_module identity; /* capture sets `id`, before it first calls `frame` */
	/* The host's. It must not change once mapped. With NULL, frame pointers are followed. */
	struct object *object;
	/* The rest belongs to capture. */
	struct rule_cache *rules; /* unwind rules and frame ids, if there is an object */
	uint64_t id_generation;	  /* tells the segment in which `id` and those ids are valid */
	struct capture_jvm jvm;	  /* for MODULE_JIT */
	uint32_t assumed_copies;  /* that capture_module_send_guesses() has yet to send */
	bool is_interpreter;
	struct python_runtime *python; /* for an interpreter, once a stack has had it */
};

/*
 * Tallies how often memory that could not be read was taken for a copy of the module's code. The
 * host calls it from `frame`, for a module that has an object.
 */
int capture_module_send_guesses(struct capture_module *module, const struct event_sink *sink,
				struct error *error);

/* Frees what capture keeps in a module. The host calls it before freeing one that has an object. */
void capture_module_deinit(struct capture_module *module);

/* Describes the process that made a mapping. */
struct capture_mapper {
	uint32_t pid;
	uint32_t tid;
	uint64_t image; /* unique to this address space: a fork or an exec gives a new one */
	uint64_t time;
	bool program; /* whether this is the first file that it has mapped */
};

struct capture_kernel_place {
	struct capture_module *module; /* lives as long as the host; NULL if addresses are hidden */
	uint64_t address;	       /* relative to the module */
};

/* Executable memory that may hold a copy of a module's code, at the addresses where that was. */
struct capture_code {
	uint32_t tid;
	uint64_t start;
	uint64_t end;
	uint64_t in_use;	       /* an address in it that a stack has, or 0 */
	struct capture_module *module; /* it has an object */
	uint64_t bias;
};

/* How memory compares with a file. Of the answers for several parts, the last listed holds. */
enum capture_likeness {
	LIKENESS_UNKNOWN,
	LIKENESS_SAME,
	LIKENESS_BLANK, /* it is still zero, so a copy may yet be made */
	LIKENESS_DIFFERENT,
};

struct capture_range {
	uint64_t start;
	uint64_t end;
};

struct capture_ranges {
	VECTOR(struct capture_range) ranges;
};

struct capture_host {
	/*
	 * Called for each executable mapping, to find its module. An address in the process, minus
	 * `bias`, is an address in the module. A forked child shares its parent's mappings.
	 *
	 * An address space has one MODULE_JIT, with a bias of 0, and keeps it to its end. If a
	 * parent has one, this is called for the child with an empty anonymous mapping.
	 */
	int (*map)(void *context, const struct capture_mapper *mapper,
		   const struct perf_mapping *mapping, struct capture_module **module,
		   uint64_t *bias, struct error *error);
	/* Called once for each `map`, when no process has any part of that mapping left. */
	void (*unmap)(void *context, struct capture_module *module);
	/* Called once in a segment for each kernel address. `place` arrives zeroed. */
	int (*locate_kernel)(void *context, uint64_t address, struct capture_kernel_place *place,
			     struct error *error);
	/* Called when a new frame has been sent. The host may then send its EVENT_SYMBOL. */
	int (*frame)(void *context, struct capture_module *module, uint64_t address,
		     struct error *error);
	/*
	 * Called before each segment, the first included. It is the last chance to use the old ids.
	 */
	int (*segment)(void *context, struct error *error);
	/*
	 * Makes the kernel map the pages of a live thread's stack that were never touched, so that
	 * later copies of the stack do not stop at them. It works from `from` towards `to`, which
	 * may be the lower address, and stops at the end of the stack. May be NULL.
	 */
	void (*map_stack)(void *context, uint32_t tid, uint64_t from, uint64_t to);
	/*
	 * Copies a live thread's memory as it is now, up to the first page that cannot be read, and
	 * returns the number of bytes. May be NULL.
	 */
	size_t (*read_memory)(void *context, uint32_t tid, uint64_t address, void *bytes,
			      size_t size);
	/* Reads the frames of scripts (capture/scripts.h). With NULL, stacks have none. */
	remote_read_fn *read_ranges;
	/*
	 * Gives the name of the kernel function at an address, or NULL. It is valid until the host
	 * is next called. May be NULL.
	 */
	int (*name_kernel)(void *context, uint64_t address, const char **name, struct error *error);
	/* Compares a live process's memory with the module's file. May be NULL. */
	enum capture_likeness (*compare_code)(void *context, const struct capture_code *code);
	/*
	 * Appends what a live thread has mapped as executable now, in order of address. Returns
	 * false unless the list is whole. May be NULL.
	 */
	bool (*list_code)(void *context, uint32_t pid, uint32_t tid, struct capture_ranges *list);
	/* Reads the clock that dates the records. The readers of memory and `list_code` need it. */
	uint64_t (*now)(void);
	int (*cpu)(void); /* the one that the caller is on; `read_ranges` needs it */
	void *context;
};
