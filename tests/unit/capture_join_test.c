/* Joining stacks that are deeper than their copy. The test plays the thread and the clock. */
#include "base/buffer.h"
#include "base/units.h"
#include "lib/capture/join.h"
#include "lib/unwind/cpu.h"
#include "tests/support/fake_thread.h"
#include "tests/support/toolchain.h"
#include "tests/support/unit.h"
#include "unwind/skid.h"

enum {
	STACK_SIZE = 1 << 20,
	STACK_TOP = FAKE_STACK + STACK_SIZE,
	COPY_SIZE = 1024,
	FRAME_SIZE = 16,
	HUGE_FRAME_SIZE = FRAME_SIZE + 2048,
};

/* On both CPU types, `enter` makes a frame of 16 bytes whose last word is the return address. */
static const char x86_macros[] = ".macro enter; sub $8, %rsp; .cfi_def_cfa_offset 16; .endm\n"
				 ".macro grow; sub $2048, %rsp; .cfi_def_cfa_offset 2064; .endm\n"
				 ".macro to name; call \\name; .endm\n"
				 ".macro to_pointer; call *%rbx; .endm\n"
				 ".macro outermost; .cfi_undefined rip; .endm\n";
static const char arm64_macros[] =
	".macro enter; stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16\n"
	"  .cfi_offset 29, -16; .cfi_offset 30, -8; .endm\n"
	".macro grow; sub sp, sp, 2048; .cfi_def_cfa_offset 2064; .endm\n"
	".macro to name; bl \\name; .endm\n"
	".macro to_pointer; blr x19; .endm\n"
	".macro outermost; .cfi_undefined 30; .endm\n";
static const char program[] =
	"function _start; outermost; to main; start: nop; end\n"
	"function main; enter; to red; main_red: to blue; main_blue: to leaf; main_leaf:\n"
	"  to dispatch; main_dispatch: nop; end\n"
	"function red; enter; to huge; red_huge: to leaf; red_leaf: nop; end\n"
	"function blue; enter; to huge; blue_huge: nop; end\n"
	"function dispatch; enter; to_pointer; dispatch_any: nop; end\n"
	"function huge; enter; grow; to leaf; huge_leaf: nop; end\n"
	"function leaf; enter; in_leaf: nop; end\n";

static const char *const labels[] = {"start",	      "main_red",  "main_blue", "main_leaf",
				     "main_dispatch", "red_huge",  "red_leaf",	"blue_huge",
				     "dispatch_any",  "huge_leaf", "in_leaf"};

#define RED "start main_red red_huge huge_leaf in_leaf"
#define BLUE "start main_blue blue_huge huge_leaf in_leaf"
#define ROOT_ONLY "start [gap] huge_leaf in_leaf"
#define CUT "[truncated] huge_leaf in_leaf"

static struct world {
	struct fake_thread code;
	uint64_t addresses[ARRAY_LENGTH(labels)];
	uint8_t stack[STACK_SIZE];
	uint64_t now;
	uint64_t read_time; /* how long each read of memory takes */
	bool is_unreadable;
	struct capture_host host;
	struct stack_reader reader;
	struct thread_sightings sightings;
	struct unwind_frame frames[USER_FRAMES_MAX];
	struct buffer text;
} world;

struct sample {
	uint64_t time;
	struct unwind_registers registers;
	uint8_t copy[COPY_SIZE];
	size_t size;
};

static size_t read_memory(void *context UNUSED, uint32_t tid UNUSED, uint64_t address, void *bytes,
			  size_t size)
{
	if (world.is_unreadable || address - FAKE_STACK >= STACK_SIZE)
		return 0;
	world.now += world.read_time;
	size = MIN(size, STACK_TOP - address);
	memcpy(bytes, world.stack + (address - FAKE_STACK), size);
	return size;
}

static uint64_t now(void)
{
	return world.now;
}

