#include "record/waits/snapshot.h"

#include "base/clock.h"
#include "record/events/permission.h"
#include "record/names/process_view.h"
#include "record/procfs.h"

static int read_user(struct snapshot_reader *reader, struct capture_snapshot *snapshot)
{
	struct thread_syscall call;
	TRY(thread_read_syscall(snapshot->wait.pid, snapshot->wait.tid, &call));
	if (!call.sp || !call.pc)
		return 0; /* a kernel thread */
	/* The read stops early at the top of the stack. */
	struct remote_range stack = {call.sp, snapshot->wait.is_deep ? sizeof(reader->stack)
								     : SNAPSHOT_STACK_SIZE};
	ssize_t size = process_view_read_ranges(NULL, snapshot->wait.tid, &stack, 1, reader->stack);
	snapshot->stack = reader->stack;
	snapshot->stack_size = size < 0 ? 0 : (size_t)size;
	bool is_64_bit = (call.sp | call.pc) > UINT32_MAX;
	unwind_registers_from_syscall(&snapshot->registers, UNWIND_HOST_MACHINE, is_64_bit, call.sp,
				      call.pc, call.in_call ? call.arguments : NULL);
	return size < 0 ? (int)size : 0;
}

bool snapshot_read(struct snapshot_reader *reader, struct capture_wait wait,
		   struct capture_snapshot *snapshot)
{
	*snapshot = (struct capture_snapshot){.wait = wait, .began = clock_now()};
	struct procfs_thread thread;
	if (procfs_read_thread(wait.tid, &thread) || thread.state == TASK_UNKNOWN)
		return false;
	snapshot->state = thread.state;
	int result = read_user(reader, snapshot);
	if (result == -EAGAIN)
		return false;
	reader->was_refused |= permission_denied(result);
	/*
	 * Without the user frames, kernel frames would be mistaken for a kernel thread's whole
	 * stack.
	 */
	if (result == 0 && !reader->no_kernel_stacks) {
		result = thread_read_kernel_stack(wait.pid, wait.tid, &reader->kernel);
		reader->no_kernel_stacks = result == -EACCES;
		snapshot->kernel_functions = reader->kernel.functions;
		snapshot->kernel_function_count = reader->kernel.count;
	}
	snapshot->ended = clock_now();
	return true;
}
