/*
 * Turns registers, a copy of the stack and the kernel's frame-pointer chain into a call chain. The
 * unwinder keeps no state and allocates nothing; it learns about code through a callback. All of
 * its input is untrusted, and every call ends with a reason.
 *
 *	a sample with a stack copy	registers, stack, and the chain if there is one
 *	a blocked thread's snapshot	unwind_registers_from_syscall(), and the stack
 *	--call-graph fp			only the chain, and `machine`
 */
#pragma once

#include <stddef.h>

#include "object/object.h"
#include "unwind/registers.h"

/* Why unwinding stopped. Every reason but the first two means that the stack is truncated. */
enum unwind_stop {
	UNWIND_COMPLETE,      /* reached the thread's entry */
	UNWIND_NO_REGISTERS,  /* there is no user state, and so no frame: a kernel thread, say */
	UNWIND_STACK_ENDED,   /* the caller's frame lies outside the copy */
	UNWIND_NO_RULE,	      /* code with neither CFI nor a usable frame pointer */
	UNWIND_UNMAPPED,      /* the pc or a return address is in no executable mapping */
	UNWIND_LOST_REGISTER, /* the CFI needs a register whose value is not known */
	UNWIND_BAD_RULE,      /* CFI that cannot be evaluated, or that leads nowhere */
	UNWIND_TOO_DEEP,      /* no room for more frames */
	UNWIND_CHAIN_ENDED,   /* the kernel's chain broke off, or hit its depth limit */
	UNWIND_UNSUPPORTED_CPU,
	UNWIND_OTHER_STACK, /* Go changed stacks, and the chain does not lead back */
	UNWIND_STOP_COUNT,
};

/* What had to be guessed for a stack, where CFI and frame pointers were not enough. */
enum unwind_guess {
	UNWIND_GUESS_FRAME_POINTER,  /* not in the registers, so found from a prologue or a scan */
	UNWIND_GUESS_RETURN_ADDRESS, /* found by a scan, in code with no CFI */
	UNWIND_GUESS_COUNT,
};

struct rule_cache;

/*
 * What the callback knows about an address. It arrives zeroed, except for `address`. For code in an
 * ELF file, the callback fills it with rule_cache_find().
 */
struct unwind_site {
	struct cfi_rule rule;
	struct object *object; /* NULL for JIT code and for files that cannot be read */
	struct rule_cache *rules;
	uint64_t address; /* on return, the link-time address if there is an object */
	uint32_t tag;	  /* any number of the caller's, which is copied into the frame */
};

/*
 * Says whether `address` is in an executable mapping, and fills `site`. It is also asked about
 * words that turn out not to be frames. Objects must stay open until unwind_stack() returns.
 */
typedef bool unwind_find_fn(void *context, uint64_t address, struct unwind_site *site);

enum {
	UNWIND_CODE_WINDOW = 128 /* bytes */
};

/* Copies code that has no object, from an address in the process. Returns the number of bytes. */
typedef size_t unwind_read_code_fn(void *context, uint64_t address,
				   uint8_t bytes[UNWIND_CODE_WINDOW]);

struct unwind_input {
	const struct unwind_registers *registers; /* may be NULL */
	const void *stack;			  /* from the stack pointer up */
	size_t stack_size;			  /* how many bytes were really copied */
	/* The 64-bit words after PERF_CONTEXT_USER, the first being the pc. Need not be aligned. */
	const void *chain;
	size_t chain_length;
	uint16_t machine; /* needed only without registers */
	unwind_find_fn *find;
	unwind_read_code_fn *read_code; /* may be NULL */
	void *context;
	/*
	 * If not NULL, this gets the registers of the last frame when unwinding stops with
	 * UNWIND_STACK_ENDED or UNWIND_NO_RULE. Given more of the stack, unwinding can start again
	 * from them.
	 */
	struct unwind_registers *last_registers;
	bool without_fast_path; /* gives the same result more slowly, for comparing the two */
};

struct unwind_frame {
	/*
	 * An address inside the instruction, in the process. For a caller, its return address - 1.
	 */
	uint64_t pc;
	/*
	 * The stack pointer in this frame: as sampled for the innermost, and for a caller as it
	 * will be when the call returns. It is 0 where it is not known: in frames from the kernel's
	 * chain, and on arm64 in a caller that was reached through a frame record.
	 */
	uint64_t sp;
	uint32_t tag; /* as the callback left it in the site for `pc` */
};

struct unwind_result {
	enum unwind_stop stop;
	uint32_t count;	  /* of frames */
	uint32_t guesses; /* a bit for each enum unwind_guess */
};

/* Fills up to `capacity` frames, innermost first. All but the first are in some mapping. */
struct unwind_result unwind_stack(const struct unwind_input *input, struct unwind_frame *frames,
				  uint32_t capacity);

/* The names used in tallies, such as "stack_ended" and "frame_pointer". */
const char *unwind_stop_name(enum unwind_stop stop);
const char *unwind_guess_name(enum unwind_guess guess);
