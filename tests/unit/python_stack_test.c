/* Which Python frames a sample gets, as the program moves on before it is read. */
#include "base/units.h"
#include "tests/support/fake_python.h"
#include "tests/support/unit.h"

#define PROMPT (2 * NS_PER_US)
#define LATE (500 * NS_PER_US)

static struct fake_python *fake;
static struct fake_sample sample;
static uint64_t first, second, helper;

/* Starts a program of this version, which is in main. */
static void start(unsigned minor)
{
	if (fake)
		fake_python_destroy(fake);
	fake = fake_python_create(minor);
	first = fake_python_code(fake, "first");
	second = fake_python_code(fake, "second");
	helper = fake_python_code(fake, "helper");
	fake_python_call(fake, fake_python_code(fake, "main"), true);
}

static int tear_down(void **state UNUSED)
{
	fake_python_destroy(TAKE(fake));
	return 0;
}

/* Has main call these functions, one inside the other. */
#define GO(...) go((const uint64_t[]){__VA_ARGS__, 0})

static void go(const uint64_t *codes)
{
	while (fake->depth > 1)
		fake_python_return(fake);
	for (; *codes; codes++)
		fake_python_call(fake, *codes, false);
}

static const char *sample_at_once(void)
{
	fake_python_sample(fake, &sample);
	return fake_python_find(fake, &sample, PROMPT);
}

static void stay(int samples)
{
	while (samples--)
		sample_at_once();
}

#define assert_found(delay, expected, expected_grade)                                  \
	do {                                                                           \
		assert_string_equal(fake_python_find(fake, &sample, delay), expected); \
		assert_int_equal(fake->stack.grade, expected_grade);                   \
	} while (0)

TEST(frames_have_their_lines_and_their_activations)
{
	for (unsigned minor = 10; minor <= 12; minor++) {
		start(minor);
		fake_python_go_to(fake, 3);
		fake_python_call(fake, first, false);
		fake_python_go_to(fake, 8);
		fake_python_call(fake, second, true);
		fake_python_call(fake, helper, false);
		fake_python_go_to(fake, 2);
		fake_python_sample(fake, &sample);
		assert_found(PROMPT,
			     minor == 10 ? "main:3|first:8|second:1|helper:2"
					 : "main:3;first:8|second:1;helper:2",
			     PYTHON_READ);
		const struct python_function *function =
			python_function(fake->python, fake->stack.frames.items->function);
		assert_string_equal(function->file, "app.py");
		assert_int_equal(function->first_line, 10);
		assert_int_equal(function->line_count, FAKE_PYTHON_LINES);
	}
}

TEST(the_innermost_function_and_its_line_are_the_samples_own)
{
	for (unsigned minor = 11; minor <= 12; minor++) {
		start(minor);
		GO(first);
		stay(5);
		GO(second);
		fake_python_go_to(fake, 4);
		fake_python_sample(fake, &sample);
		GO(first);
		/* No reading has ever had it, so its caller is not known. */
		assert_found(LATE, "main:0;[gap];second:4", PYTHON_GAPPED);
	}
}

TEST(in_3_10_the_sample_alone_gives_every_frame_though_bytecode_is_shared)
{
	start(10);
	uint32_t bytecode = fake->runtime.layout.code_bytecode;
	fake_python_put_word(fake, second + bytecode, fake_python_word(fake, first + bytecode));
	GO(first, helper);
	stay(3);
	GO(second, helper);
	fake_python_sample(fake, &sample);
	GO(first);
	assert_found(LATE, "main:1|second:1|helper:1", PYTHON_READ);
}

TEST(callers_from_an_earlier_reading_are_an_estimate)
{
	start(12);
	for (int i = 0; i < 3; i++) {
		GO(first, helper);
		stay(1);
		GO(second);
		stay(1);
	}
	GO(first, helper);
	fake_python_sample(fake, &sample);
	GO(second);
	assert_found(LATE, "main:1;first:1;helper:1", PYTHON_ESTIMATED);
}

TEST(frames_that_have_stayed_need_no_prompt_reading)
{
	start(11);
	GO(first, helper);
	stay(4);
	fake_python_sample(fake, &sample);
	assert_found(LATE, "main:1;first:1;helper:1", PYTHON_READ);
}

static void take_turns_through_helper(void)
{
	for (int i = 0; i < 4; i++) {
		GO(i % 2 ? second : first, helper);
		stay(1);
	}
	GO(first, helper);
	fake_python_sample(fake, &sample);
	GO(second, helper);
}

