/* Switches, wakers, snapshots and the kernel's totals, with several tracepoint layouts. */
#include "base/units.h"
#include "tests/support/capture_rig.h"

#define OUT PERF_RECORD_MISC_SWITCH_OUT
#define PREEMPTED (OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)

#define FIELD(declaration, offset, size) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define COMMON(name)                                                                   \
	"name: " name "\nID: 300\nformat:\n" FIELD("unsigned short common_type", 0, 2) \
		FIELD("unsigned char common_flags", 2, 1) FIELD("int common_pid", 4, 4)
#define STATES(letters)                                                                     \
	"\nprint fmt: \"prev_state=%s\", REC->prev_state ? __print_flags(REC->prev_state, " \
	"\"|\", " letters ") : \"R\"\n"

struct layout {
	const char *format;
	uint32_t offset; /* of prev_state, or of the woken pid */
	uint32_t idle;
	uint32_t stopped;
};

/* clang-format off */
static const struct layout switch_layouts[] = {
	{COMMON("sched_switch") "\n" FIELD("char prev_comm[16]", 8, 16) FIELD("long prev_state", 32, 8)
	 STATES("{ 0x0001, \"S\" }, { 0x0002, \"D\" }, { 0x0004, \"T\" }, { 0x0080, \"I\" }"),
	 32, 0x80, 4},
	/* A real-time kernel has another common field. */
	{COMMON("sched_switch") FIELD("unsigned char common_preempt_lazy_count", 8, 1) "\n"
	 FIELD("__data_loc char[] prev_comm", 12, 4) FIELD("int prev_state", 20, 4)
	 STATES("{ 1, \"S\" }, { 2, \"D\" }, { 16, \"T\" }, { 1024, \"N\" }"),
	 20, 1026, 16},
};
static const struct layout waking_layouts[] = {
	{COMMON("sched_waking") "\n" FIELD("char comm[16]", 8, 16) FIELD("pid_t pid", 24, 4)
	 "\nprint fmt: \"pid=%d\", REC->pid\n", 24, 0, 0},
	{COMMON("sched_waking") "\n" FIELD("__data_loc char[] comm", 8, 4) FIELD("pid_t pid", 12, 4)
	 "\nprint fmt: \"comm=%s pid=%d\", __get_str(comm), REC->pid\n", 12, 0, 0},
};
/* clang-format on */

static struct buffer raw_of(const struct layout *layout, uint8_t flags, uint32_t current,
			    uint32_t subject)
{
	uint8_t bytes[44] = {0, 0, flags};
	memcpy(bytes + 4, &current, sizeof(current));
	memcpy(bytes + layout->offset, &subject, sizeof(subject));
	struct buffer raw = {0};
	buffer_add(&raw, bytes, sizeof(bytes));
	return raw;
}

static void check_states(struct rig *rig, const struct layout *layout)
{
	rig_add_event(rig, RIG_SWITCHES, CAPTURE_SWITCHES, layout->format);
	rig_start(rig);
	const uint32_t bits[] = {0, 1, 2, layout->idle, layout->stopped, 0x10000};
	for (uint32_t at = 0; at < ARRAY_LENGTH(bits); at++) {
		rig_sample(rig, RIG_SWITCHES, 2 + at, 10, RIG_USER(0x1000 + at),
			   raw_of(layout, 0, 10, bits[at]));
		rig_switch(rig, 2 + at, 10, bits[at] == 0x10000 ? PREEMPTED : OUT);
	}
	rig_switch(rig, 8, 10, OUT);
	assert_string_equal(rig_drain(rig, 9), "2 switch-out 10 runnable cut;app+0\n"
					       "3 switch-out 10 sleeping cut;app+1\n"
					       "4 switch-out 10 uninterruptible cut;app+2\n"
					       "5 switch-out 10 sleeping cut;app+3\n"
					       "6 switch-out 10 stopped cut;app+4\n"
					       "7 switch-out 10 runnable cut;app+5\n"
					       "8 switch-out 10 blocked -\n");
}

TEST(states_are_read_from_the_usual_layout)
{
	check_states(*state, &switch_layouts[0]);
}

TEST(states_are_read_from_other_offsets_and_bits)
{
	check_states(*state, &switch_layouts[1]);
}

TEST(a_format_without_the_field_is_refused)
{
	struct rig *rig = *state;
	struct perf_event_attr attr = {0};
	struct capture_event description = {&attr, CAPTURE_SWITCHES, 0, waking_layouts[0].format};
	uint32_t event;
	assert_int_equal(capture_add_event(rig->capture, &description, &event, &rig->error),
			 -EINVAL);
	assert_contains(rig->error.message, "prev_state");
	description.format = "nonsense";
	assert_int_equal(capture_add_event(rig->capture, &description, &event, &rig->error),
			 -EINVAL);
}