static void begin(void **state)
{
	bool is_arm64 = *state != NULL;
	char source[2048];
	(void)snprintf(source, sizeof(source), "%s%s", is_arm64 ? arm64_macros : x86_macros,
		       program);
	fake_thread_init(&world.code, is_arm64 ? "aarch64-linux-gnu-gcc" : "x86_64-linux-gnu-gcc",
			 source);
	for (size_t i = 0; i < ARRAY_LENGTH(labels); i++)
		world.addresses[i] = fake_address(&world.code, labels[i]);
	world.now = 1000 * NS_PER_S;
	world.host = (struct capture_host){.read_memory = read_memory, .now = now};
	world.reader.host = &world.host;
}

static int end(void **state UNUSED)
{
	fake_thread_deinit(&world.code);
	thread_sightings_deinit(&world.sightings);
	buffer_deinit(&world.text);
	memset(&world, 0, sizeof(world));
	return 0;
}

static uint64_t address_of(const char *label)
{
	size_t i = 0;
	while (strcmp(labels[i], label) != 0)
		assert_true(++i < ARRAY_LENGTH(labels));
	return world.addresses[i];
}

/* Time passes, and the thread makes these calls from `top`. What it does not overwrite stays. */
static struct sample run_from(uint64_t top, uint64_t microseconds, const char *calls)
{
	world.now += microseconds * 1000;
	uint64_t sp = top, pc = 0;
	AUTO_FREE char *copy = strdup(calls);
	for (char *rest = copy, *label; (label = strsep(&rest, " ")); pc = address_of(label)) {
		if (pc)
			memcpy(world.stack + (sp - FAKE_STACK) - sizeof(pc), &pc, sizeof(pc));
		sp -= strcmp(label, "huge_leaf") ? FRAME_SIZE : HUGE_FRAME_SIZE;
	}
	struct sample sample = {.time = world.now, .size = MIN(COPY_SIZE, top - sp)};
	memcpy(sample.copy, world.stack + (sp - FAKE_STACK), sample.size);
	unwind_registers_from_syscall(&sample.registers, object_info(world.code.object)->machine,
				      true, sp, pc, NULL);
	return sample;
}

static struct sample run(uint64_t microseconds, const char *calls)
{
	return run_from(STACK_TOP, microseconds, calls);
}

static struct unwind_input input_of(const struct sample *sample)
{
	return (struct unwind_input){.registers = &sample->registers,
				     .stack = sample->copy,
				     .stack_size = sample->size,
				     .find = fake_find,
				     .context = &world.code};
}

/* The recorder handles the sample now. This gives its stack, in the words of run(). */
static const char *take(struct sample sample)
{
	struct unwind_registers last = {0};
	struct unwind_input input = input_of(&sample);
	input.last_registers = &last;
	struct unwind_result result = unwind_stack(&input, world.frames, USER_FRAMES_MAX);
	struct unwound_stack stack = {&input, world.frames, &result, .image = 1,
				      .time = sample.time};
	struct join_result joined;
	assert_int_equal(join_stack(&world.reader, &world.sightings, &stack, &joined), 0);
	buffer_clear(&world.text);
	buffer_add_text(&world.text, result.stop == UNWIND_COMPLETE ? "" : " [truncated]");
	for (uint32_t at = result.count; at-- > 0;) {
		for (size_t i = 0; i < ARRAY_LENGTH(labels); i++)
			if (world.addresses[i] == world.frames[at].pc + (at > 0))
				buffer_printf(&world.text, " %s", labels[i]);
		if (joined.kind == JOIN_WITH_GAP && at == joined.gap_at)
			buffer_add_text(&world.text, " [gap]");
	}
	return buffer_text(&world.text) + 1;
}

struct score {
	int right;
	int wrong;
};

/*
 * Takes 4,000 samples a millisecond apart, and handles each half a millisecond later. The thread is
 * in blue() whenever `is_blue` says so of the half millisecond.
 */