TEST(a_c_function_is_never_put_under_a_caller_that_takes_turns_with_another)
{
	start(12);
	take_turns_through_helper();
	sample.is.calls_others = true;
	assert_found(LATE, "main:0;[gap];helper:1", PYTHON_GAPPED);
	/* With nothing inside it to contradict them, the callers of a later moment are a fair
	 * guess. */
	take_turns_through_helper();
	assert_found(LATE, "main:1;second:1;helper:1", PYTHON_ESTIMATED);
}

TEST(a_wait_that_is_found_at_its_own_instruction_has_its_callers)
{
	start(12);
	take_turns_through_helper();
	fake_python_sample(fake, &sample);
	sample.is.is_wait = sample.is.calls_others = true;
	assert_found(100 * NS_PER_MS, "main:1;second:1;helper:1", PYTHON_READ);
}

TEST(an_earlier_phase_does_not_lend_its_callers)
{
	start(11);
	GO(first, helper);
	stay(50);
	GO(second);
	stay(50);
	GO(second, helper);
	fake_python_sample(fake, &sample);
	GO(second);
	assert_found(LATE, "main:1;second:0;[gap];helper:1", PYTHON_GAPPED);
}

TEST(a_thread_that_is_asleep_at_every_reading_does_not_work_under_its_sleep)
{
	start(11);
	GO(first);
	for (int i = 0; i < 20; i++) {
		fake_python_sample(fake, &sample);
		sample.is.is_wait = true;
		assert_found(LATE, "main:1;first:1", PYTHON_READ);
	}
	GO(second, helper);
	fake_python_sample(fake, &sample);
	GO(first);
	assert_found(LATE, "[gap];helper:1", PYTHON_GAPPED);
}

static void change_callers(struct fake_python *unused UNUSED)
{
	GO(fake->reads % 2 ? first : second, helper);
}

TEST(a_late_reading_counts_only_as_far_as_a_second_copy_agrees)
{
	start(12);
	GO(first);
	stay(1);
	GO(first, helper);
	fake_python_sample(fake, &sample);
	fake->before_read = change_callers;
	assert_found(LATE, "[gap];helper:1", PYTHON_GAPPED);
}

TEST(a_stale_word_of_the_c_frame_loses_its_place_at_once)
{
	enum {
		STALE = PYTHON_REGISTERS,
		RIGHT = PYTHON_REGISTERS + 1,
		REGISTER = 12
	};
	start(11);
	GO(first);
	uint64_t stale = 0;
	for (int i = 0; i < 100; i++) {
		if (i == 99)
			GO(second);
		fake_python_sample(fake, &sample);
		uint64_t *words = sample.activations->words;
		words[RIGHT] = words[REGISTER];
		words[REGISTER] = 0;
		words[STALE] = stale = stale ?: words[RIGHT];
		assert_found(PROMPT, i == 99 ? "main:1;second:1" : "main:1;first:1", PYTHON_READ);
	}
}

TEST(frames_beyond_the_copy_are_numbered_on)
{
	for (unsigned minor = 10; minor <= 12; minor++) {
		start(minor);
		for (int i = 0; i < 500; i++)
			fake_python_call(fake, first, true);
		assert_int_equal(strncmp(sample_at_once(), "main:1|first:1|first:1|", 23), 0);
		assert_int_equal(fake->stack.grade, PYTHON_READ);
		assert_int_equal(fake->stack.frames.count, 501);
		assert_int_equal(vector_last(&fake->stack.frames)->activation, 500);
	}
}

TEST(an_earlier_recursion_of_another_depth_does_not_stand_for_frames_beyond_the_copy)
{
	start(10);
	for (int i = 0; i < 20; i++)
		fake_python_call(fake, first, true);
	stay(1);
	fake->failure = -ESRCH;
	fake_python_sample(fake, &sample);
	sample.is.activation_total = 21;
	fake_python_find(fake, &sample, LATE);
	assert_int_equal(fake->stack.frames.count, 21);
	sample.is.activation_total = 30;
	assert_int_equal(strncmp(fake_python_find(fake, &sample, LATE), "[gap]|first:1|", 14), 0);
	assert_int_equal(fake->stack.frames.count, FAKE_PYTHON_ACTIVATIONS_MAX + 1);
}

TEST(a_stack_that_is_cut_before_any_evaluator_gets_the_frames_of_its_own_thread_only)
{
	for (unsigned minor = 10; minor <= 12; minor++) {
		start(minor);
		GO(first);
		stay(1);
		fake_python_sample(fake, &sample);
		sample.is.activation_count = 0;
		sample.is.is_cut = true;
		assert_contains(fake_python_find(fake, &sample, PROMPT), "first:1");
		/* Its state now belongs to a thread whose C stack lies lower. */
		sample.is.time = fake_python_now += NS_PER_MS;
		sample.is.sp += 8 << 20;
		assert_string_equal(fake_python_find(fake, &sample, PROMPT), "");
	}
}

