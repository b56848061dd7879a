#include "lib/object/known_code.h"

#include <dwarf.h>

#include "object/abi.h"

enum {
	ANY = 0x100, /* in a pattern, matches every byte */
	PATTERN_MAX = 16,
	/* How many bytes after the entry point are taken to be start-up code. */
	PROGRAM_START_SIZE = 56,
	LOADER_START_SIZE = 160,
};

/* A piece of code. It matches the addresses from `first` to `last` bytes after its start. */
struct pattern {
	uint16_t machine;
	int8_t first;
	int8_t last;
	uint8_t size;
	uint16_t bytes[PATTERN_MAX];
};

/* glibc ends its CFI before the system call, since no one rule fits both parent and child. */
static const struct pattern clone_tails[] = {
	/* syscall; test %rax,%rax; jl error; jz child; ret */
	{EM_X86_64, 0, 9, 10, {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, ANY, 0x74, 0x01, 0xc3}},
};

static const struct pattern go_entries[] = {
	/* runtime.goexit: nop; call goexit1; nop */
	{EM_X86_64, 0, 6, 8, {0x90, 0xe8, ANY, ANY, ANY, ANY, 0x90, 0xcc}},
	/* runtime.mstart, with padding on both sides: call mstart0; ret */
	{EM_X86_64, 1, 6, 8, {0xcc, 0xe8, ANY, ANY, ANY, ANY, 0xc3, 0xcc}},
	/* runtime.goexit: mov x0, x0; bl goexit1; mov x0, x0 */
	{EM_AARCH64,
	 0,
	 11,
	 12,
	 {0xe0, 0x03, 0x00, 0xaa, ANY, ANY, ANY, ANY, 0xe0, 0x03, 0x00, 0xaa}},
};

/* A fiber's function returns to the byte after `first`, which is looked up less one. */
static const struct pattern fiber_entries[] = {
	/* glibc's __start_context: mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi */
	{EM_X86_64, -1, -1, 10, {0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff}},
	/* The end of Boost's make_fcontext: xor %rdi,%rdi; call _exit; hlt */
	{EM_X86_64, -1, -1, 9, {0x48, 0x31, 0xff, 0xe8, ANY, ANY, ANY, ANY, 0xf4}},
	/* The same with endbr64 */
	{EM_X86_64,
	 -1,
	 -1,
	 13,
	 {0xf3, 0x0f, 0x1e, 0xfa, 0x48, 0x31, 0xff, 0xe8, ANY, ANY, ANY, ANY, 0xf4}},
	/* glibc's __startcontext: mov x0, x19; cbnz x0, setcontext */
	{EM_AARCH64, -1, -1, 8, {0xe0, 0x03, 0x13, 0xaa, ANY, ANY, ANY, 0xb5}},
	/* The same after a nop or a bti */
	{EM_AARCH64,
	 -1,
	 -1,
	 12,
	 {ANY, ANY, 0x03, 0xd5, 0xe0, 0x03, 0x13, 0xaa, ANY, ANY, ANY, 0xb5}},
	/* The end of Boost's make_fcontext: ret; mov x0, #0 */
	{EM_AARCH64, 3, 3, 8, {0xc0, 0x03, 0x5f, 0xd6, 0x00, 0x00, 0x80, 0xd2}},
};

/* A handler returns to the first byte, which is looked up less one. Hence the -1. */
static const struct pattern signal_trampolines[] = {
	/* mov $SYS_rt_sigreturn,%rax; syscall */
	{EM_X86_64, -1, 9, 9, {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05}},
	/* mov x8, #SYS_rt_sigreturn; svc #0 */
	{EM_AARCH64, -1, 8, 8, {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4}},
};

static bool matches_at(const struct pattern *pattern, struct object *object, uint64_t start)
{
	uint8_t code[PATTERN_MAX];
	if (object_read_code(object, start, code, pattern->size) != pattern->size)
		return false;
	for (size_t i = 0; i < pattern->size; i++)
		if (pattern->bytes[i] != ANY && pattern->bytes[i] != code[i])
			return false;
	return true;
}