TEST(switches_in_a_storm_are_marked_with_or_without_a_stack)
{
	struct rig *rig = *state;
	rig_add_event(rig, RIG_SUBSAMPLED, CAPTURE_SUBSAMPLED, NULL);
	rig_start(rig);
	capture_set_subsampling(rig->capture, true, 3);
	capture_set_subsampling(rig->capture, false, 6);
	rig_sample(rig, RIG_SUBSAMPLED, 4, 10, RIG_USER(0x1010), FAKE_NOTHING);
	rig_switch(rig, 2, 11, OUT);
	for (uint64_t time = 4; time <= 6; time++)
		rig_switch(rig, time, 10, OUT);
	assert_string_equal(rig_drain(rig, 9), "2 switch-out 11 blocked -\n"
					       "4 switch-out 10 blocked subsampled cut;app+10\n"
					       "5 switch-out 10 blocked subsampled -\n"
					       "6 switch-out 10 blocked -\n");
}

static bool name_thread(void *context UNUSED, uint32_t pid UNUSED, uint32_t tid, char *comm,
			size_t size)
{
	return tid == 500 && snprintf(comm, size, "cron") > 0;
}

static void wake(struct rig *rig, uint64_t time, uint32_t tid, struct buffer raw)
{
	rig_sample(rig, RIG_WAKINGS, time, tid,
		   FAKE_WORDS(PERF_CONTEXT_KERNEL, RIG_KERNEL, PERF_CONTEXT_USER, 0x1010), raw);
}

static void check_wakers(struct rig *rig, const struct layout *layout)
{
	rig_add_event(rig, RIG_WAKINGS, CAPTURE_ALL_WAKINGS, layout->format);
	rig_ok(rig,
	       capture_set_probe(rig->capture, (struct capture_probe){.read_comm = name_thread}));
	rig_start(rig);
	wake(rig, 2, 10, raw_of(layout, 0, 10, 11));
	wake(rig, 3, 10, raw_of(layout, 0, 10, 11)); /* a duplicate */
	rig_switch(rig, 4, 11, 0);
	wake(rig, 5, 10, raw_of(layout, 0x08, 10, 11));
	wake(rig, 6, 11, raw_of(layout, 0x10, 11, 10));
	wake(rig, 7, 10, raw_of(layout, 0, 10, 999)); /* not a target */
	rig->pid = 500;
	wake(rig, 8, 500, raw_of(layout, 0, 500, 11));
	wake(rig, 9, 501, raw_of(layout, 0, 501, 11));
	assert_string_equal(rig_drain(rig, 9), "2 wake 11 by task 10 cut;app+10;k+0\n"
					       "4 switch-in 11\n"
					       "5 wake 11 by interrupt 0 k+0\n"
					       "6 wake 10 by interrupt 0 k+0\n"
					       "8 task 500 outside cron\n"
					       "8 wake 11 by task 500 k+0\n"
					       "9 wake 11 by task 0 k+0\n");
	assert_int_equal(capture_counts(rig->capture).threads, 2);
}

TEST(wakers_are_read_with_a_fixed_comm)
{
	check_wakers(*state, &waking_layouts[0]);
}

TEST(wakers_are_read_with_a_dynamic_comm)
{
	check_wakers(*state, &waking_layouts[1]);
}

TEST(a_waking_in_the_subsample_is_reported_once_and_with_its_stack)
{
	struct rig *rig = *state;
	const struct layout *layout = waking_layouts;
	for (enum rig_event id = RIG_WAKINGS; id <= RIG_WAKINGS_NO_STACKS; id++)
		rig_add_event(rig, id, CAPTURE_WAKINGS, layout->format);
	rig_start(rig);
	capture_set_subsampling(rig->capture, true, 2);
	/* The full event is not disabled yet, and what it reports is no fair pick. */
	wake(rig, 2, 10, raw_of(layout, 0, 10, 11));
	rig_switch(rig, 3, 11, 0);
	rig_sample(rig, RIG_WAKINGS_SUBSAMPLED, 4, 10, RIG_USER(0x1020), raw_of(layout, 0, 10, 11));
	rig_sample(rig, RIG_WAKINGS_NO_STACKS, 5, 10, FAKE_NOTHING, raw_of(layout, 0, 10, 11));
	rig_switch(rig, 6, 11, 0);
	rig_sample(rig, RIG_WAKINGS_NO_STACKS, 7, 10, FAKE_NOTHING, raw_of(layout, 0, 10, 11));
	assert_string_equal(rig_drain(rig, 9), "2 wake 11 by task 10 cut;app+10;k+0\n"
					       "3 switch-in 11\n"
					       "4 wake 11 by task 10 cut;app+20 subsampled\n"
					       "6 switch-in 11\n"
					       "7 wake 11 by task 10 - subsampled\n");
	assert_int_equal(capture_counts(rig->capture).wakings, 3);
}

