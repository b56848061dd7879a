/* The x86 cases that real programs do not produce on demand, with the test writing the stack. */
#include <linux/perf_event.h>

#include "base/hash.h"
#include "tests/support/fake_thread.h"
#include "tests/support/toolchain.h"
#include "tests/support/unit.h"

enum {
	RAX = 0,
	RBX = 3,
	RBP = 6,
	RSP = 7,
	R15 = 15,
	EBP = 5,
	FAR_FRAME = FAKE_STACK + (1 << 20),
};

static const char program[] =
	"function _start; .cfi_undefined rip; call framed; in_start: hlt; end\n"
	"function framed; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
	"  mov %rsp, %rbp; .cfi_def_cfa_register rbp; push %rbx; mov %edi, %ebx; sub $40, %rsp\n"
	"  call *%rax; in_framed: leave; .cfi_def_cfa rsp, 8; popped: ret; end\n"
	"function leaf; nop; ret; end\n"
	"function plain; call leaf; in_plain: ret; end\n"
	"function saves_rbx; push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
	"  call leaf; in_saves_rbx: ret; end\n"
	"function by_rbx; .cfi_def_cfa rbx, 8; call *%rax; in_by_rbx: ret; end\n"
	"function by_rax; .cfi_def_cfa rax, 8; call *%rax; in_by_rax: ret; end\n"
	"function stuck; .cfi_def_cfa rsp, 0; .cfi_offset rip, 8; call *%rax; in_stuck: ret; end\n"
	/* skip -3 */
	"function loops; .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; nop; end\n"
	/* lit1; lit0; div */
	"function divides; .cfi_escape 0x0f, 3, 0x31, 0x30, 0x1b; nop; end\n"
	/* plus */
	"function underflows; .cfi_escape 0x0f, 1, 0x22; nop; end\n"
	/* rsp + 0; lit3; lit1; bra +1; neg; lit8; swap; mul; plus: that is, rsp + 24 */
	"function computes; .cfi_escape 0x0f, 12, 0x77, 0, 0x33, 0x31, 0x28, 1, 0, 0x1f, 0x38,"
	"  0x16, 0x1e, 0x22; nop; end\n"
	".p2align 4; clone: syscall; cloned: test %rax, %rax; jl 1f; jz 1f; ret; 1: nop\n"
	".p2align 4; nop; trampoline: mov $15, %rax; syscall\n";

static struct fake_thread thread;

/* Called by each test, since only a test can be skipped. */
static void assemble(void)
{
	if (!thread.object)
		fake_thread_init(&thread, "x86_64-linux-gnu-gcc", program);
}

TEST(registers_come_in_the_order_of_any_mask)
{
	assert_int_equal(unwind_perf_mask(EM_X86_64), 0xff01ff);
	/* bx, sp, ip, flags, r15, and a vector register */
	uint64_t mask = 1 << 1 | 1 << 7 | 1 << 8 | 1 << 9 | 1 << 23 | 1ULL << 32;
	uint64_t values[] = {11, 22, 33, 44, 55, 66};
	struct unwind_registers registers;
	unwind_registers_from_perf(&registers, EM_X86_64, PERF_SAMPLE_REGS_ABI_64, mask, values);
	assert_int_equal(registers.known, 1 << RBX | 1 << RSP | 1 << R15);
	assert_int_equal(registers.values[RBX], 11);
	assert_int_equal(registers.values[RSP], 22);
	assert_int_equal(registers.pc, 33);
	assert_int_equal(registers.values[R15], 55);

	unwind_registers_from_perf(&registers, EM_X86_64, PERF_SAMPLE_REGS_ABI_NONE, mask, NULL);
	struct unwind_result result =
		unwind_stack(&(struct unwind_input){.registers = &registers}, NULL, 0);
	assert_int_equal(result.stop, UNWIND_NO_REGISTERS);
	assert_int_equal(result.count, 0);
}

TEST(a_register_saved_by_an_inner_frame_is_restored_when_needed)
{
	assemble();
	fake_interrupt(&thread, "leaf");
	fake_set(&thread, RBX, 1);
	fake_store_label(&thread, 0, "in_saves_rbx");
	fake_store(&thread, 8, FAKE_STACK + 96);
	fake_store_label(&thread, 16, "in_by_rbx");
	fake_store_label(&thread, 96, "in_saves_rbx");
	fake_store(&thread, 104, FAKE_STACK + 200);
	fake_store_label(&thread, 112, "in_by_rbx");
	fake_store_label(&thread, 200, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE,
		    "leaf in_saves_rbx-1 in_by_rbx-1 in_saves_rbx-1 in_by_rbx-1 in_start-1");
}

