/* Threads, mappings, stacks, segments and losses. */
#include "base/units.h"
#include "perf/loan.h"
#include "tests/support/capture_rig.h"

#define OUT PERF_RECORD_MISC_SWITCH_OUT

static void sample_at(struct rig *rig, uint64_t time, uint32_t tid, uint64_t pc)
{
	rig_sample(rig, RIG_SAMPLES, time, tid, RIG_USER(pc), FAKE_NOTHING);
}

static void fall_asleep(struct rig *rig, uint64_t time, uint32_t tid, uint64_t pc)
{
	rig_sample(rig, RIG_SWITCHES, time - 1, tid, RIG_USER(pc), FAKE_NOTHING);
	rig_switch(rig, time, tid, OUT);
}

TEST(kernel_frames_follow_user_frames_and_each_is_told_once)
{
	struct rig *rig = *state;
	rig_start(rig);
	for (uint32_t tid = 10; tid <= 11; tid++)
		rig_sample(rig, RIG_SAMPLES, tid, tid,
			   FAKE_WORDS(PERF_CONTEXT_KERNEL, RIG_KERNEL + 0x70, RIG_KERNEL + 0x61,
				      PERF_CONTEXT_USER, 0x1020, 0x1011),
			   FAKE_NOTHING);
	rig_sample(rig, RIG_SAMPLES, 12, 10, RIG_USER(0x1030, 0x1011), FAKE_NOTHING);
	rig_sample(rig, RIG_SAMPLES, 13, 10, FAKE_WORDS(PERF_CONTEXT_KERNEL, 0x99, 0x88),
		   FAKE_NOTHING);
	sample_at(rig, 14, 10, 0x9000);
	assert_string_equal(rig_drain(rig, 20), "10 sample 10 cut;app+10;app+20;k+60;k+70\n"
						"11 sample 11 cut;app+10;app+20;k+60;k+70\n"
						"12 sample 10 cut;app+10;app+30\n"
						"13 sample 10 hidden\n"
						"14 sample 10 cut;[unknown]+9000\n");
	assert_int_equal(rig->frames_told, 5);
	assert_int_equal(capture_counts(rig->capture).samples, 5);
	assert_int_equal(capture_counts(rig->capture).user_stacks, 4);
	rig_ok(rig, capture_finish(rig->capture, 21, &rig->error));
	assert_string_equal(rig_drain(rig, 21), "unwind.chain_ended 4\n21 end 0\n");
}

TEST(a_stack_copy_that_was_recalled_is_unwound_from_the_saved_bytes)
{
	enum {
		X86_BP_SP_IP = 7 << 6,
		STACK = 0x70000
	};
	struct rig *rig = *state;
	rig_start(rig);
	const uint64_t registers[] = {STACK, STACK, 0x1020};
	const uint64_t saved[] = {0, 0x1011}, overwritten[] = {0, 0x1999};
	static struct perf_loan loan = {.is_recalled = true};
	memcpy(loan.saved, saved, sizeof(saved));
	struct perf_record record = {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_USER,
		.event = RIG_SAMPLES - 1,
		.pid = 10,
		.tid = 10,
		.time = 2,
		.sample = {.abi = PERF_SAMPLE_REGS_ABI_64,
			   .register_mask = X86_BP_SP_IP,
			   .registers = {(const uint8_t *)registers, ARRAY_LENGTH(registers)},
			   .stack = (const uint8_t *)overwritten,
			   .stack_size = sizeof(overwritten),
			   .loan = &loan},
	};
	rig_ok(rig, capture_take(rig->capture, &record, &rig->error));
	assert_string_equal(rig_drain(rig, 9), "2 sample 10 cut;app+10;app+20\n");
}