TEST(a_pid_namespace_is_learnt_from_the_samples)
{
	struct rig *rig = *state;
	rig_add_event(rig, RIG_SWITCHES, CAPTURE_SWITCHES, switch_layouts[0].format);
	rig_add_event(rig, RIG_WAKINGS, CAPTURE_ALL_WAKINGS, waking_layouts[0].format);
	rig_start(rig);
	rig_sample(rig, RIG_SWITCHES, 2, 11, FAKE_NOTHING, raw_of(switch_layouts, 0, 7011, 1));
	wake(rig, 3, 10, raw_of(waking_layouts, 0, 7010, 7011));
	wake(rig, 4, 0, raw_of(waking_layouts, 0, 55, 7010));
	wake(rig, 5, 0, raw_of(waking_layouts, 0, 56, 11)); /* some other task, outside */
	assert_string_equal(rig_drain(rig, 9), "3 wake 11 by task 10 cut;app+10;k+0\n"
					       "4 wake 10 by task 0 k+0\n");
}

static struct capture_snapshot offer_snapshot(struct rig *rig)
{
	static const char *const kernel[] = {"inner", "outer"};
	struct capture_snapshot snapshot = {.began = 10,
					    .ended = 12,
					    .state = TASK_SLEEPING,
					    .kernel_functions = kernel,
					    .kernel_function_count = 2};
	rig_ok(rig, capture_set_probe(rig->capture, (struct capture_probe){.snapshots = true}));
	rig_start(rig);
	rig_switch(rig, 4, 10, PREEMPTED);
	rig_switch(rig, 5, 11, OUT);
	rig_drain(rig, 9);
	assert_false(capture_next_wait(rig->capture, 4, &snapshot.wait));
	assert_true(capture_next_wait(rig->capture, 5, &snapshot.wait));
	assert_int_equal(snapshot.wait.tid, 11);
	assert_false(capture_has_waits(rig->capture));
	return snapshot;
}

TEST(a_snapshot_of_a_still_thread_is_kept_and_restated)
{
	struct rig *rig = *state;
	struct capture_snapshot snapshot = offer_snapshot(rig);
	assert_int_equal(capture_take_snapshot(rig->capture, &snapshot, &rig->error), 1);
	assert_contains(rig_drain(rig, 12), " 11 sleeping snapshot outer;inner\n");
	rig_ok(rig, capture_start_segment(rig->capture, 13, &rig->error));
	assert_contains(rig_drain(rig, 13), "11 present peer sleeping snapshot outer;inner\n");
}

TEST(a_snapshot_is_dropped_if_the_thread_ran)
{
	struct rig *rig = *state;
	struct capture_snapshot snapshot = offer_snapshot(rig);
	rig_switch(rig, 10, 11, 0);
	rig_switch(rig, 11, 11, OUT);
	rig_drain(rig, 12);
	assert_int_equal(capture_take_snapshot(rig->capture, &snapshot, &rig->error), 0);
	assert_true(capture_next_wait(rig->capture, 12, &snapshot.wait));
}

TEST(a_snapshot_is_dropped_if_switches_were_lost)
{
	struct rig *rig = *state;
	struct capture_snapshot snapshot = offer_snapshot(rig);
	rig->light.lost = 2;
	rig_switch(rig, 11, 10, 0);
	rig_drain(rig, 12);
	assert_int_equal(capture_take_snapshot(rig->capture, &snapshot, &rig->error), 0);
	assert_true(capture_next_wait(rig->capture, 12, &snapshot.wait));
	assert_int_equal(snapshot.wait.tid, 11);
}

static void block_in_driver(struct rig *rig, uint64_t time)
{
	rig_sample(rig, RIG_SWITCHES, time, 11,
		   FAKE_WORDS(PERF_CONTEXT_KERNEL, RIG_KERNEL, RIG_KERNEL + 0x21), FAKE_NOTHING);
	rig_switch(rig, time, 11, OUT);
}

