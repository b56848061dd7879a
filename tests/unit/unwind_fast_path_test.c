/*
 * Compares the unwinder's fast path with its plain one, over generated stacks: whole ones, whose
 * frames are known, and then the same ones damaged or cut short. The rules are generated too, so
 * they include offsets that no compiler emits. unwind_step_test compares the two on real programs.
 */
#include "base/hash.h"
#include "tests/support/tracee.h"
#include "tests/support/unit.h"

enum {
	CODE = 0x400000, /* each address from here is a function with a rule of its own */
	FUNCTIONS = 300, /* more than the fast path's cache holds */
	STACK = 0x70000000,
	WORD = 8,
	FRAME_WORDS_MAX = 12,
	DEPTH_MAX = 200,
	ROUNDS = 5000,
};

struct world {
	uint64_t seed;
	struct cfi_rule rules[FUNCTIONS]; /* the first is the thread's entry */
	struct unwind_registers registers;
	uint64_t stack[DEPTH_MAX * FRAME_WORDS_MAX];
	size_t stack_size;
	struct unwind_frame truth[DEPTH_MAX];
	uint32_t depth;
	size_t lookups;
};

static uint32_t random_below(struct world *world, size_t limit)
{
	return (uint32_t)((hash_u64(++world->seed) >> 16) % limit);
}

static bool find(void *context, uint64_t address, struct unwind_site *site)
{
	struct world *world = context;
	world->lookups++;
	if (address - CODE >= FUNCTIONS)
		return false;
	site->rule = world->rules[address - CODE];
	site->tag = (uint32_t)(address - CODE);
	return true;
}

/* A frame found from sp, which may save fp as an ordinary register; or one found from fp. */
static struct cfi_rule make_rule(struct world *world)
{
	uint32_t shape = random_below(world, 3);
	int words = shape == 2 ? 2 : 2 + (int)random_below(world, FRAME_WORDS_MAX - 1);
	return (struct cfi_rule){shape == 2 ? CFI_FROM_FP : CFI_FROM_SP, words * WORD, -WORD,
				 shape ? -2 * WORD : 0};
}

/* Lays out a stack of the first `functions` functions, from the entry inwards. */
static void make_stack(struct world *world, uint16_t machine, uint32_t functions)
{
	world->rules[0] = (struct cfi_rule){.kind = CFI_OUTERMOST};
	for (size_t i = 1; i < FUNCTIONS; i++)
		world->rules[i] = make_rule(world);
	world->depth = 1 + random_below(world, DEPTH_MAX);
	uint64_t sp = STACK + sizeof(world->stack), fp = 0;
	uint32_t at = world->depth - 1;
	world->truth[at] = (struct unwind_frame){CODE, sp, 0};
	while (at--) {
		uint32_t function = 1 + random_below(world, functions - 1);
		struct cfi_rule rule = world->rules[function];
		uint64_t *cfa = world->stack + (sp - STACK) / WORD;
		cfa[-1] = world->truth[at + 1].pc + 1;
		cfa[-2] = rule.fp_offset ? fp : hash_u64(sp);
		if (rule.fp_offset)
			fp = rule.kind == CFI_FROM_FP ? sp - 2ULL * WORD : hash_u64(fp);
		sp -= (uint64_t)rule.cfa_offset;
		if (rule.kind == CFI_FROM_FP)
			sp -= (uint64_t)WORD * random_below(world, FRAME_WORDS_MAX - 1);
		world->truth[at] = (struct unwind_frame){CODE + function, sp, function};
	}
	unwind_registers_from_syscall(&world->registers, machine, true, sp, world->truth[0].pc,
				      NULL);
	unsigned number = machine == EM_X86_64 ? 6 : 29;
	world->registers.values[number] = fp;
	world->registers.known |= 1U << number;
	world->stack_size = STACK + sizeof(world->stack) - sp;
}

static struct unwind_input input_of(struct world *world)
{
	return (struct unwind_input){
		.registers = &world->registers,
		.stack = world->stack + (world->truth[0].sp - STACK) / WORD,
		.stack_size = world->stack_size,
		.find = find,
		.context = world,
	};
}