TEST(an_address_that_is_mapped_again_gets_the_new_file)
{
	struct rig *rig = *state;
	rig_start(rig);
	sample_at(rig, 2, 10, 0x1010);
	rig_mmap(rig, 3, 12, 0x1000, "/plugin"); /* by a thread that is no target */
	sample_at(rig, 4, 10, 0x1010);
	assert_string_equal(rig_drain(rig, 9),
			    "2 sample 10 cut;app+10\n4 sample 10 cut;plugin+10\n");
	assert_int_equal(rig->mappings, 1);
}

TEST(a_child_has_its_parents_files_and_its_own_jit_until_it_execs)
{
	struct rig *rig = *state;
	rig_start(rig);
	rig_mmap(rig, 2, 10, 0x5000, "//anon");
	rig_fork(rig, 3, 11, 4000000, 4000000);
	rig->pid = 4000000;
	rig_sample(rig, RIG_SAMPLES, 4, 4000000, RIG_USER(0x5020, 0x1011), FAKE_NOTHING);
	rig_comm(rig, 5, 4000000, "other", true);
	rig_sample(rig, RIG_SAMPLES, 6, 4000000,
		   FAKE_WORDS(PERF_CONTEXT_KERNEL, RIG_KERNEL, PERF_CONTEXT_USER, 0x1010),
		   FAKE_NOTHING);
	rig_exit(rig, 7, 4000000);
	assert_string_equal(rig_drain(rig, 9), "3 task 4000000 forked peer\n"
					       "4 sample 4000000 cut;app+10;jit4000000+5020\n"
					       "5 task 4000000 executed other\n"
					       "6 sample 4000000 k+0\n"
					       "7 exit 4000000\n");
	assert_int_equal(rig->mappings, 2);
}

TEST(a_reused_id_inherits_nothing_even_if_the_exit_was_lost)
{
	struct rig *rig = *state;
	rig_start(rig);
	rig_fork(rig, 2, 10, 20, 20);
	rig->pid = 20;
	rig_mmap(rig, 3, 20, 0x1000, "/old");
	rig->pid = 10;
	rig_fork(rig, 4, 11, 20, 20);
	rig->pid = 20;
	sample_at(rig, 5, 20, 0x1010);
	assert_string_equal(rig_drain(rig, 9), "2 task 20 forked main\n"
					       "4 exit 20\n"
					       "4 task 20 forked peer\n"
					       "5 sample 20 cut;app+10\n");
}

TEST(a_thread_that_execs_takes_the_leaders_id)
{
	struct rig *rig = *state;
	rig_start(rig);
	rig_exit(rig, 2, 10);
	rig_comm(rig, 3, 10, "next", true);
	assert_contains(rig_drain(rig, 9), "3 exit 11\n3 task 10 executed next\n");
	rig_drain(rig, NS_PER_S);
	assert_int_equal(capture_counts(rig->capture).live_threads, 1);
	assert_int_equal(rig->mappings, 0);
}

TEST(a_process_is_released_soon_after_its_last_thread)
{
	struct rig *rig = *state;
	rig_start(rig);
	rig_exit(rig, 2, 10);
	rig_drain(rig, NS_PER_S);
	assert_int_equal(rig->mappings, 1);
	rig_exit(rig, NS_PER_S, 11);
	rig_drain(rig, 2 * NS_PER_S);
	assert_int_equal(rig->mappings, 0);
}

static void switch_wide(struct rig *rig, uint64_t time, uint32_t tid, uint16_t misc)
{
	fake_ring_write(&rig->light, PERF_RECORD_SWITCH_CPU_WIDE, misc,
			(struct fake_origin){RIG_TRACKING, tid == 11 ? 10 : tid, tid, time},
			FAKE_WORDS(0));
}

TEST(on_whole_cpus_a_thread_ends_at_its_last_switch)
{
	struct rig *rig = *state;
	rig_start(rig);
	switch_wide(rig, 2, 0, OUT);
	switch_wide(rig, 2, 11, 0);
	rig_exit(rig, 3, 11);
	rig->pid = PERF_NO_TASK;
	rig_sample(rig, RIG_SAMPLES, 4, PERF_NO_TASK, FAKE_WORDS(PERF_CONTEXT_KERNEL, RIG_KERNEL),
		   FAKE_NOTHING);
	switch_wide(rig, 5, PERF_NO_TASK, OUT);
	switch_wide(rig, 6, 11, 0);
	assert_string_equal(rig_drain(rig, 9), "2 switch-in 11\n4 sample 11 k+0\n5 exit 11\n");
}

