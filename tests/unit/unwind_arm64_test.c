/* The arm64 cases, on cross-built code, with the test writing the stack. */
#include <linux/perf_event.h>

#include "tests/support/fake_thread.h"
#include "tests/support/toolchain.h"
#include "tests/support/unit.h"

enum {
	FP = 29,
	LR = 30,
	SP = 31,
	SIGNAL_X0 = 312, /* the offset of the registers in the kernel's signal frame */
};

#define SIGNATURE 0x003f000000000000ULL

static const char program[] =
	".arch armv8.3-a\n"
	".macro push_record size; stp x29, x30, [sp, -\\size]!; .cfi_def_cfa_offset \\size\n"
	"  .cfi_offset x29, -\\size; .cfi_offset x30, 8 - \\size; mov x29, sp; .endm\n"
	"function _start; .cfi_undefined x30; bl framed; in_start: nop; end\n"
	"function framed; push_record 48; blr x0; in_framed: ldp x29, x30, [sp], 48\n"
	"  .cfi_def_cfa_offset 0; popped: ret; end\n"
	"function signs; paciasp; .cfi_negate_ra_state; push_record 16; blr x0; in_signs: nop; end\n"
	"function leaf; nop; ret; end\n"
	"function no_record; str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16\n"
	"  bl bare; in_no_record: nop; end\n"
	"function waits; push_record 32; bl framed; bl leaf; in_waits: nop; end\n"
	"function calls_waits; push_record 16; bl waits; in_calls_waits: nop; end\n"
	"function resolver; nop; .cfi_rel_offset x30, 8; in_resolver: nop; end\n"
	"function calls_bare; push_record 32; bl bare_leaf; in_calls_bare: nop; end\n"
	"bare_leaf: nop; in_bare_leaf: nop; ret\n"
	"bare: stp x29, x30, [sp, -80]!; mov x29, sp; bl leaf; in_bare: nop; ret\n"
	"stub: adrp x16, leaf; in_stub: ldr x17, [x16, 8]; add x16, x16, 8; br x17\n"
	"b leaf; context_end: nop; mov x0, x19; cbnz x0, leaf; b leaf\n"
	"ret; boost_end: mov x0, 0; bl leaf\n"
	"nop; trampoline: mov x8, 139; svc 0\n";

static struct fake_thread thread;

/* Called by each test, since only a test can be skipped. */
static void assemble(void)
{
	if (!thread.object)
		fake_thread_init(&thread, "aarch64-linux-gnu-gcc", program);
}

/* The thread is at `label`, with a return address in the link register. */
static void call(const char *label, const char *from)
{
	fake_interrupt(&thread, label);
	fake_set(&thread, LR, fake_address(&thread, from));
	fake_set(&thread, FP, FAKE_STACK);
}

TEST(registers_come_in_perfs_order)
{
	assert_int_equal(unwind_perf_mask(EM_AARCH64), (1ULL << 33) - 1);
	uint64_t values[] = {11, 22, 33};
	struct unwind_registers registers;
	unwind_registers_from_perf(&registers, EM_AARCH64, PERF_SAMPLE_REGS_ABI_64, 7ULL << LR,
				   values);
	assert_int_equal(registers.known, 3U << LR);
	assert_int_equal(registers.values[LR], 11);
	assert_int_equal(registers.values[SP], 22);
	assert_int_equal(registers.pc, 33);
}

TEST(a_32_bit_task_gives_only_its_pc)
{
	assemble();
	uint64_t pc = fake_address(&thread, "leaf");
	unwind_registers_from_perf(&thread.registers, EM_AARCH64, PERF_SAMPLE_REGS_ABI_32,
				   1ULL << 32, &pc);
	fake_expect(&thread, UNWIND_UNSUPPORTED_CPU, "leaf");
}