static bool matches(const struct pattern *patterns, size_t count, struct object *object,
		    uint64_t address)
{
	for (const struct pattern *pattern = patterns; pattern < patterns + count; pattern++)
		for (int within = (int)pattern->first;
		     pattern->machine == object_info(object)->machine && within <= pattern->last;
		     within++)
			if (matches_at(pattern, object, address - (uint64_t)within))
				return true;
	return false;
}

/*
 * Whether `address` is in the code without CFI that follows the entry point of a program or of the
 * dynamic loader. The loader is recognised as a library that needs no other. Any other library's
 * entry point is only where its text happens to begin.
 */
static bool is_start_code(struct object *object, uint64_t address)
{
	const struct object_info *info = object_info(object);
	if (!info->entry || info->is_go || (!info->is_program && info->needs_libraries))
		return false;
	uint64_t size = info->is_program ? PROGRAM_START_SIZE : LOADER_START_SIZE;
	if (address - info->entry >= size)
		return false;
	struct object_extent function;
	for (uint64_t at = info->entry; at != address; at++)
		if (object_function(object, at, &function))
			return false;
	return true;
}

struct cfi_rule known_code_rule(struct object *object, uint64_t address)
{
	if (matches(signal_trampolines, ARRAY_LENGTH(signal_trampolines), object, address))
		return (struct cfi_rule){.kind = CFI_GENERAL};
	if (is_start_code(object, address) ||
	    (object_info(object)->is_go &&
	     matches(go_entries, ARRAY_LENGTH(go_entries), object, address)))
		return (struct cfi_rule){.kind = CFI_OUTERMOST};
	if (matches(fiber_entries, ARRAY_LENGTH(fiber_entries), object, address))
		return (struct cfi_rule){.kind = CFI_FIBER_ENTRY};
	if (matches(clone_tails, ARRAY_LENGTH(clone_tails), object, address))
		return (struct cfi_rule){.kind = CFI_CLONE, .cfa_offset = 8, .return_offset = -8};
	return (struct cfi_rule){.kind = CFI_NONE};
}

/* Where the kernel's struct rt_sigframe keeps the registers, in words from the stack pointer. */
static const uint8_t x86_64_slots[] = {18, 17, 19, 16, 14, 13, 15, 20, 5, 6, 7, 8, 9, 10, 11, 12};
enum {
	X86_64_PC_SLOT = 21,
	AARCH64_X0_SLOT = 39,
	AARCH64_PC_SLOT = AARCH64_X0_SLOT + 32,
};

static struct cfi_value from_sp(struct cfi_row *row, const struct abi *abi,
				enum cfi_recovery recovery, uint64_t slot)
{
	row->operations[row->operation_count] =
		(struct cfi_operation){DW_OP_bregx, abi->sp, slot * abi->word_size};
	return (struct cfi_value){recovery, row->operation_count++, 1};
}

bool known_code_signal_row(struct object *object, uint64_t address, struct cfi_row *row)
{
	if (!matches(signal_trampolines, ARRAY_LENGTH(signal_trampolines), object, address))
		return false;
	const struct abi *abi = abi_of_machine(object_info(object)->machine);
	bool is_x86 = abi == &abi_x86_64;
	*row = (struct cfi_row){.signal_frame = true};
	row->cfa = from_sp(row, abi, CFI_COMPUTED, 0);
	row->return_address =
		from_sp(row, abi, CFI_SAVED_AT, is_x86 ? X86_64_PC_SLOT : AARCH64_PC_SLOT);
	for (unsigned number = 0; number < abi->register_count; number++)
		row->registers[number] =
			from_sp(row, abi, CFI_SAVED_AT,
				is_x86 ? x86_64_slots[number] : AARCH64_X0_SLOT + number);
	return true;
}
