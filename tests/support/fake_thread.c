#include "tests/support/fake_thread.h"

#include "object/abi.h"
#include "tests/support/toolchain.h"
#include "tests/support/tracee.h"
#include "tests/support/unit.h"

void fake_thread_init(struct fake_thread *thread, const char *compiler, const char *source)
{
	toolchain_write("macros.s",
			".macro function name\n.p2align 4\n\\name: .cfi_startproc\n.endm\n"
			".macro end\n.cfi_endproc\n.endm\n.globl _start\n.text\n");
	toolchain_write("source.s", source);
	toolchain_run(
		"cat macros.s source.s | %s -nostdlib -static -Wl,--eh-frame-hdr -x assembler - -o fake",
		compiler);
	*thread = (struct fake_thread){.object = toolchain_open("fake")};
	thread->rules = rule_cache_create(thread->object);
	assert_non_null(thread->rules);
}

void fake_thread_deinit(struct fake_thread *thread)
{
	rule_cache_destroy(thread->rules);
	object_destroy(thread->object);
}

uint64_t fake_address(const struct fake_thread *thread, const char *label)
{
	return strcmp(label, "jit") ? FAKE_LOAD_BIAS + toolchain_symbol(thread->object, label)
				    : FAKE_JIT + 16;
}

static uint16_t host_machine(const struct fake_thread *thread)
{
	return object_info(thread->object)->machine == EM_386
		       ? EM_X86_64
		       : object_info(thread->object)->machine;
}

void fake_interrupt(struct fake_thread *thread, const char *label)
{
	*thread = (struct fake_thread){.object = thread->object, .rules = thread->rules};
	unwind_registers_from_syscall(&thread->registers, host_machine(thread),
				      object_info(thread->object)->is_64_bit, FAKE_STACK,
				      fake_address(thread, label), NULL);
}

void fake_set(struct fake_thread *thread, unsigned number, uint64_t value)
{
	thread->registers.values[number] = value;
	thread->registers.known |= 1U << number;
}

void fake_store(struct fake_thread *thread, size_t offset, uint64_t value)
{
	size_t size = abi_of_machine(object_info(thread->object)->machine)->word_size;
	assert_true(offset + size <= sizeof(thread->stack));
	memcpy(thread->stack + offset, &value, size);
	thread->stack_size = MAX(thread->stack_size, offset + size);
}

void fake_store_label(struct fake_thread *thread, size_t offset, const char *label)
{
	fake_store(thread, offset, fake_address(thread, label));
}

static size_t parse_labels(const struct fake_thread *thread, const char *labels,
			   uint64_t *addresses)
{
	size_t count = 0;
	AUTO_FREE char *copy = strdup(labels);
	for (char *rest = copy, *label; (label = strsep(&rest, " ")); count++) {
		char *minus = strchr(label, '-');
		if (minus)
			*minus = 0;
		addresses[count] = fake_address(thread, label) - (minus != NULL);
	}
	return count;
}

void fake_chain(struct fake_thread *thread, const char *labels)
{
	thread->chain_length += parse_labels(thread, labels, thread->chain + thread->chain_length);
}

bool fake_find(void *context, uint64_t address, struct unwind_site *site)
{
	const struct fake_thread *thread = context;
	uint8_t byte;
	if (!object_read_code(thread->object, address - FAKE_LOAD_BIAS, &byte, 1))
		return address - FAKE_JIT < 4096;
	rule_cache_find(thread->rules, address - FAKE_LOAD_BIAS, site);
	site->tag = (uint32_t)site->address;
	if (thread->is_generated && site->rule.kind == CFI_NONE)
		*site = (struct unwind_site){.address = address};
	return true;
}

static size_t read_code(void *context, uint64_t address, uint8_t bytes[UNWIND_CODE_WINDOW])
{
	const struct fake_thread *thread = context;
	return object_read_code(thread->object, address - FAKE_LOAD_BIAS, bytes,
				UNWIND_CODE_WINDOW);
}

void fake_unwind(struct fake_thread *thread)
{
	/* An exact copy, so that a sanitizer sees any read past its end. */
	AUTO_FREE void *stack = malloc(MAX(thread->stack_size, 1));
	assert_non_null(stack);
	struct unwind_input input = {
		.registers = &thread->registers,
		.stack = stack ? memcpy(stack, thread->stack, thread->stack_size) : NULL,
		.stack_size = thread->stack_size,
		.chain = thread->chain,
		.chain_length = thread->chain_length,
		.machine = host_machine(thread),
		.read_code = read_code,
		.find = fake_find,
		.context = thread};
	thread->result = tracee_unwind_both_ways(&input, thread->frames, FAKE_FRAMES_MAX);
}

void fake_expect(struct fake_thread *thread, enum unwind_stop stop, const char *labels)
{
	uint64_t expected[FAKE_FRAMES_MAX];
	size_t count = parse_labels(thread, labels, expected);
	fake_unwind(thread);
	bool same = thread->result.stop == stop && thread->result.count == count;
	for (size_t i = 0; same && i < count; i++)
		same = thread->frames[i].pc == expected[i];
	if (!same)
		fail_msg("expected %s with '%s', got %s with %u frames", unwind_stop_name(stop),
			 labels, unwind_stop_name(thread->result.stop), thread->result.count);
}