TEST(compiled_code_gets_its_frames_from_a_reading_alone)
{
	start(12);
	GO(first);
	stay(1);
	fake_python_sample(fake, &sample);
	sample.activations->is_opaque = true;
	GO(second, helper);
	assert_found(PROMPT, "main:1;second:1;helper:1", PYTHON_READ);
	fake_python_sample(fake, &sample);
	sample.activations->is_opaque = true;
	assert_null(strstr(fake_python_find(fake, &sample, LATE), "helper"));
}

TEST(a_pointer_between_two_lines_is_given_to_neither_without_a_reading)
{
	start(12);
	GO(first);
	fake_python_go_to(fake, 5);
	for (int i = 0; i < 5; i++) {
		fake_python_sample(fake, &sample);
		sample.activations->is_running = true;
		sample.activations->words[12] -= 2; /* it has just jumped here */
		assert_found(i < 4 ? PROMPT : LATE, i < 4 ? "main:1;first:5" : "main:1;first:0",
			     PYTHON_READ);
	}
}

TEST(the_greenlet_that_started_the_running_one_is_not_its_caller)
{
	start(12);
	fake_python_call(fake, first, true);
	uint32_t previous = fake->runtime.layout.frame_previous;
	uint64_t entry = fake_python_word(fake, fake->frames[1].address + previous);
	fake_python_put_word(fake, entry + previous, 0);
	fake_python_sample(fake, &sample);
	assert_found(PROMPT, "first:1", PYTHON_READ);
}

TEST(a_chain_that_is_too_deep_has_a_gap_at_its_root)
{
	start(12);
	while (fake->depth < FAKE_PYTHON_DEPTH_MAX)
		fake_python_call(fake, first, false);
	assert_int_equal(strncmp(sample_at_once(), "[gap];first:1;first:1;", 22), 0);
	assert_int_equal(fake->stack.frames.count, 4096 + 1);
}

TEST(a_prompt_reading_takes_one_call_for_the_frames_and_one_for_the_names)
{
	start(12);
	for (int i = 0; i < 300; i++)
		fake_python_call(fake, i % 2 ? first : second, false);
	stay(1000);
	uint64_t reads = fake->reads;
	stay(20);
	assert_in_range(fake->reads - reads, 2 * 20, 2 * 20 + 1);
}

TEST(a_code_object_in_a_freed_ones_place_gets_its_own_name)
{
	for (unsigned minor = 10; minor <= 12; minor++) {
		start(minor);
		GO(first, helper);
		stay(3);
		fake_python_rename(fake, first, "fir");
		assert_contains(sample_at_once(), "fir:1");
		/* Either of the two may have run at the sample. */
		fake_python_sample(fake, &sample);
		fake_python_rename(fake, helper, "other");
		assert_contains(fake_python_find(fake, &sample, 10 * NS_PER_MS), "[gap]");
		assert_null(strstr(buffer_text(&fake->text), "helper"));
		assert_null(strstr(buffer_text(&fake->text), "other"));
		/* Nor is it known what had the address last, once the process has gone. */
		fake->failure = -ESRCH;
		assert_null(strstr(sample_at_once(), "other"));
	}
}

static void free_first(struct fake_python *unused UNUSED)
{
	if (fake->reads != *(uint64_t *)fake->context)
		return;
	fake_python_put_word(fake, first, FAKE_PYTHON_BASE); /* the allocator's link */
	fake_python_rename(fake, first, "s3cr");
}

TEST(the_string_that_takes_the_place_of_a_name_is_never_kept)
{
	bool has_name = false;
	for (uint64_t at = 1; !has_name; at++) {
		start(11);
		GO(first);
		fake->before_read = free_first;
		fake->context = &at;
		assert_null(strstr(sample_at_once(), "s3cr"));
		has_name = fake->reads < at;
	}
	assert_string_equal(buffer_text(&fake->text), "main:1;first:1");
}

TEST(only_a_code_object_has_a_name_and_only_a_string_is_one)
{
	start(12);
	const struct python_layout *layout = &fake->runtime.layout;
	stay(3);
	fake_python_put_word(fake, first + layout->code_name,
			     fake_python_word(fake, first + layout->code_lines));
	fake_python_put_word(fake, second + layout->object_type, fake->types[1]);
	GO(first);
	assert_string_equal(sample_at_once(), "main:0;[gap]");
	GO(second);
	assert_string_equal(sample_at_once(), "main:0;[gap]");
}

