/* The recording's own cost, as the report finds it in kernel frames. */
#include "event/info.h"
#include "tests/support/story.h"

#define FORK "main;k:kernel_clone;k:copy_process;"
#define INHERIT FORK "k:perf_event_init_task;k:inherit_event.constprop.0;k:perf_trace_init"
#define SCHEDULE "main;k:schedule;k:__schedule;"
#define WAKE "main;k:try_to_wake_up;k:perf_trace_sched_wakeup_template;k:perf_tp_event"
#define COPY SCHEDULE "k:perf_trace_sched_switch;k:perf_output_sample;k:copy_from_user_nmi"

/* A command that was recorded with the default flags. Later infos replace these. */
static void begin(struct story *story)
{
	story_info(story, INFO_TARGET, "command");
	story_info(story, INFO_CALL_GRAPH, "dwarf,65528");
	story_info(story, INFO_SCHED, "stacks");
	story_info(story, INFO_WAKERS, "off");
}

/* Of a second of running, `count` ms are in `stack`. Gives the report's JSON. */
static const json_t *spend(struct story *story, int count, const char *stack)
{
	story_thread(story, 100, "app");
	story_samples(story, 0, 100, count, stack);
	story_samples(story, count, 100, 1000 - count, "main;work");
	story_end(story, 1000);
	return story_json(story, "");
}

static const char *warning(const json_t *result)
{
	assert_int_equal(json_array_size(value_at(result, "warnings")), 1);
	return json_string_value(story_element(result, "warnings", 0));
}

static void assert_quiet(const json_t *result, double percent)
{
	assert_int_equal(json_array_size(value_at(result, "warnings")), 0);
	assert_true(json_is_number(value_at(result, "overhead.at_least_percent")));
	assert_float_equal(json_number_value(value_at(result, "overhead.at_least_percent")),
			   percent, 0.01);
}

static void assert_not_measured(const json_t *result)
{
	assert_unmeasured(result, "overhead");
	const json_t *warnings = value_at(result, "warnings");
	for (size_t i = 0; i < json_array_size(warnings); i++)
		assert_null(strstr(json_string_value(json_array_get(warnings, i)), "own cost"));
}

STORY_TEST(inheritance_is_met_with_a_cgroup_for_the_command)
{
	begin(story);
	const json_t *result = spend(story, 259, INHERIT);
	assert_string_equal(
		warning(result),
		"at least 25% of the running time is the recording's own cost, chiefly copying its events into new threads and processes; record as root with --own-cgroup, which copies none, or copy fewer with --no-sched");
	assert_text(result, "overhead.main_cause", "inheritance");
}

STORY_TEST(advice_fits_an_attached_process_with_wakers)
{
	begin(story);
	story_info(story, INFO_TARGET, "process");
	story_info(story, INFO_WAKERS, "target");
	assert_contains(
		warning(spend(story, 100, INHERIT)),
		"; record its cgroup with -G, which copies none, or copy fewer by leaving out --wakers");
}

STORY_TEST(the_traced_calls_of_fds_are_a_cause_of_their_own)
{
	begin(story);
	story_info(story, INFO_FDS, INFO_FDS_TRACED);
	const json_t *result = spend(
		story, 100, "main;k:perf_trace_sys_exit;k:perf_tp_event;k:perf_output_sample");
	assert_contains(warning(result), "chiefly tracing calls on descriptors; leave out --fds");
	assert_text(result, "overhead.main_cause", "calls");
}

STORY_TEST(two_percent_is_not_worth_a_warning)
{
	begin(story);
	assert_quiet(spend(story, 20, INHERIT), 2);
}

STORY_TEST(a_few_samples_of_a_short_run_are_not_either)
{
	begin(story);
	story_thread(story, 100, "app");
	story_samples(story, 0, 100, 10, INHERIT);
	story_samples(story, 10, 100, 190, "main;work");
	story_end(story, 200);
	assert_quiet(story_json(story, ""), 5);
}

STORY_TEST(time_that_gave_no_samples_is_not_claimed)
{
	begin(story);
	story_thread(story, 100, "app");
	story_samples(story, 0, 100, 10, INHERIT);
	story_end(story, 1000);
	assert_float_equal(
		json_number_value(value_at(story_json(story, ""), "overhead.at_least_percent")), 1,
		0.01);
}

STORY_TEST(a_recording_of_a_cgroup_has_no_events_to_inherit)
{
	begin(story);
	story_info(story, INFO_OWN_CGROUP, "yes");
	assert_quiet(spend(story, 100, INHERIT), 0);
}

