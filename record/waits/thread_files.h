/* Reads a live thread's files in /proc, none of which disturbs it. */
#pragma once

#include "capture/probe.h"

enum {
	THREAD_KERNEL_FRAMES_MAX = 64 /* the kernel's own limit */
};

/*
 * Reads /proc/PID/task/TID/NAME, of which the kernel gives all that fits to the first read. Gives
 * the number of bytes, or a negative errno.
 */
ssize_t thread_read_file(uint32_t pid, uint32_t tid, const char *name, char *bytes, size_t size);

/* These two serve as the callbacks of struct capture_probe. */
bool thread_read_times(void *context, uint32_t pid, uint32_t tid, struct capture_times *times);
bool thread_read_comm(void *context, uint32_t pid, uint32_t tid, char *comm, size_t size);

struct thread_syscall {
	bool in_call; /* and so has arguments; otherwise it waits in a page fault, say */
	uint64_t number;
	uint64_t arguments[UNWIND_SYSCALL_ARGUMENTS];
	uint64_t sp;
	uint64_t pc;
};

/* Gives 0, -EAGAIN if it is running, -EPERM or -EACCES if we may not trace it, or another error. */
int thread_read_syscall(uint32_t pid, uint32_t tid, struct thread_syscall *call);

struct thread_kernel_stack {
	const char *functions[THREAD_KERNEL_FRAMES_MAX]; /* innermost first, in `text` */
	size_t count;
	char text[8192];
};

/* Needs CAP_SYS_ADMIN. Gives 0 or a negative errno. */
int thread_read_kernel_stack(uint32_t pid, uint32_t tid, struct thread_kernel_stack *stack);

/* The parsers behind the readers above. */
bool thread_parse_times(const char *text, struct capture_times *times);
int thread_parse_syscall(const char *text, struct thread_syscall *call);
void thread_parse_kernel_stack(struct thread_kernel_stack *stack);
