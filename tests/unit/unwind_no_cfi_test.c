/* x86-64 code without CFI, in a file or generated: where its frame pointer must not be followed. */
#include "tests/support/fake_thread.h"
#include "tests/support/toolchain.h"
#include "tests/support/unit.h"

enum {
	RBP = 6,
	OUTER_RECORD = 96, /* from sp */
};

static const char program[] =
	"function _start; .cfi_undefined rip; call outer; in_start: hlt; end\n"
	"function outer; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
	"  mov %rsp, %rbp; .cfi_def_cfa_register rbp; call *%rax; in_outer: leave; ret; end\n"
	"function leaf; nop; ret; end\n"
	"function plain; call outer; in_plain: ret; end\n"
	".fill 128, 1, 0xcc\n"
	"no_record: sub $8, %rsp; call leaf; in_no_record: call leaf; hlt\n"
	"trampoline: sub $8, %rsp; call *%rax; in_trampoline: add $8, %rsp; ret\n"
	/* A method as HotSpot compiles it, and then a leaf method. */
	"check: cmp 8(%rsi), %eax; jne leaf; bang: mov %eax, -0x14000(%rsp); push %rbp\n"
	"  pushed: mov %rsp, %rbp; sub $32, %rsp; body: inc %eax; add $32, %rsp; pop %rbp\n"
	"  poll: cmp 0x340(%r15), %rsp; ja leaf; ret\n"
	"small: sub $24, %rsp; lowered: mov %rbp, 16(%rsp); {load} mov %rsp, %rbp\n"
	"  half_set: add $16, %rbp; hlt\n"
	"dispatch: mov 8(%rsi), %eax; jmp 1f; .fill 300, 1, 0xcc; 1: jmp *0x40(%rbx)\n"
	"switch: add %rcx, %rax; jmp *%rax\n"
	"table: jmp *(%r10, %rbx, 8)\n"
	"never_returns: call leaf; after_the_end: push %rbp; mov %rsp, %rbp; hlt\n"
	"push %rbp; jmp *%rbx; boost_end: xor %rdi, %rdi; call leaf; hlt\n";

static struct fake_thread thread;

/* The thread is at `label`, and fp points to the record of outer(), which _start called. */
static void start_at(const char *label, bool is_generated)
{
	if (!thread.object)
		fake_thread_init(&thread, "x86_64-linux-gnu-gcc", program);
	fake_interrupt(&thread, label);
	thread.is_generated = is_generated;
	fake_set(&thread, RBP, FAKE_STACK + OUTER_RECORD);
	fake_store_label(&thread, OUTER_RECORD + 8, "in_start");
}

static void expect_outer_as_caller(const char *label)
{
	char labels[64];
	(void)snprintf(labels, sizeof(labels), "%s in_outer-1 in_start-1", label);
	fake_expect(&thread, UNWIND_COMPLETE, labels);
	assert_int_equal(thread.result.guesses, 0);
}

TEST(prologues_epilogues_and_stubs_keep_their_caller)
{
	const struct {
		const char *label;
		size_t return_slot;
	} places[] = {{"check", 0}, {"bang", 0},     {"pushed", 8},  {"poll", 0},
		      {"small", 0}, {"lowered", 24}, {"dispatch", 0}};
	for (int is_generated = 0; is_generated < 2; is_generated++) {
		for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
			start_at(places[i].label, is_generated);
			fake_store_label(&thread, places[i].return_slot, "in_outer");
			expect_outer_as_caller(places[i].label);
		}
		start_at("half_set", is_generated);
		fake_set(&thread, RBP, FAKE_STACK);
		fake_store(&thread, 16, FAKE_STACK + OUTER_RECORD);
		fake_store_label(&thread, 24, "in_outer");
		expect_outer_as_caller("half_set");
	}
}

/* Points fp to a record at `offset`, which leads to outer(). */
static void store_record(size_t offset)
{
	fake_set(&thread, RBP, FAKE_STACK + offset);
	fake_store(&thread, offset, FAKE_STACK + OUTER_RECORD);
	fake_store_label(&thread, offset + 8, "in_outer");
}

TEST(a_stale_return_address_does_not_mislead_a_function_that_has_a_frame)
{
	const char *const labels[] = {"body", "switch", "table"};
	for (size_t i = 0; i < ARRAY_LENGTH(labels); i++) {
		start_at(labels[i], true);
		fake_store_label(&thread, 0, "in_trampoline");
		store_record(32);
		expect_outer_as_caller(labels[i]);
	}
	start_at("leaf", true);
	fake_store_label(&thread, 0, "after_the_end");
	fake_store_label(&thread, 8, "in_trampoline");
	store_record(32);
	fake_expect(&thread, UNWIND_COMPLETE, "leaf after_the_end-1 in_outer-1 in_start-1");
}

TEST(a_generated_trampoline_does_not_skip_its_caller)
{
	start_at("leaf", true);
	fake_store_label(&thread, 0, "in_trampoline");
	fake_store_label(&thread, 16, "in_outer");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf in_trampoline-1 in_outer-1 in_start-1");
}

TEST(the_record_of_a_frame_further_out_is_not_followed)
{
	for (int is_generated = 0; is_generated < 2; is_generated++) {
		start_at("in_no_record", is_generated);
		fake_store_label(&thread, OUTER_RECORD + 8, "in_plain");
		fake_store_label(&thread, OUTER_RECORD + 16, "in_start");
		fake_expect(&thread, UNWIND_NO_RULE, "in_no_record");
	}
}

TEST(the_kernels_chain_ends_at_code_that_has_no_record)
{
	const char *const cases[][2] = {
		{"in_outer in_no_record in_start", "in_outer in_no_record-1"},
		{"in_outer in_trampoline in_start", "in_outer in_trampoline-1"}};
	for (int is_generated = 0; is_generated < 2; is_generated++) {
		start_at("in_outer", is_generated);
		fake_set(&thread, RBP, FAKE_STACK + (1 << 20));
		fake_chain(&thread, cases[is_generated][0]);
		fake_expect(&thread, UNWIND_CHAIN_ENDED, cases[is_generated][1]);
	}
}

TEST(a_fiber_is_complete_at_its_entry)
{
	start_at("leaf", false);
	fake_store_label(&thread, 0, "boost_end");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf boost_end");
	thread.registers = (struct unwind_registers){0};
	fake_chain(&thread, "leaf boost_end in_start");
	fake_expect(&thread, UNWIND_COMPLETE, "leaf boost_end");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(prologues_epilogues_and_stubs_keep_their_caller),
		cmocka_unit_test(
			a_stale_return_address_does_not_mislead_a_function_that_has_a_frame),
		cmocka_unit_test(a_generated_trampoline_does_not_skip_its_caller),
		cmocka_unit_test(the_record_of_a_frame_further_out_is_not_followed),
		cmocka_unit_test(the_kernels_chain_ends_at_code_that_has_no_record),
		cmocka_unit_test(a_fiber_is_complete_at_its_entry),
	};
	int failures = cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
	fake_thread_deinit(&thread);
	return failures;
}