STORY_TEST(tracepoints_that_we_did_not_open_are_not_our_cost)
{
	begin(story);
	assert_quiet(spend(story, 100, WAKE), 0);
}

STORY_TEST(an_interrupt_is_not_the_cost_of_what_it_interrupts)
{
	begin(story);
	assert_quiet(spend(story, 100, INHERIT ";k:el1h_64_irq;k:net_rx_action"), 0);
}

STORY_TEST(a_programs_function_of_the_same_name_is_not_the_kernels)
{
	begin(story);
	assert_quiet(spend(story, 100, "main;inherit_event;k:do_syscall_64"), 0);
}

STORY_TEST(wakers_are_to_be_left_out)
{
	begin(story);
	story_info(story, INFO_WAKERS, "target");
	assert_contains(warning(spend(story, 100, WAKE)), "recording wakers; leave out --wakers");
}

STORY_TEST(a_software_event_in_the_scheduler_is_a_switch)
{
	begin(story);
	story_info(story, INFO_WAKERS, "all");
	assert_contains(
		warning(spend(story, 100, SCHEDULE "k:___perf_sw_event;k:perf_callchain")),
		"at context switches; if the waits are not needed, record with --no-sched in place of --wakers");
}

STORY_TEST(a_small_copy_is_not_to_be_made_smaller)
{
	begin(story);
	story_info(story, INFO_CALL_GRAPH, "dwarf,4096");
	assert_contains(warning(spend(story, 100, COPY)),
			"copying stacks; copy no stacks with --call-graph fp");
}

STORY_TEST(no_flag_is_advised_against_the_records_of_mappings)
{
	begin(story);
	assert_string_equal(
		warning(spend(story, 35, "main;k:mmap_region;k:perf_event_mmap")),
		"at least 3% of the running time is the recording's own cost, chiefly recording new mappings and processes");
}

STORY_TEST(the_end_of_a_switch_is_not_all_counted_as_our_cost)
{
	begin(story);
	story_thread(story, 101, "app");
	story_samples(story, 0, 101, 1000, SCHEDULE "k:arch_local_irq_enable");
	const json_t *result = spend(story, 400, "k:schedule_tail;k:finish_task_switch.isra.0");
	assert_contains(warning(result), "70% of the running time is in context switches");
	assert_unmeasured(value_at(result, "overhead"), "main_cause");
}

STORY_TEST(a_program_that_uses_perf_events_may_have_caused_it)
{
	begin(story);
	story_thread(story, 101, "app");
	story_samples(story, 0, 101, 1, "main;k:__arm64_sys_perf_event_open;k:perf_event_alloc");
	assert_not_measured(spend(story, 100, INHERIT));
}

STORY_TEST(without_kernel_names_nothing_is_claimed)
{
	begin(story);
	assert_not_measured(spend(story, 100, "main;k:0x1234"));
}

STORY_TEST(the_flags_of_another_tool_are_not_ours_to_advise_on)
{
	begin(story);
	story_info(story, INFO_PRODUCER, "perf.data");
	assert_not_measured(spend(story, 100, INHERIT));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORY(inheritance_is_met_with_a_cgroup_for_the_command),
		STORY(advice_fits_an_attached_process_with_wakers),
		STORY(the_traced_calls_of_fds_are_a_cause_of_their_own),
		STORY(two_percent_is_not_worth_a_warning),
		STORY(a_few_samples_of_a_short_run_are_not_either),
		STORY(time_that_gave_no_samples_is_not_claimed),
		STORY(a_recording_of_a_cgroup_has_no_events_to_inherit),
		STORY(tracepoints_that_we_did_not_open_are_not_our_cost),
		STORY(an_interrupt_is_not_the_cost_of_what_it_interrupts),
		STORY(a_programs_function_of_the_same_name_is_not_the_kernels),
		STORY(wakers_are_to_be_left_out),
		STORY(a_software_event_in_the_scheduler_is_a_switch),
		STORY(a_small_copy_is_not_to_be_made_smaller),
		STORY(no_flag_is_advised_against_the_records_of_mappings),
		STORY(the_end_of_a_switch_is_not_all_counted_as_our_cost),
		STORY(a_program_that_uses_perf_events_may_have_caused_it),
		STORY(without_kernel_names_nothing_is_claimed),
		STORY(the_flags_of_another_tool_are_not_ours_to_advise_on),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