TEST(an_exit_between_an_exec_and_its_mappings_counts_as_a_hidden_program)
{
	struct rig *rig = *state;
	rig_start(rig);
	rig_fork(rig, 2, 10, 20, 20);
	rig_comm(rig, 3, 10, "plain", true);
	rig_mmap(rig, 4, 10, 0x1000, "/plain");
	rig_exit(rig, 5, 10);
	rig_drain(rig, 5);
	assert_int_equal(capture_hidden_programs(rig->capture), 0);
	rig->pid = 20;
	rig_comm(rig, 6, 20, "sudo", true);
	rig_exit(rig, 7, 20);
	assert_string_equal(rig_drain(rig, 9), "6 task 20 executed sudo\n7 exit 20\n");
	assert_int_equal(capture_hidden_programs(rig->capture), 1);
}

TEST(on_whole_cpus_a_hidden_program_lives_on_if_it_maps_something)
{
	struct rig *rig = *state;
	rig_start(rig);
	switch_wide(rig, 2, 10, 0);
	rig_comm(rig, 3, 10, "sudo", true);
	rig_exit(rig, 4, 10);
	switch_wide(rig, 5, 10, OUT);
	switch_wide(rig, 6, 10, 0);
	rig_mmap(rig, 7, 10, 0x1000, "/sudo");
	assert_null(strstr(rig_drain(rig, NS_PER_S), "exit 10"));
	sample_at(rig, NS_PER_S, 10, 0x1010);
	assert_contains(rig_drain(rig, NS_PER_S), "sample 10 cut;sudo+10\n");
	assert_int_equal(capture_hidden_programs(rig->capture), 0);

	rig_comm(rig, NS_PER_S + 1, 10, "killed", true);
	rig_exit(rig, NS_PER_S + 2, 10);
	assert_contains(rig_drain(rig, 2 * NS_PER_S), "1000000002 exit 10\n");
}

TEST(a_segment_restates_declarations_threads_and_open_waits)
{
	struct rig *rig = *state;
	rig_add_event(rig, RIG_SWITCHES, CAPTURE_SWITCHES, NULL);
	rig_ok(rig, capture_info(rig->capture, "host", "first", &rig->error));
	rig_start(rig);
	rig_ok(rig, capture_info(rig->capture, "host", "second", &rig->error));
	rig_ok(rig, capture_note(rig->capture, "once", &rig->error));
	rig_ok(rig, capture_note(rig->capture, "once", &rig->error));
	sample_at(rig, 2, 10, 0x1010);
	fall_asleep(rig, 4, 11, 0x1020);
	rig_drain(rig, 5);
	rig_ok(rig, capture_start_segment(rig->capture, 5, &rig->error));
	sample_at(rig, 6, 10, 0x1010);
	assert_string_equal(rig_drain(rig, 9), "5 segment 0\nhost=second\nnote once\n"
					       "5 task 10 present main running -\n"
					       "5 task 11 present peer blocked cut;app+20\n"
					       "6 sample 10 cut;app+10\n");
	assert_int_equal(rig->frames_told, 2);
}