TEST(the_abi_decides_about_registers_that_the_cfi_does_not_mention)
{
	assemble();
	fake_interrupt(&thread, "leaf");
	fake_set(&thread, RAX, FAKE_STACK + 64);
	fake_set(&thread, RBX, FAKE_STACK + 64);
	fake_set(&thread, RBP, 0);
	fake_store_label(&thread, 64, "in_start");
	fake_store_label(&thread, 0, "in_by_rbx");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf in_by_rbx-1 in_start-1");
	fake_store_label(&thread, 0, "in_by_rax");
	fake_expect(&thread, UNWIND_LOST_REGISTER, "leaf in_by_rax-1");
}

TEST(an_epilogue_has_already_popped_the_frame_pointer)
{
	assemble();
	fake_interrupt(&thread, "popped");
	fake_set(&thread, RBP, FAKE_STACK + 32);
	fake_store_label(&thread, 0, "in_framed");
	fake_store_label(&thread, 40, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "popped in_framed-1 in_start-1");
}

TEST(expressions_are_evaluated_and_bad_ones_stop_the_walk)
{
	assemble();
	const char *const bad[] = {"loops", "divides", "underflows"};
	for (size_t i = 0; i < ARRAY_LENGTH(bad); i++) {
		fake_interrupt(&thread, bad[i]);
		fake_expect(&thread, UNWIND_BAD_RULE, bad[i]);
	}
	fake_interrupt(&thread, "computes");
	fake_store_label(&thread, 16, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "computes in_start-1");
}

TEST(every_walk_ends_with_its_reason)
{
	assemble();
	fake_interrupt(&thread, "leaf");
	fake_expect(&thread, UNWIND_STACK_ENDED, "leaf");
	fake_store(&thread, 0, 0);
	fake_expect(&thread, UNWIND_UNMAPPED, "leaf");
	fake_store_label(&thread, 0, "in_stuck");
	fake_store_label(&thread, 16, "in_stuck");
	fake_expect(&thread, UNWIND_BAD_RULE, "leaf in_stuck-1");
	for (size_t i = 0; i < FAKE_FRAMES_MAX; i++)
		fake_store_label(&thread, 8 * i, "in_plain");
	fake_unwind(&thread);
	assert_int_equal(thread.result.stop, UNWIND_TOO_DEEP);
	assert_int_equal(thread.result.count, FAKE_FRAMES_MAX);

	/* A frame pointer of zero does not prove that this is the first frame. */
	fake_interrupt(&thread, "jit");
	fake_set(&thread, RBP, 0);
	fake_store(&thread, 64, 0);
	fake_expect(&thread, UNWIND_NO_RULE, "jit");
}

TEST(clone_returns_to_the_parent_and_starts_the_child)
{
	assemble();
	fake_interrupt(&thread, "cloned");
	fake_store_label(&thread, 0, "in_start");
	fake_set(&thread, RAX, 1234);
	fake_expect(&thread, UNWIND_COMPLETE, "cloned in_start-1");
	fake_set(&thread, RAX, 0);
	fake_expect(&thread, UNWIND_COMPLETE, "cloned");
}