static struct score play(bool (*is_blue)(uint64_t step, uint64_t parameter), uint64_t parameter)
{
	struct score score = {0};
	for (uint64_t step = 0; step < 8000; step += 2) {
		const char *truth = is_blue(step, parameter) ? BLUE : RED;
		struct sample sample = run(500, truth);
		run(500, is_blue(step + 1, parameter) ? BLUE : RED);
		const char *got = take(sample);
		score.right += !strcmp(got, truth);
		score.wrong += strcmp(got, truth) != 0 && strcmp(got, ROOT_ONLY) != 0;
	}
	return score;
}

static bool in_turns(uint64_t step, uint64_t length)
{
	return step / length % 2;
}

static bool at_random(uint64_t step UNUSED, uint64_t one_in)
{
	static unsigned short seed[3] = {1, 2, 3};
	return erand48(seed) * (double)one_in < 1;
}

TEST(callers_that_take_turns_every_20_ms_are_told_apart)
{
	begin(state);
	struct score score = play(in_turns, 41);
	assert_int_equal(score.wrong, 0);
	assert_in_range(score.right, 3600, 4000);
}

TEST(a_caller_that_comes_and_goes_between_reads_is_seldom_mistaken)
{
	begin(state);
	for (uint64_t one_in = 2; one_in <= 512; one_in *= 4) {
		thread_sightings_deinit(&world.sightings);
		assert_in_range(play(at_random, one_in).wrong, 0, 40);
	}
}

TEST(a_late_read_is_trusted_only_for_frames_that_have_stayed_long)
{
	begin(state);
	assert_string_equal(take(run(1000, RED)), ROOT_ONLY);
	assert_string_equal(take(run(1000, RED)), RED);
	struct sample unseen = run(20000, BLUE);
	run(20000, RED);
	assert_string_equal(take(unseen), ROOT_ONLY);
	for (int samples = 0; samples < 100; samples++)
		take(run(1000, RED));
	struct sample late = run(20000, RED);
	run(20000, RED);
	assert_string_equal(take(late), RED);
}

TEST(a_brief_deep_call_gets_no_callers_from_the_shallow_ones_around_it)
{
	begin(state);
	const char *const shallow[] = {"start main_red red_leaf in_leaf", "start main_leaf in_leaf",
				       "start main_dispatch dispatch_any in_leaf"};
	take(run(1000, BLUE));
	for (size_t i = 0; i < ARRAY_LENGTH(shallow); i++) {
		for (int samples = 0; samples < 500; samples++)
			assert_string_equal(take(run(1000, shallow[i])), shallow[i]);
		struct sample deep = run(500, BLUE);
		run(500, shallow[i]);
		assert_string_equal(take(deep), ROOT_ONLY);
	}
}

TEST(a_thread_that_has_gone_keeps_its_callers_only_just_after_a_read)
{
	begin(state);
	for (int samples = 0; samples < 100; samples++)
		take(run(1000, RED));
	world.is_unreadable = true;
	assert_string_equal(take(run(1000, RED)), RED);
	assert_string_equal(take(run(30000, BLUE)), ROOT_ONLY);
}

TEST(with_nothing_to_go_on_a_stack_stays_truncated)
{
	begin(state);
	take(run(1000, "start main_leaf in_leaf"));
	/* This is another stack, which has no entry that we know. */
	assert_string_equal(take(run_from(STACK_TOP - 8192, 1000, "huge_leaf in_leaf")), CUT);
	world.is_unreadable = true;
	assert_string_equal(take(run(1000, RED)), CUT);
	assert_int_equal(stack_reader_drain_due(&world.reader, world.now + NS_PER_S), UINT64_MAX);
}

TEST(a_handler_on_its_own_stack_does_not_give_one_stack_the_root_of_another)
{
	begin(state);
	take(run(1000, "start main_leaf in_leaf"));
	/* The handler's stack lies above the known one, and the interrupted fiber's far below. */
	struct sample fiber = run_from(STACK_TOP - 8192, 1000, "huge_leaf");
	struct unwind_registers last = fiber.registers;
	struct unwind_input input = input_of(&fiber);
	input.last_registers = &last;
	world.frames[0] = (struct unwind_frame){address_of("in_leaf"), STACK_TOP + 4096, 0};
	world.frames[1] = (struct unwind_frame){last.pc, last.values[last.cpu->abi->sp], 0};
	struct unwind_result result = {.stop = UNWIND_STACK_ENDED, .count = 2};
	struct unwound_stack stack = {&input, world.frames, &result, .image = 1, .time = world.now};
	struct join_result joined;
	assert_int_equal(join_stack(&world.reader, &world.sightings, &stack, &joined), 0);
	assert_int_equal(joined.kind, JOIN_FAILED);
}