TEST(names_of_any_width_become_utf_8)
{
	start(12);
	static const uint16_t wide[] = {0x5024, 0xdcff, 0};
	static const uint32_t widest[] = {0x1f40d, 0x7fffffff};
	uint32_t name = fake->runtime.layout.code_name;
	fake_python_put_word(fake, first + name,
			     fake_python_string(fake,
						"gr\xf6\xdf"
						"e",
						5, 1));
	fake_python_put_word(fake, second + name, fake_python_string(fake, wide, 3, 2));
	fake_python_put_word(fake, helper + name, fake_python_string(fake, widest, 2, 4));
	GO(first, second, helper);
	assert_string_equal(sample_at_once(), "main:1;größe:1;値\xff?:1;🐍?:1");
}

TEST(a_chain_that_is_a_circle_is_given_up)
{
	for (unsigned minor = 11; minor <= 12; minor++) {
		start(minor);
		GO(first, second, helper);
		stay(1);
		fake_python_put_word(fake,
				     fake->frames[1].address + fake->runtime.layout.frame_previous,
				     fake->frames[3].address);
		assert_string_equal(sample_at_once(), "main:1;first:1;second:1;helper:1");
		assert_int_equal(fake->stack.grade, PYTHON_ESTIMATED);
	}
}

TEST(a_process_that_has_gone_keeps_its_names_and_one_that_is_forbidden_has_none)
{
	start(12);
	GO(first);
	stay(1);
	fake->failure = -ESRCH;
	assert_string_equal(sample_at_once(), "main:1;first:1");
	assert_false(python_process_is_forbidden(fake->process));

	start(12);
	fake->failure = -EPERM;
	assert_string_equal(sample_at_once(), "");
	assert_int_equal(fake->stack.grade, PYTHON_UNREAD);
	assert_true(python_process_is_forbidden(fake->process));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_have_their_lines_and_their_activations),
		cmocka_unit_test(the_innermost_function_and_its_line_are_the_samples_own),
		cmocka_unit_test(
			in_3_10_the_sample_alone_gives_every_frame_though_bytecode_is_shared),
		cmocka_unit_test(callers_from_an_earlier_reading_are_an_estimate),
		cmocka_unit_test(frames_that_have_stayed_need_no_prompt_reading),
		cmocka_unit_test(
			a_c_function_is_never_put_under_a_caller_that_takes_turns_with_another),
		cmocka_unit_test(a_wait_that_is_found_at_its_own_instruction_has_its_callers),
		cmocka_unit_test(an_earlier_phase_does_not_lend_its_callers),
		cmocka_unit_test(
			a_thread_that_is_asleep_at_every_reading_does_not_work_under_its_sleep),
		cmocka_unit_test(a_late_reading_counts_only_as_far_as_a_second_copy_agrees),
		cmocka_unit_test(a_stale_word_of_the_c_frame_loses_its_place_at_once),
		cmocka_unit_test(frames_beyond_the_copy_are_numbered_on),
		cmocka_unit_test(
			an_earlier_recursion_of_another_depth_does_not_stand_for_frames_beyond_the_copy),
		cmocka_unit_test(
			a_stack_that_is_cut_before_any_evaluator_gets_the_frames_of_its_own_thread_only),
		cmocka_unit_test(compiled_code_gets_its_frames_from_a_reading_alone),
		cmocka_unit_test(a_pointer_between_two_lines_is_given_to_neither_without_a_reading),
		cmocka_unit_test(the_greenlet_that_started_the_running_one_is_not_its_caller),
		cmocka_unit_test(a_chain_that_is_too_deep_has_a_gap_at_its_root),
		cmocka_unit_test(
			a_prompt_reading_takes_one_call_for_the_frames_and_one_for_the_names),
		cmocka_unit_test(a_code_object_in_a_freed_ones_place_gets_its_own_name),
		cmocka_unit_test(the_string_that_takes_the_place_of_a_name_is_never_kept),
		cmocka_unit_test(only_a_code_object_has_a_name_and_only_a_string_is_one),
		cmocka_unit_test(names_of_any_width_become_utf_8),
		cmocka_unit_test(a_chain_that_is_a_circle_is_given_up),
		cmocka_unit_test(
			a_process_that_has_gone_keeps_its_names_and_one_that_is_forbidden_has_none),
	};
	return cmocka_run_group_tests(tests, NULL, tear_down);
}