TEST(a_signal_trampoline_needs_no_cfi)
{
	assemble();
	fake_interrupt(&thread, "leaf");
	fake_store_label(&thread, 0, "trampoline");
	fake_store(&thread, 8 + 128, FAKE_STACK + 1000); /* rbx */
	fake_store(&thread, 8 + 160, FAKE_STACK + 900);	 /* rsp */
	fake_store_label(&thread, 8 + 168, "by_rbx");
	fake_store_label(&thread, 1000, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf trampoline by_rbx in_start-1");
}

TEST(a_missing_frame_pointer_comes_from_the_prologue_or_a_scan)
{
	assemble();
	/* A dead record lies among the locals. The prologue puts the live one 48 bytes above sp. */
	fake_interrupt(&thread, "leaf");
	fake_store_label(&thread, 0, "in_framed");
	fake_store_label(&thread, 24, "in_start");
	fake_store_label(&thread, 8 + 48 + 8, "in_framed");
	fake_store(&thread, 8 + 48, FAKE_STACK + 120);
	fake_store_label(&thread, 128, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf in_framed-1 in_framed-1 in_start-1");
	assert_int_equal(thread.result.guesses, 1 << UNWIND_GUESS_FRAME_POINTER);

	/* After alloca(), the scan passes a return from a call to another function. */
	fake_interrupt(&thread, "leaf");
	fake_store_label(&thread, 0, "in_framed");
	fake_store_label(&thread, 104, "in_plain");
	fake_store_label(&thread, 112, "in_start");
	fake_store_label(&thread, 400, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf in_framed-1 in_start-1");

	fake_interrupt(&thread, "in_framed");
	fake_store(&thread, 400, 0);
	fake_expect(&thread, UNWIND_LOST_REGISTER, "in_framed");
	assert_int_equal(thread.result.guesses, 0);
}

/* Two frames are in the copy, and the second one's record lies beyond it. */
static void outgrow_the_copy(const char *chain)
{
	fake_interrupt(&thread, "in_framed");
	fake_set(&thread, RBP, FAKE_STACK + 16);
	fake_store(&thread, 16, FAR_FRAME);
	fake_store_label(&thread, 24, "in_framed");
	fake_chain(&thread, chain);
}

TEST(the_kernels_chain_is_followed_only_while_it_can_be_right)
{
	assemble();
	outgrow_the_copy("in_framed in_framed jit in_framed in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "in_framed in_framed-1 jit-1 in_framed-1 in_start-1");
	/* The depth limit. */
	outgrow_the_copy("in_framed in_framed in_framed");
	fake_expect(&thread, UNWIND_CHAIN_ENDED, "in_framed in_framed-1 in_framed-1");
	/* A function with no record hides its caller, though the chain goes on to the entry. */
	outgrow_the_copy("in_framed in_framed in_plain in_start");
	fake_expect(&thread, UNWIND_CHAIN_ENDED, "in_framed in_framed-1 in_plain-1");
	/* It disagrees with the copy. */
	outgrow_the_copy("in_framed in_plain in_start");
	fake_expect(&thread, UNWIND_STACK_ENDED, "in_framed in_framed-1");
	/* The copy ends in a function with no record. */
	outgrow_the_copy("in_framed in_plain in_start");
	fake_store_label(&thread, 24, "in_plain");
	fake_expect(&thread, UNWIND_STACK_ENDED, "in_framed in_plain-1");
}

TEST(a_chain_alone_is_complete_only_at_the_entry)
{
	assemble();
	fake_interrupt(&thread, "leaf");
	thread.registers = (struct unwind_registers){0};
	fake_chain(&thread, "leaf in_framed");
	fake_expect(&thread, UNWIND_CHAIN_ENDED, "leaf in_framed-1");
	fake_chain(&thread, "in_start in_plain");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf in_framed-1 in_start-1");
}

TEST(any_stack_and_registers_give_a_bounded_walk)
{
	assemble();
	uint64_t code = fake_address(&thread, "_start");
	uint64_t size = fake_address(&thread, "trampoline") + 9 - code;
	for (uint64_t seed = 0, round = 0; round < 3000; round++) {
		fake_interrupt(&thread, "leaf");
		thread.registers.pc = code + round % size;
		for (size_t i = 0; i < 64; i++) {
			uint64_t random = hash_u64(seed++);
			uint64_t kinds[] = {random, code + random % size,
					    FAKE_STACK + random % 64 * 8};
			uint64_t word = kinds[(random >> 32) % ARRAY_LENGTH(kinds)];
			fake_store(&thread, 8 * i, word);
			if (i <= R15 && i != RSP && random >> 62)
				fake_set(&thread, (unsigned)i, word);
		}
		fake_unwind(&thread);
		assert_in_range(thread.result.count, 1, FAKE_FRAMES_MAX);
		assert_in_range(thread.result.stop, 0, UNWIND_STOP_COUNT - 1);
	}
}

TEST(a_32_bit_task_has_short_words)
{
	static struct fake_thread narrow;
	fake_thread_init(&narrow, "x86_64-linux-gnu-gcc -m32",
			 "function _start; .cfi_undefined eip; call bare; in_start: hlt; end\n"
			 "bare: push %ebp; mov %esp, %ebp; call leaf; in_bare: leave; ret\n"
			 "function leaf; push %ebp; .cfi_def_cfa_offset 8; .cfi_offset ebp, -8\n"
			 "  in_leaf: pop %ebp; ret; end\n");
	fake_interrupt(&narrow, "in_leaf");
	fake_set(&narrow, EBP, 1);
	fake_store(&narrow, 0, FAKE_STACK + 20);
	fake_store_label(&narrow, 4, "in_bare");
	fake_store_label(&narrow, 24, "in_start");
	fake_expect(&narrow, UNWIND_COMPLETE, "in_leaf in_bare-1 in_start-1");
	fake_thread_deinit(&narrow);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(registers_come_in_the_order_of_any_mask),
		cmocka_unit_test(a_register_saved_by_an_inner_frame_is_restored_when_needed),
		cmocka_unit_test(the_abi_decides_about_registers_that_the_cfi_does_not_mention),
		cmocka_unit_test(an_epilogue_has_already_popped_the_frame_pointer),
		cmocka_unit_test(expressions_are_evaluated_and_bad_ones_stop_the_walk),
		cmocka_unit_test(every_walk_ends_with_its_reason),
		cmocka_unit_test(clone_returns_to_the_parent_and_starts_the_child),
		cmocka_unit_test(a_signal_trampoline_needs_no_cfi),
		cmocka_unit_test(a_missing_frame_pointer_comes_from_the_prologue_or_a_scan),
		cmocka_unit_test(the_kernels_chain_is_followed_only_while_it_can_be_right),
		cmocka_unit_test(a_chain_alone_is_complete_only_at_the_entry),
		cmocka_unit_test(any_stack_and_registers_give_a_bounded_walk),
		cmocka_unit_test(a_32_bit_task_has_short_words),
	};
	int failures = cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
	fake_thread_deinit(&thread);
	return failures;
}
