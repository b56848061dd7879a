/*
 * Steps through real programs, keeps the true call chain by watching calls and returns, and unwinds
 * at every instruction: in each prologue, epilogue, PLT stub and signal trampoline.
 */
#include <inttypes.h>

#include "base/id_map.h"
#include "tests/support/toolchain.h"
#include "tests/support/tracee.h"
#include "tests/support/unit.h"

enum {
	DEPTH_MAX = 128,
	CALL_SIZE_MAX = 8,
	PUSHED_BY_CALL = UNWIND_HOST_MACHINE == EM_X86_64 ? 8 : 0,
};

#define ROUTES                                                                              \
	"plain", "recursion", "callback", "allocation", "realignment", "signalled", "vdso", \
		"binding", "thread", "vforking", "framed", "frameless"

struct true_frame {
	uint64_t shown;	 /* what the unwinder should give */
	uint64_t resume; /* the frame ends when the pc is here... */
	uint64_t sp;	 /* ...with this sp, if it is known */
};

struct run {
	struct tracee tracee;
	struct true_frame callers[DEPTH_MAX];
	size_t depth;
	size_t steps;
	size_t wrong;
	size_t wrong_snapshots;
	size_t guessed_snapshots;
	/*
	 * The vdso reads the clock again whenever a timer tick came in between. Unwinding at each
	 * instruction can take longer than a tick, and would then keep it in that loop for ever. So
	 * each place in the vdso is checked only once.
	 */
	struct id_map checked_in_vdso;
};

static void enter(struct run *run, struct true_frame frame)
{
	assert_true(run->depth < DEPTH_MAX);
	run->callers[run->depth++] = frame;
}

static bool step(struct run *run)
{
	struct tracee *tracee = &run->tracee;
	uint64_t pc = tracee->registers.pc;
	uint64_t sp = tracee->sp;
	bool enters_handler = tracee->pending_signal;
	if (!tracee_step(tracee))
		return false;
	uint64_t link = tracee->link;
	const struct true_frame *top = run->depth ? &run->callers[run->depth - 1] : NULL;
	bool jumped = tracee->registers.pc - pc > link - pc;
	if (enters_handler) {
		enter(run, (struct true_frame){pc, pc, sp});
		enter(run, (struct true_frame){link, link, tracee->sp + PUSHED_BY_CALL});
	} else if (top && tracee->registers.pc == top->resume &&
		   (!top->sp || top->sp == tracee->sp)) {
		run->depth--;
	} else if (tracee->sp == sp - PUSHED_BY_CALL && link > pc && jumped &&
		   link - pc <= (PUSHED_BY_CALL ? CALL_SIZE_MAX : 4)) {
		enter(run, (struct true_frame){link - 1, link, sp});
	}
	return true;
}

static uint64_t place_of(const struct tracee *tracee)
{
	return tracee->registers.pc ^ hash_u64(tracee->sp);
}

static bool unwinds_truly(struct run *run, const struct unwind_registers *registers,
			  uint32_t *guesses)
{
	struct unwind_frame frames[DEPTH_MAX];
	struct unwind_result result = tracee_unwind(&run->tracee, registers, frames, DEPTH_MAX);
	*guesses = result.guesses;
	bool same = result.stop == UNWIND_COMPLETE && result.count == run->depth + 1;
	for (size_t i = 1; same && i < result.count; i++) {
		const struct true_frame *caller = &run->callers[run->depth - i];
		same = frames[i].pc == caller->shown &&
		       (!caller->sp || frames[i].sp == caller->sp ||
			(!frames[i].sp && UNWIND_HOST_MACHINE == EM_AARCH64));
	}
	assert_int_equal(frames[0].sp, run->tracee.sp);
	const struct tracee_mapping *mapping = &run->tracee.mappings.items[frames[0].tag];
	if (!strcmp(mapping->name, "[vdso]"))
		assert_int_equal(id_map_set(&run->checked_in_vdso, place_of(&run->tracee), 0), 0);
	if (!same && run->wrong + run->wrong_snapshots < 20)
		print_message("%s at %s+%#" PRIx64 ": %s with %u frames of %zu\n",
			      registers == &run->tracee.registers ? "sample" : "snapshot",
			      mapping->name, frames[0].pc + mapping->bias,
			      unwind_stop_name(result.stop), result.count, run->depth + 1);
	return same;
}

