#include "tests/support/tracee.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "tests/support/toolchain.h"
#include "tests/support/unit.h"

static size_t read_memory(const struct tracee *tracee, uint64_t address, void *bytes, size_t size)
{
	ssize_t got = pread(tracee->memory, bytes, size, (off_t)address);
	return got < 0 ? 0 : (size_t)got;
}

static void read_state(struct tracee *tracee)
{
	struct user_regs_struct r;
	struct iovec place = {&r, sizeof(r)};
	assert_int_equal(ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS, &place), 0);
#ifdef __x86_64__
	uint64_t values[] = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
			     r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
	tracee->sp = r.rsp;
	read_memory(tracee, r.rsp, &tracee->link, sizeof(tracee->link));
#else
	const void *values = &r;
	tracee->sp = r.sp;
	tracee->link = r.regs[30];
#endif
	unwind_registers_from_perf(&tracee->registers, UNWIND_HOST_MACHINE, PERF_SAMPLE_REGS_ABI_64,
				   unwind_perf_mask(UNWIND_HOST_MACHINE), values);
	tracee->stack_size = read_memory(tracee, tracee->sp, tracee->stack, sizeof(tracee->stack));
}

bool tracee_is_at_syscall(const struct tracee *tracee)
{
	uint32_t code = 0;
	read_memory(tracee, tracee->registers.pc, &code, sizeof(code));
	return UNWIND_HOST_MACHINE == EM_X86_64 ? (uint16_t)code == 0x050f : code == 0xd4000001;
}

static struct object *open_mapped(struct tracee *tracee, const struct tracee_mapping *mapping,
				  const char *path)
{
	if (path[0] == '/')
		return toolchain_open(path);
	if (strcmp(path, "[vdso]") != 0)
		return NULL;
	size_t size = mapping->end - mapping->start;
	AUTO_FREE void *image = malloc(size);
	struct object *object = NULL;
	struct error error;
	size = read_memory(tracee, mapping->start, image, size);
	assert_ok(object_open_memory(image, size, &object, &error), &error);
	return object;
}

static const struct tracee_mapping *mapping_at(const struct tracee *tracee, uint64_t address)
{
	vector_for_each(mapping, &tracee->mappings)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

static void add_mapping(struct tracee *tracee, char *line)
{
	struct tracee_mapping mapping = {.start = strtoull(line, &line, 16)};
	mapping.end = strtoull(line + 1, &line, 16);
	if (line[3] != 'x' || mapping_at(tracee, mapping.start))
		return;
	uint64_t offset = strtoull(line + 5, &line, 16);
	line[strcspn(line, "\n")] = 0;
	const char *path = line + strcspn(line, "/[");
	mapping.object = open_mapped(tracee, &mapping, path);
	if (mapping.object) {
		assert_true(object_mapping_bias(mapping.object, offset, mapping.end - mapping.start,
						&mapping.bias));
		mapping.bias += offset - mapping.start;
		mapping.rules = rule_cache_create(mapping.object);
		assert_non_null(mapping.rules);
	}
	(void)snprintf(mapping.name, sizeof(mapping.name), "%s", basename(path));
	assert_int_equal(vector_append(&tracee->mappings, mapping), 0);
}

static void read_mappings(struct tracee *tracee)
{
	char line[4200];
	(void)snprintf(line, sizeof(line), "/proc/%d/maps", tracee->pid);
	AUTO_FCLOSE FILE *maps = fopen(line, "r");
	while (maps && fgets(line, sizeof(line), maps))
		add_mapping(tracee, line);
}

static int wait_for(const struct tracee *tracee)
{
	int status = 0;
	assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
	return status;
}

void tracee_start(struct tracee *tracee, char *const *argv)
{
	*tracee = (struct tracee){.pid = fork()};
	if (!tracee->pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execve(argv[0], argv, (char *[]){NULL});
		_exit(errno);
	}
	int status = wait_for(tracee);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EPERM)
		skip();
	assert_true(WIFSTOPPED(status));
	assert_int_equal(ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, PTRACE_O_EXITKILL), 0);
	char path[64];
	(void)snprintf(path, sizeof(path), "/proc/%d/mem", tracee->pid);
	tracee->memory = open(path, O_RDONLY | O_CLOEXEC);
	read_state(tracee);
	read_mappings(tracee);
}

void tracee_run_to_stop(struct tracee *tracee)
{
	assert_int_equal(ptrace(PTRACE_CONT, tracee->pid, NULL, NULL), 0);
	assert_int_equal(WSTOPSIG(wait_for(tracee)), SIGSTOP);
	read_state(tracee);
	read_mappings(tracee);
}

bool tracee_step(struct tracee *tracee)
{
	bool may_map = tracee_is_at_syscall(tracee);
	assert_int_equal(ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, (long)tracee->pending_signal),
			 0);
	int status = wait_for(tracee);
	if (!WIFSTOPPED(status)) {
		assert_int_equal(status, 0);
		return false;
	}
	tracee->pending_signal = WSTOPSIG(status) == SIGSEGV ? SIGSEGV : 0;
	read_state(tracee);
	if (may_map)
		read_mappings(tracee);
	return true;
}

static bool find(void *context, uint64_t address, struct unwind_site *site)
{
	const struct tracee *tracee = context;
	const struct tracee_mapping *mapping = mapping_at(tracee, address);
	if (!mapping)
		return false;
	if (mapping->rules)
		rule_cache_find(mapping->rules, address + mapping->bias, site);
	site->tag = (uint32_t)(mapping - tracee->mappings.items);
	return true;
}

struct unwind_result tracee_unwind_both_ways(const struct unwind_input *input,
					     struct unwind_frame *frames, uint32_t capacity)
{
	struct unwind_input plain_input = *input;
	plain_input.without_fast_path = true;
	AUTO_FREE struct unwind_frame *plain_frames = calloc(capacity, sizeof(*plain_frames));
	assert_non_null(plain_frames);
	struct unwind_result plain = unwind_stack(&plain_input, plain_frames, capacity);
	struct unwind_result fast = unwind_stack(input, frames, capacity);
	assert_int_equal(fast.stop, plain.stop);
	assert_int_equal(fast.count, plain.count);
	assert_int_equal(fast.guesses, plain.guesses);
	for (uint32_t i = 0; plain_frames && i < plain.count; i++) {
		assert_int_equal(frames[i].pc, plain_frames[i].pc);
		assert_int_equal(frames[i].sp, plain_frames[i].sp);
		assert_int_equal(frames[i].tag, plain_frames[i].tag);
	}
	return fast;
}

struct unwind_result tracee_unwind(struct tracee *tracee, const struct unwind_registers *registers,
				   struct unwind_frame *frames, uint32_t capacity)
{
	struct unwind_input input = {.registers = registers,
				     .stack = tracee->stack,
				     .stack_size = tracee->stack_size,
				     .find = find,
				     .context = tracee};
	return tracee_unwind_both_ways(&input, frames, capacity);
}

void tracee_deinit(struct tracee *tracee)
{
	vector_for_each(mapping, &tracee->mappings) {
		rule_cache_destroy(mapping->rules);
		object_destroy(mapping->object);
	}
	vector_deinit(&tracee->mappings);
	close(tracee->memory);
}
