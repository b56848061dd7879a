/* The recorder's priority. Each test runs on a thread of its own, and no crowd is needed. */
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "record/priority.h"
#include "tests/support/unit.h"

enum {
	ANY_LOAD = 0,
	POLLS_MAX = 30000,
};

struct scheduling {
	int policy;
	int nice;
};

struct trial {
	struct scheduling given;
	struct priority priority;
	struct scheduling in_crowd;
	struct scheduling afterwards;
	bool children_are_ordinary;
};

static struct scheduling own_scheduling(void)
{
	return (struct scheduling){sched_getscheduler(0) & ~SCHED_RESET_ON_FORK,
				   getpriority(PRIO_PROCESS, 0)};
}

static bool child_is_ordinary(void)
{
	int status;
	pid_t child = fork();
	if (child == 0)
		_exit(own_scheduling().policy != SCHED_OTHER || own_scheduling().nice != 0);
	return waitpid(child, &status, 0) == child && status == 0;
}

static void *be_overdue(void *context)
{
	struct trial *trial = context;
	sched_setscheduler(0, trial->given.policy, &(struct sched_param){0});
	setpriority(PRIO_PROCESS, 0, trial->given.nice);
	priority_raise(&trial->priority);
	priority_watch(&trial->priority, ANY_LOAD);
	trial->children_are_ordinary = child_is_ordinary();
	priority_expect(&trial->priority, 0);
	for (int poll = 0; poll < POLLS_MAX && !trial->priority.in_crowd; poll++)
		usleep(1000);
	trial->in_crowd = own_scheduling();
	trial->children_are_ordinary &= child_is_ordinary();
	priority_stop(&trial->priority);
	trial->afterwards = own_scheduling();
	return NULL;
}

static void run(struct trial *trial)
{
	if (own_scheduling().policy != SCHED_OTHER || own_scheduling().nice) {
		print_message("# needs to be run without nice or chrt\n");
		skip();
	}
	pthread_t thread;
	assert_int_equal(pthread_create(&thread, NULL, be_overdue, trial), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
}

TEST(an_overdue_thread_gets_a_deadline_that_no_child_inherits_and_gives_it_back)
{
	struct trial trial = {.given.policy = SCHED_OTHER};
	run(&trial);
	assert_true(trial.children_are_ordinary);
	assert_int_equal(own_scheduling().nice, 0);
	if (!trial.priority.has_deadline) {
		print_message("# needs the right to use SCHED_DEADLINE\n");
		skip();
	}
	assert_int_equal(trial.in_crowd.policy, SCHED_DEADLINE);
	assert_int_equal(trial.afterwards.policy, SCHED_OTHER);
	assert_int_equal(trial.afterwards.nice, -10);
}

TEST(a_priority_that_the_user_chose_is_kept)
{
	const struct scheduling choices[] = {{SCHED_OTHER, 1}, {SCHED_BATCH, 0}};
	for (size_t at = 0; at < ARRAY_LENGTH(choices); at++) {
		struct trial trial = {.given = choices[at]};
		run(&trial);
		assert_int_equal(trial.priority.standing, PRIORITY_CHOSEN);
		assert_memory_equal(&trial.in_crowd, &choices[at], sizeof(choices[at]));
		assert_memory_equal(&trial.afterwards, &choices[at], sizeof(choices[at]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			an_overdue_thread_gets_a_deadline_that_no_child_inherits_and_gives_it_back),
		cmocka_unit_test(a_priority_that_the_user_chose_is_kept),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