TEST(a_snapshot_gives_the_kind_of_a_wait_and_of_later_ones_like_it)
{
	struct rig *rig = *state;
	struct capture_snapshot snapshot = {.began = 6, .ended = 7, .state = TASK_UNINTERRUPTIBLE};
	rig_add_event(rig, RIG_SWITCHES, CAPTURE_SWITCHES, NULL);
	rig_ok(rig, capture_set_probe(rig->capture, (struct capture_probe){.snapshots = true}));
	rig_start(rig);
	block_in_driver(rig, 2);
	assert_string_equal(rig_drain(rig, 7), "2 switch-out 11 blocked k+20;k+0\n");
	assert_true(capture_next_wait(rig->capture, 5, &snapshot.wait));
	assert_int_equal(capture_take_snapshot(rig->capture, &snapshot, &rig->error), 1);
	rig_switch(rig, 8, 11, 0);
	block_in_driver(rig, 9);
	assert_string_equal(rig_drain(rig, 10), "7 wait-stack 11 uninterruptible k+20;k+0\n"
						"8 switch-in 11\n"
						"9 switch-out 11 uninterruptible k+20;k+0\n");
	assert_false(capture_next_wait(rig->capture, 10, &snapshot.wait));
}

static bool give_times(void *context, uint32_t pid UNUSED, uint32_t tid,
		       struct capture_times *times)
{
	*times = *(const struct capture_times *)context;
	return tid != 11;
}

TEST(totals_become_spans_from_a_baseline_or_from_birth)
{
	struct rig *rig = *state;
	struct capture_times totals = {1000, 500};
	struct capture_probe probe = {.read_times = give_times, .context = &totals};
	rig_ok(rig, capture_set_probe(rig->capture, probe));
	rig_start(rig);
	assert_true(capture_times_due(rig->capture) <= 2);
	rig_ok(rig, capture_poll_times(rig->capture, 2, false, &rig->error));
	assert_in_range(capture_times_due(rig->capture), NS_PER_MS, NS_PER_S);
	totals = (struct capture_times){1030, 540};
	rig_fork(rig, 3, 10, 10, 12);
	rig_exit(rig, 4, 12);
	assert_string_equal(rig_drain(rig, 9), "3 task 12 forked main\n"
					       "4 task-times 12 since 3 ran 1030 queued 540\n"
					       "4 exit 12\n");
	rig_ok(rig, capture_poll_times(rig->capture, 9, true, &rig->error));
	assert_string_equal(rig_drain(rig, 9), "9 task-times 10 since 2 ran 30 queued 40\n");
}

static bool count_misses(void *context, uint32_t pid UNUSED, uint32_t tid UNUSED,
			 struct capture_times *times UNUSED)
{
	++*(int *)context;
	return false;
}

TEST(young_threads_that_are_always_gone_are_seldom_looked_for_but_old_ones_are)
{
	struct rig *rig = *state;
	int misses = 0;
	struct capture_probe probe = {.read_times = count_misses, .context = &misses};
	rig_ok(rig, capture_set_probe(rig->capture, probe));
	rig_start(rig);
	for (uint32_t tid = 100; tid < 420; tid++) {
		rig_fork(rig, 2ULL * tid, 10, 10, tid);
		rig_exit(rig, 2ULL * tid + 1, tid);
		rig_drain(rig, 2ULL * tid + 1);
	}
	assert_int_equal(misses, 16 + 19);
	rig_exit(rig, NS_PER_S, 11);
	rig_drain(rig, NS_PER_S);
	assert_int_equal(misses, 16 + 19 + 1);
}

TEST(a_leader_is_not_given_the_totals_of_the_sibling_that_execs)
{
	struct rig *rig = *state;
	struct capture_times totals = {1000, 500};
	struct capture_probe probe = {.read_times = give_times, .context = &totals};
	rig_ok(rig, capture_set_probe(rig->capture, probe));
	rig_start(rig);
	rig_ok(rig, capture_poll_times(rig->capture, 2, false, &rig->error));
	totals = (struct capture_times){9000, 9000};
	rig_exit(rig, 3, 10);
	assert_string_equal(rig_drain(rig, 9), "3 exit 10\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(states_are_read_from_the_usual_layout),
		RIGGED(states_are_read_from_other_offsets_and_bits),
		RIGGED(a_format_without_the_field_is_refused),
		RIGGED(switches_in_a_storm_are_marked_with_or_without_a_stack),
		RIGGED(wakers_are_read_with_a_fixed_comm),
		RIGGED(wakers_are_read_with_a_dynamic_comm),
		RIGGED(a_waking_in_the_subsample_is_reported_once_and_with_its_stack),
		RIGGED(a_pid_namespace_is_learnt_from_the_samples),
		RIGGED(a_snapshot_of_a_still_thread_is_kept_and_restated),
		RIGGED(a_snapshot_is_dropped_if_the_thread_ran),
		RIGGED(a_snapshot_is_dropped_if_switches_were_lost),
		RIGGED(a_snapshot_gives_the_kind_of_a_wait_and_of_later_ones_like_it),
		RIGGED(a_leader_is_not_given_the_totals_of_the_sibling_that_execs),
		RIGGED(young_threads_that_are_always_gone_are_seldom_looked_for_but_old_ones_are),
		RIGGED(totals_become_spans_from_a_baseline_or_from_birth),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