/* As if the thread were blocked in this system call. */
static void check_snapshot(struct run *run)
{
	const struct unwind_registers *all = &run->tracee.registers;
	uint64_t arguments[UNWIND_SYSCALL_ARGUMENTS] = {all->values[5]}; /* vfork() uses rdi */
	struct unwind_registers few;
	unwind_registers_from_syscall(&few, UNWIND_HOST_MACHINE, true, run->tracee.sp, all->pc,
				      arguments);
	uint32_t guesses;
	run->wrong_snapshots += !unwinds_truly(run, &few, &guesses);
	run->guessed_snapshots += guesses >> UNWIND_GUESS_FRAME_POINTER & 1;
}

static void step_to_the_end(struct run *run)
{
	do {
		uint32_t guesses;
		if (id_map_find(&run->checked_in_vdso, place_of(&run->tracee)))
			continue;
		run->steps++;
		run->wrong += !unwinds_truly(run, &run->tracee.registers, &guesses);
		/* On arm64 a snapshot lacks the link register, which most wrappers never save. */
		if (UNWIND_HOST_MACHINE == EM_X86_64 && tracee_is_at_syscall(&run->tracee))
			check_snapshot(run);
	} while (step(run));
	tracee_deinit(&run->tracee);
	id_map_deinit(&run->checked_in_vdso);
	assert_true(run->steps > 1000);
	assert_int_equal(run->wrong, 0);
	assert_int_equal(run->wrong_snapshots, 0);
}

static void start(struct run *run, const char *compiler)
{
	toolchain_run(
		"%s -D_GNU_SOURCE -pthread -I\"$ROOT\" \"$ROOT/tests/workloads/call_chains.c\" -o program",
		compiler);
	*run = (struct run){0};
	tracee_start(&run->tracee, (char *[]){"./program", "step", "0", ROUTES, NULL});
}

/* The callers at the stop are taken on trust; each is checked when it is returned to. */
static size_t check_from_main(const char *compiler)
{
	static struct run run;
	start(&run, compiler);
	tracee_run_to_stop(&run.tracee);
	struct unwind_frame frames[DEPTH_MAX];
	struct unwind_result result =
		tracee_unwind(&run.tracee, &run.tracee.registers, frames, DEPTH_MAX);
	assert_int_equal(result.stop, UNWIND_COMPLETE);
	for (uint32_t i = result.count - 1; i > 0; i--)
		enter(&run, (struct true_frame){frames[i].pc, frames[i].pc + 1, 0});
	step_to_the_end(&run);
	return run.guessed_snapshots;
}

TEST(from_the_loaders_first_instruction)
{
	static struct run run;
	start(&run, "gcc -O2");
	step_to_the_end(&run);
}

TEST(gcc_with_frame_pointers)
{
	size_t guesses = check_from_main("gcc -O2 -fno-omit-frame-pointer -fstack-protector-all");
	assert_true(guesses || UNWIND_HOST_MACHINE != EM_X86_64);
}

TEST(gcc_unoptimised_and_static)
{
	check_from_main("gcc -O0 -static");
}

TEST(clang_with_lld)
{
	check_from_main("ld.lld --version >/dev/null && clang -O2 -fuse-ld=lld");
}

TEST(clang_with_mold_and_frame_pointers)
{
	check_from_main(
		"mold --version >/dev/null && clang -O2 -fno-omit-frame-pointer -fuse-ld=mold");
}

TEST(debug_frame_only)
{
	check_from_main("gcc -O2 -g -gz -fno-asynchronous-unwind-tables -fno-unwind-tables");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(from_the_loaders_first_instruction),
		cmocka_unit_test(gcc_with_frame_pointers),
		cmocka_unit_test(gcc_unoptimised_and_static),
		cmocka_unit_test(clang_with_lld),
		cmocka_unit_test(clang_with_mold_and_frame_pointers),
		cmocka_unit_test(debug_frame_only),
	};
	return cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
}
