#include "record/waits/thread_files.h"

#include <fcntl.h>

#include "base/cleanup.h"

ssize_t thread_read_file(uint32_t pid, uint32_t tid, const char *name, char *bytes, size_t size)
{
	char path[64];
	(void)snprintf(path, sizeof(path), "/proc/%u/task/%u/%s", pid, tid, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, bytes, size);
	return length < 0 ? error_negative(errno) : length;
}

static int read_text(uint32_t pid, uint32_t tid, const char *name, char *text, size_t size)
{
	ssize_t length = thread_read_file(pid, tid, name, text, size - 1);
	if (length < 0)
		return (int)length;
	text[length] = '\0';
	return 0;
}

/* Reads up to `limit` numbers, and gives how many there were. */
static size_t parse_numbers(const char *text, uint64_t *numbers, size_t limit)
{
	size_t count = 0;
	for (char *end; count < limit; text = end, count++) {
		numbers[count] = strtoull(text, &end, 0);
		if (end == text)
			break;
	}
	return count;
}

bool thread_parse_times(const char *text, struct capture_times *times)
{
	uint64_t numbers[3];
	/* A kernel that keeps no such totals prints zeros, even for the number of runs. */
	if (parse_numbers(text, numbers, 3) != 3 || !numbers[2])
		return false;
	*times = (struct capture_times){.running = numbers[0], .queued = numbers[1]};
	return true;
}

bool thread_read_times(void *context UNUSED, uint32_t pid, uint32_t tid,
		       struct capture_times *times)
{
	char text[80];
	return read_text(pid, tid, "schedstat", text, sizeof(text)) == 0 &&
	       thread_parse_times(text, times);
}

bool thread_read_comm(void *context UNUSED, uint32_t pid, uint32_t tid, char *comm, size_t size)
{
	if (read_text(pid, tid, "comm", comm, size) < 0)
		return false;
	size_t length = strlen(comm);
	if (length && comm[length - 1] == '\n')
		comm[length - 1] = '\0';
	return true;
}

int thread_parse_syscall(const char *text, struct thread_syscall *call)
{
	/* "running", "-1 SP PC" or "NUMBER ARGUMENTS... SP PC". */
	uint64_t numbers[1 + UNWIND_SYSCALL_ARGUMENTS + 2];
	size_t count = parse_numbers(text, numbers, ARRAY_LENGTH(numbers));
	if (count != 3 && count != ARRAY_LENGTH(numbers))
		return count ? -EINVAL : -EAGAIN;
	*call = (struct thread_syscall){.in_call = count > 3,
					.number = numbers[0],
					.sp = numbers[count - 2],
					.pc = numbers[count - 1]};
	if (call->in_call)
		memcpy(call->arguments, numbers + 1, sizeof(call->arguments));
	return 0;
}

int thread_read_syscall(uint32_t pid, uint32_t tid, struct thread_syscall *call)
{
	char text[256];
	TRY(read_text(pid, tid, "syscall", text, sizeof(text)));
	return thread_parse_syscall(text, call);
}

void thread_parse_kernel_stack(struct thread_kernel_stack *stack)
{
	/* Each line is "[<0>] FUNCTION+OFFSET/SIZE", and perhaps a module. */
	stack->count = 0;
	char *rest = stack->text;
	for (char *line; (line = strsep(&rest, "\n")) && stack->count < THREAD_KERNEL_FRAMES_MAX;) {
		char *function = strchr(line, ' ');
		char *offset = function ? strchr(function, '+') : NULL;
		if (offset) {
			*offset = '\0';
			stack->functions[stack->count++] = function + 1;
		}
	}
}

int thread_read_kernel_stack(uint32_t pid, uint32_t tid, struct thread_kernel_stack *stack)
{
	stack->count = 0;
	TRY(read_text(pid, tid, "stack", stack->text, sizeof(stack->text)));
	thread_parse_kernel_stack(stack);
	return 0;
}
