/* The kind of a wait, from nothing but the kernel's call chain. */
#include <stdio.h>

#include "lib/capture/wait_states.h"
#include "tests/support/unit.h"

enum {
	FUNCTION_SIZE = 0x100,
	FUNCTIONS_MAX = 64,
};

/* A made-up kernel, which gains a function whenever a chain names a new one. */
struct kernel {
	char names[FUNCTIONS_MAX][64];
	size_t count;
	uint64_t chain[FUNCTIONS_MAX];
	int questions;
	struct capture_host host;
	struct wait_states states;
};

static int name_kernel(void *context, uint64_t address, const char **name,
		       struct error *error UNUSED)
{
	struct kernel *kernel = context;
	kernel->questions++;
	*name = kernel->names[address / FUNCTION_SIZE];
	if (!strcmp(*name, "?"))
		*name = NULL;
	return 0;
}

static void start(struct kernel *kernel)
{
	*kernel = (struct kernel){.host = {.name_kernel = name_kernel, .context = kernel},
				  .states.host = &kernel->host};
}

/* `text` has the functions' names, innermost first. */
static struct perf_words chain_of(struct kernel *kernel, const char *text)
{
	size_t length = 0;
	char name[64];
	for (int used; sscanf(text, "%63s%n", name, &used) == 1; text += used) {
		size_t at = 0;
		while (at < kernel->count && strcmp(kernel->names[at], name) != 0)
			at++;
		assert_true(at < FUNCTIONS_MAX);
		memcpy(kernel->names[at], name, sizeof(name));
		kernel->count = MAX(kernel->count, at + 1);
		kernel->chain[length++] = at * FUNCTION_SIZE + 8;
	}
	return (struct perf_words){(const uint8_t *)kernel->chain, length};
}

static struct chain_state find(struct kernel *kernel, const char *text)
{
	struct error error = {0};
	struct chain_state found;
	assert_ok(wait_states_find(&kernel->states, chain_of(kernel, text), &found, &error),
		  &error);
	return found;
}

static void measure(struct kernel *kernel, const char *text, enum task_state state)
{
	assert_int_equal(wait_states_learn_traced(&kernel->states, chain_of(kernel, text), state),
			 0);
}

TEST(the_caller_of_the_scheduler_gives_the_state)
{
	static const struct {
		const char *chain;
		enum task_state state;
	} cases[] = {
		{"__schedule schedule do_nanosleep hrtimer_nanosleep", TASK_SLEEPING},
		{"schedule schedule_hrtimeout_range_clock poll_schedule_timeout.constprop.0",
		 TASK_SLEEPING},
		{"schedule schedule_timeout wait_woken sk_wait_data", TASK_SLEEPING},
		{"schedule io_schedule folio_wait_bit_common filemap_fault", TASK_UNINTERRUPTIBLE},
		{"schedule schedule_timeout msleep", TASK_UNINTERRUPTIBLE},
		{"schedule schedule_timeout msleep_interruptible", TASK_SLEEPING},
		{"schedule do_signal_stop get_signal", TASK_STOPPED},
		/* A function that is known for its sleeps may wait for a lock. */
		{"schedule schedule_preempt_disabled __mutex_lock.isra.0 pipe_read",
		 TASK_UNINTERRUPTIBLE},
		{"schedule schedule_timeout __wait_for_common wait_for_completion_interruptible",
		 TASK_SLEEPING},
		{"schedule __wait_for_common wait_for_completion_killable", TASK_UNINTERRUPTIBLE},
		/* Or for something that is not known. */
		{"schedule some_driver_fault handle_mm_fault pipe_read", TASK_BLOCKED},
		{"schedule request_wait_answer fuse_simple_request", TASK_BLOCKED},
		{"schedule ? do_nanosleep", TASK_BLOCKED},
		{"__schedule schedule", TASK_BLOCKED},
		{"", TASK_BLOCKED},
	};
	struct kernel kernel;
	start(&kernel);
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct chain_state found = find(&kernel, cases[i].chain);
		assert_string_equal(task_state_name(found.state), task_state_name(cases[i].state));
		assert_int_equal(found.by_name, cases[i].state != TASK_BLOCKED);
	}
	int questions = kernel.questions;
	find(&kernel, cases[0].chain);
	assert_int_equal(kernel.questions, questions);
	wait_states_deinit(&kernel.states);
}

TEST(a_measured_state_holds_for_its_chain_whatever_frames_the_events_add)
{
	static const char *const tracers[] = {"perf_trace __schedule",
					      "perf_trace __traceiter __schedule"};
	for (size_t i = 0; i < ARRAY_LENGTH(tracers); i++) {
		struct kernel kernel;
		start(&kernel);
		char chain[128];
		(void)snprintf(chain, sizeof(chain), "%s schedule driver_read vfs_read",
			       tracers[i]);
		measure(&kernel, chain, TASK_UNINTERRUPTIBLE);
		struct chain_state found = find(&kernel, "schedule driver_read vfs_read");
		assert_int_equal(found.state, TASK_UNINTERRUPTIBLE);
		assert_false(found.by_name);
		assert_int_equal(find(&kernel, "__schedule schedule driver_read vfs_read").state,
				 TASK_UNINTERRUPTIBLE);
		assert_int_equal(find(&kernel, "schedule other_read vfs_read").state, TASK_BLOCKED);
		wait_states_deinit(&kernel.states);
	}
}

TEST(a_chain_that_was_measured_in_two_states_tells_nothing)
{
	struct kernel kernel;
	start(&kernel);
	measure(&kernel, "perf_trace __schedule schedule pipe_read", TASK_SLEEPING);
	/* A thread that is woken just as it goes to sleep is no evidence. */
	measure(&kernel, "perf_trace __schedule schedule pipe_read", TASK_RUNNABLE);
	assert_int_equal(find(&kernel, "schedule pipe_read").state, TASK_SLEEPING);
	measure(&kernel, "perf_trace __schedule schedule pipe_read", TASK_UNINTERRUPTIBLE);
	measure(&kernel, "perf_trace __schedule schedule pipe_read", TASK_SLEEPING);
	assert_int_equal(find(&kernel, "schedule pipe_read").state, TASK_BLOCKED);
	wait_states_deinit(&kernel.states);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_caller_of_the_scheduler_gives_the_state),
		cmocka_unit_test(
			a_measured_state_holds_for_its_chain_whatever_frames_the_events_add),
		cmocka_unit_test(a_chain_that_was_measured_in_two_states_tells_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