TEST(a_warm_up_sends_nothing_and_keeps_its_open_waits)
{
	struct rig *rig = *state;
	rig_add_event(rig, RIG_SWITCHES, CAPTURE_SWITCHES, NULL);
	capture_start_at(rig->capture, 100);
	struct capture_seed seed = {10, 10, "old", TASK_SLEEPING, 1};
	struct perf_mapping mapping = {
		.start = 0x1000, .size = 0x1000, .path = "/app", .executable = true};
	rig_ok(rig, capture_seed_thread(rig->capture, &seed, &rig->error));
	rig_ok(rig, capture_seed_mapping(rig->capture, 10, &mapping, &rig->error));
	rig_fork(rig, 2, 10, 10, 11);
	sample_at(rig, 3, 11, 0x1010);
	fall_asleep(rig, 5, 11, 0x1020);
	assert_string_equal(rig_drain(rig, 50), "");
	assert_int_equal(rig->frames_told, 0);
	rig_switch(rig, 150, 11, 0);
	assert_string_equal(rig_drain(rig, 200), "100 segment 0\n"
						 "100 task 10 present old sleeping -\n"
						 "100 task 11 present old blocked cut;app+20\n"
						 "150 switch-in 11\n");
	assert_int_equal(capture_counts(rig->capture).samples, 0);
}

TEST(losses_and_throttling_are_sent_and_counted)
{
	struct rig *rig = *state;
	rig_start(rig);
	rig_switch(rig, 2, 10, OUT);
	rig->light.lost = 7;
	rig_switch(rig, 8, 11, 0);
	struct fake_origin origin = {RIG_SAMPLES, 10, 10, 3};
	fake_ring_write(&rig->heavy, PERF_RECORD_THROTTLE, 0, origin,
			FAKE_WORDS(3, RIG_SAMPLES, 77));
	origin.time = 5;
	fake_ring_write(&rig->heavy, PERF_RECORD_UNTHROTTLE, 0, origin,
			FAKE_WORDS(5, RIG_SAMPLES, 77));
	assert_string_equal(rig_drain(rig, 9), "2 switch-out 10 blocked -\n"
					       "2 loss 0 timing 2-8 7\n"
					       "5 loss 0 throttled 3-5 1\n"
					       "8 switch-in 11\n");
	assert_int_equal(capture_counts(rig->capture).lost[LOSS_TIMING], 7);
	/* Thread 10 may have been woken unseen. */
	rig_ok(rig, capture_start_segment(rig->capture, 9, &rig->error));
	assert_contains(rig_drain(rig, 9), "9 task 10 present main\n");
}

TEST(a_loss_in_the_warm_up_is_told_at_the_start)
{
	struct rig *rig = *state;
	capture_start_at(rig->capture, 100);
	rig_switch(rig, 2, 10, OUT);
	rig->light.lost = 3;
	rig_switch(rig, 8, 10, 0);
	rig->light.lost = 7;
	rig_switch(rig, 150, 10, OUT);
	const char *sent = rig_drain(rig, 200);
	assert_contains(sent, "lost before the start");
	assert_contains(sent, " timing 100-150 7\n");
	assert_int_equal(capture_counts(rig->capture).lost[LOSS_TIMING], 7);
}

static bool only_10_is_left(void *context UNUSED, uint32_t pid UNUSED, uint32_t tid, char *comm,
			    size_t size)
{
	(void)snprintf(comm, size, "next");
	return tid == 10;
}

static int seed_next(struct capture *capture, uint32_t pid, uint32_t tid UNUSED,
		     struct error *error)
{
	struct perf_mapping mapping = {
		.start = 0x9000, .size = 0x1000, .path = "/next", .executable = true};
	return capture_seed_mapping(capture, pid, &mapping, error);
}

TEST(after_a_loss_the_probe_tells_of_exits_and_mappings)
{
	struct rig *rig = *state;
	struct capture_probe probe = {.read_comm = only_10_is_left, .seed_mappings = seed_next};
	rig_ok(rig, capture_set_probe(rig->capture, probe));
	rig_start(rig);
	sample_at(rig, 2, 10, 0x9010);
	rig_drain(rig, 2);
	rig_ok(rig, capture_recover(rig->capture, 2, &rig->error));
	assert_string_equal(rig_drain(rig, 2), "");

	rig->light.lost = 5;
	rig_switch(rig, 4, 10, 0);
	sample_at(rig, 5, 10, 0x9010);
	rig_drain(rig, 6);
	rig_ok(rig, capture_recover(rig->capture, 6, &rig->error));
	sample_at(rig, 7, 10, 0x9010);
	assert_string_equal(rig_drain(rig, 9),
			    "6 exit 11\n6 task 10 renamed next\n7 sample 10 cut;next+10\n");
}