TEST(drains_come_sooner_while_stacks_are_cut)
{
	begin(state);
	take(run(1000, "start main_leaf in_leaf"));
	assert_int_equal(stack_reader_drain_due(&world.reader, world.now), UINT64_MAX);
	take(run(1000, RED));
	assert_in_range(stack_reader_drain_due(&world.reader, world.now), world.now + 1,
			world.now + 2 * NS_PER_MS);
	assert_int_equal(stack_reader_drain_due(&world.reader, world.now + 10 * NS_PER_MS),
			 UINT64_MAX);
}

/* How far ahead the reader's budget is spent by one very slow read. */
static uint64_t charge_for(const char *calls)
{
	thread_sightings_deinit(&world.sightings);
	world.read_time = NS_PER_S;
	struct sample sample = run(1000, calls);
	take(sample);
	return world.reader.spent_until - sample.time;
}

TEST(a_slow_read_is_charged_for_its_frames_and_not_for_being_preempted)
{
	begin(state);
	assert_in_range(charge_for(RED), 1, 50 * NS_PER_MS);
	CLEANUP(buffer_deinit) struct buffer calls = {0};
	buffer_add_text(&calls, "start main_dispatch");
	for (int level = 0; level < 60000; level++)
		buffer_add_text(&calls, " dispatch_any");
	assert_in_range(charge_for(buffer_text(&calls)), 100 * NS_PER_MS, 200 * NS_PER_MS);
}

static void assert_skid(const char *calls, const char *precise, uint32_t later_frames, bool has_gap)
{
	struct sample sample = run(1000, calls);
	struct unwind_input input = input_of(&sample);
	struct unwind_result result = unwind_stack(&input, world.frames, USER_FRAMES_MAX);
	struct unwind_skid skid = unwind_undo_skid(&input, fake_address(&world.code, precise),
						   world.frames, result.count);
	assert_int_equal(skid.later_frames, later_frames);
	assert_int_equal(skid.has_gap, has_gap);
}

TEST(a_precise_address_keeps_only_the_frames_that_called_it)
{
	begin(state);
	assert_skid("start main_red red_leaf in_leaf", "leaf", 1, false);
	assert_skid("start main_red red_leaf in_leaf", "red", 2, false);
	assert_skid("start main_red red_leaf", "in_leaf", 0, false);
	assert_skid("start main_red red_leaf in_leaf", "huge_leaf", 1, true);
}

#define ON_BOTH(name)                                      \
	{#name " on x86-64", name, NULL, end, NULL},       \
	{                                                  \
#name " on arm64", name, NULL, end, &world \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_BOTH(callers_that_take_turns_every_20_ms_are_told_apart),
		ON_BOTH(a_caller_that_comes_and_goes_between_reads_is_seldom_mistaken),
		ON_BOTH(a_late_read_is_trusted_only_for_frames_that_have_stayed_long),
		ON_BOTH(a_brief_deep_call_gets_no_callers_from_the_shallow_ones_around_it),
		ON_BOTH(a_thread_that_has_gone_keeps_its_callers_only_just_after_a_read),
		ON_BOTH(with_nothing_to_go_on_a_stack_stays_truncated),
		ON_BOTH(a_handler_on_its_own_stack_does_not_give_one_stack_the_root_of_another),
		ON_BOTH(drains_come_sooner_while_stacks_are_cut),
		ON_BOTH(a_slow_read_is_charged_for_its_frames_and_not_for_being_preempted),
		ON_BOTH(a_precise_address_keeps_only_the_frames_that_called_it),
	};
	return cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
}