TEST(a_leaf_a_stub_and_an_epilogue_return_through_the_link_register)
{
	assemble();
	call("leaf", "in_framed");
	fake_store_label(&thread, 8, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf in_framed-1 in_start-1");
	thread.registers.pc = fake_address(&thread, "in_stub");
	fake_expect(&thread, UNWIND_COMPLETE, "in_stub in_framed-1 in_start-1");
	assert_int_equal(thread.result.guesses, 0);
	thread.registers.pc = fake_address(&thread, "popped");
	fake_expect(&thread, UNWIND_COMPLETE, "popped in_framed-1 in_start-1");
}

TEST(the_link_register_serves_only_once)
{
	assemble();
	call("leaf", "in_framed");
	fake_set(&thread, LR, fake_address(&thread, "leaf") + 4);
	fake_unwind(&thread);
	assert_int_equal(thread.result.count, 2);
	assert_int_not_equal(thread.result.stop, UNWIND_COMPLETE);
}

TEST(signed_return_addresses_are_stripped)
{
	assemble();
	call("leaf", "in_signs");
	fake_store(&thread, 8, fake_address(&thread, "in_signs") | SIGNATURE);
	fake_store(&thread, 24, fake_address(&thread, "in_start") | SIGNATURE);
	fake_expect(&thread, UNWIND_COMPLETE, "leaf in_signs-1 in_signs-1 in_start-1");
}

TEST(cfi_resumes_after_a_record_that_is_not_at_the_top_of_its_frame)
{
	assemble();
	/* The link register is stale: it points into the function itself. */
	call("in_bare", "in_bare");
	fake_store(&thread, 0, FAKE_STACK + 80);
	fake_store_label(&thread, 8, "in_framed");
	fake_store_label(&thread, 88, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "in_bare in_framed-1 in_start-1");
}

TEST(a_caller_with_no_record_is_found_by_a_scan)
{
	assemble();
	call("in_bare", "in_bare");
	fake_store_label(&thread, 8, "in_no_record");
	fake_store_label(&thread, 80, "in_framed");
	fake_store_label(&thread, 104, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "in_bare in_no_record-1 in_framed-1 in_start-1");
	assert_int_equal(thread.result.guesses, 1 << UNWIND_GUESS_RETURN_ADDRESS);
}

TEST(the_resolver_pops_what_the_plt_pushed)
{
	assemble();
	call("resolver", "stub");
	fake_store_label(&thread, 8, "in_framed");
	fake_store_label(&thread, 24, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "resolver in_framed-1 in_start-1");
	call("in_resolver", "stub");
	fake_store_label(&thread, 8, "in_framed");
	fake_store_label(&thread, 24, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "in_resolver in_framed-1 in_start-1");
}

TEST(a_snapshot_finds_the_caller_of_a_leaf_from_the_next_record)
{
	assemble();
	fake_interrupt(&thread, "leaf");
	fake_store_label(&thread, 8, "in_calls_waits");
	fake_store_label(&thread, 40, "in_framed");
	fake_store_label(&thread, 56, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE,
		    "leaf in_waits-1 in_calls_waits-1 in_framed-1 in_start-1");
	assert_int_equal(thread.result.guesses, 1 << UNWIND_GUESS_RETURN_ADDRESS);
	/* An indirect call does not say who was called. */
	fake_store_label(&thread, 8, "in_framed");
	fake_expect(&thread, UNWIND_LOST_REGISTER, "leaf");
}

TEST(a_leaf_with_no_cfi_does_not_lose_its_caller)
{
	assemble();
	call("in_bare_leaf", "in_calls_bare");
	fake_store_label(&thread, 8, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "in_bare_leaf in_calls_bare-1 in_start-1");
}

TEST(a_signal_frame_restores_the_link_register)
{
	assemble();
	call("leaf", "trampoline");
	fake_store_label(&thread, SIGNAL_X0 + 8 * LR, "in_framed");
	fake_store(&thread, SIGNAL_X0 + 8 * SP, FAKE_STACK + 1024);
	fake_store_label(&thread, SIGNAL_X0 + 8 * (SP + 1), "leaf");
	fake_store_label(&thread, 1032, "in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf trampoline leaf in_framed-1 in_start-1");
}

TEST(the_kernels_chain_lacks_a_leafs_caller_and_still_joins)
{
	assemble();
	call("leaf", "in_framed");
	fake_store(&thread, 0, FAKE_STACK + 48);
	fake_store_label(&thread, 8, "in_signs");
	fake_chain(&thread, "leaf in_signs in_framed in_start");
	thread.chain[2] |= SIGNATURE;
	fake_expect(&thread, UNWIND_COMPLETE, "leaf in_framed-1 in_signs-1 in_framed-1 in_start-1");
}

TEST(a_fiber_is_complete_at_its_entry)
{
	assemble();
	call("leaf", "context_end");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf context_end");
	call("leaf", "boost_end");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf boost_end");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(registers_come_in_perfs_order),
		cmocka_unit_test(a_32_bit_task_gives_only_its_pc),
		cmocka_unit_test(a_leaf_a_stub_and_an_epilogue_return_through_the_link_register),
		cmocka_unit_test(the_link_register_serves_only_once),
		cmocka_unit_test(signed_return_addresses_are_stripped),
		cmocka_unit_test(cfi_resumes_after_a_record_that_is_not_at_the_top_of_its_frame),
		cmocka_unit_test(a_caller_with_no_record_is_found_by_a_scan),
		cmocka_unit_test(the_resolver_pops_what_the_plt_pushed),
		cmocka_unit_test(a_snapshot_finds_the_caller_of_a_leaf_from_the_next_record),
		cmocka_unit_test(a_leaf_with_no_cfi_does_not_lose_its_caller),
		cmocka_unit_test(a_signal_frame_restores_the_link_register),
		cmocka_unit_test(the_kernels_chain_lacks_a_leafs_caller_and_still_joins),
		cmocka_unit_test(a_fiber_is_complete_at_its_entry),
	};
	int failures = cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
	fake_thread_deinit(&thread);
	return failures;
}