/* Gives the stack of a precise sample. `chain` is where the interrupt came, a little after `ip`. */
static const char *sample_precisely(struct rig *rig, uint64_t ip, struct perf_words kernel_chain,
				    struct perf_words user_chain)
{
	struct perf_event_attr attr = {.precise_ip = 2, .sample_type = FAKE_SAMPLE_TYPE};
	struct perf_record record = {
		.type = PERF_RECORD_SAMPLE,
		.misc = ip >= RIG_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.pid = 10,
		.tid = 10,
		.time = 2,
		.sample = {.ip = ip, .kernel_chain = kernel_chain, .user_chain = user_chain},
	};
	rig_ok(rig, capture_add_event(rig->capture,
				      &(struct capture_event){&attr, CAPTURE_SAMPLES, 0, NULL},
				      &record.event, &rig->error));
	rig_ok(rig, capture_take(rig->capture, &record, &rig->error));
	return rig_drain(rig, 2) + strlen("2 sample 10 ");
}

TEST(a_precise_sample_ends_at_its_own_address_and_not_at_the_interrupt)
{
	struct rig *rig = *state;
	rig_start(rig);
	const uint64_t in_user[] = {0x1820, 0x1101};
	const uint64_t in_kernel[] = {RIG_KERNEL + 0x820, RIG_KERNEL + 0x101};
	struct perf_words none = {0}, user = {(const uint8_t *)in_user, 2};
	struct perf_words kernel = {(const uint8_t *)in_kernel, 2};
	assert_string_equal(sample_precisely(rig, 0x1810, none, user), "cut;app+100;app+810\n");
	assert_string_equal(sample_precisely(rig, 0x10f0, none, user), "cut;app+f0\n");
	assert_string_equal(sample_precisely(rig, 0x1400, none, user), "cut;app+100;gap;app+400\n");
	assert_string_equal(sample_precisely(rig, 0x1810, kernel, user), "cut;app+100;app+810\n");
	assert_string_equal(sample_precisely(rig, RIG_KERNEL + 0x810, kernel, none),
			    "k+100;k+810\n");
	assert_string_equal(sample_precisely(rig, RIG_KERNEL + 0x400, kernel, none),
			    "k+100;gap;k+400\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(kernel_frames_follow_user_frames_and_each_is_told_once),
		RIGGED(a_precise_sample_ends_at_its_own_address_and_not_at_the_interrupt),
		RIGGED(a_stack_copy_that_was_recalled_is_unwound_from_the_saved_bytes),
		RIGGED(an_address_that_is_mapped_again_gets_the_new_file),
		RIGGED(a_child_has_its_parents_files_and_its_own_jit_until_it_execs),
		RIGGED(a_reused_id_inherits_nothing_even_if_the_exit_was_lost),
		RIGGED(a_thread_that_execs_takes_the_leaders_id),
		RIGGED(a_process_is_released_soon_after_its_last_thread),
		RIGGED(on_whole_cpus_a_thread_ends_at_its_last_switch),
		RIGGED(an_exit_between_an_exec_and_its_mappings_counts_as_a_hidden_program),
		RIGGED(on_whole_cpus_a_hidden_program_lives_on_if_it_maps_something),
		RIGGED(a_segment_restates_declarations_threads_and_open_waits),
		RIGGED(a_warm_up_sends_nothing_and_keeps_its_open_waits),
		RIGGED(losses_and_throttling_are_sent_and_counted),
		RIGGED(a_loss_in_the_warm_up_is_told_at_the_start),
		RIGGED(after_a_loss_the_probe_tells_of_exits_and_mappings),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