static uint16_t machine_for(uint32_t round)
{
	return round % 2 ? EM_X86_64 : EM_AARCH64;
}

TEST(both_paths_give_every_frame_with_its_sp)
{
	static struct world world;
	struct unwind_frame frames[DEPTH_MAX];
	for (uint32_t round = 0; round < ROUNDS; round++) {
		make_stack(&world, machine_for(round), 2 + round % (FUNCTIONS - 1));
		struct unwind_input input = input_of(&world);
		struct unwind_result result = tracee_unwind_both_ways(&input, frames, DEPTH_MAX);
		assert_int_equal(result.stop, UNWIND_COMPLETE);
		assert_int_equal(result.count, world.depth);
		for (uint32_t i = 0; i < world.depth; i++) {
			assert_int_equal(frames[i].pc, world.truth[i].pc);
			assert_int_equal(frames[i].sp, world.truth[i].sp);
			assert_int_equal(frames[i].tag, world.truth[i].tag);
		}
	}
}

static void damage(struct world *world)
{
	uint64_t first = (world->truth[0].sp - STACK) / WORD;
	uint64_t *word =
		&world->stack[first + random_below(world, world->stack_size / WORD + 1) - 1];
	struct cfi_rule *rule = &world->rules[world->truth[random_below(world, world->depth)].tag];
	int16_t offset = (int16_t)(4 * ((int)random_below(world, 64) - 32));
	switch (random_below(world, 7)) {
	case 0:
		world->stack_size = random_below(world, world->stack_size + 1);
		break;
	case 1:
		*word = random_below(world, 2) ? *word ^ 1ULL << 55 : random_below(world, 3);
		break;
	case 2:
		*word = STACK + random_below(world, sizeof(world->stack));
		break;
	case 3:
		rule->cfa_offset = offset;
		break;
	case 4:
		rule->return_offset = offset;
		break;
	case 5:
		rule->fp_offset = offset;
		break;
	default:
		rule->kind = random_below(world, CFI_CLONE + 1);
	}
}

TEST(both_paths_stop_at_the_same_frame_for_the_same_reason)
{
	static struct world world;
	struct unwind_frame frames[DEPTH_MAX];
	size_t stops[UNWIND_STOP_COUNT] = {0};
	for (uint32_t round = 0; round < 4 * ROUNDS; round++) {
		make_stack(&world, machine_for(round), FUNCTIONS);
		for (uint32_t times = 1 + round % 3; times--;)
			damage(&world);
		struct unwind_input input = input_of(&world);
		stops[tracee_unwind_both_ways(&input, frames, 1 + random_below(&world, DEPTH_MAX))
			      .stop]++;
	}
	const enum unwind_stop expected[] = {UNWIND_COMPLETE,	   UNWIND_STACK_ENDED,
					     UNWIND_UNMAPPED,	   UNWIND_BAD_RULE,
					     UNWIND_LOST_REGISTER, UNWIND_TOO_DEEP};
	for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
		assert_true(stops[expected[i]] > 0);
}

/* This also shows that the tests above compare two different paths. */
TEST(only_the_fast_path_looks_a_recursive_call_up_once)
{
	static struct world world;
	struct unwind_frame frames[DEPTH_MAX];
	while (world.depth < DEPTH_MAX / 2)
		make_stack(&world, EM_X86_64, 2);
	struct unwind_input input = input_of(&world);
	assert_int_equal(unwind_stack(&input, frames, DEPTH_MAX).count, world.depth);
	assert_in_range(world.lookups, 1, 4);
	world.lookups = 0;
	input.without_fast_path = true;
	assert_int_equal(unwind_stack(&input, frames, DEPTH_MAX).count, world.depth);
	assert_int_equal(world.lookups, world.depth);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_paths_give_every_frame_with_its_sp),
		cmocka_unit_test(both_paths_stop_at_the_same_frame_for_the_same_reason),
		cmocka_unit_test(only_the_fast_path_looks_a_recursive_call_up_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
