/* Scaling, ratios and metrics, from readings that no emulated PMU gives. */
#include "base/units.h"
#include "event/info.h"
#include "report/formats/prometheus/feed.h"
#include "tests/support/unit.h"

static struct feed feed;
static char *text;

static void ignore(const char *sentence UNUSED)
{
}

static void push(struct event event)
{
	struct error error = {0};
	assert_ok(event_send(&feed.sink, &event, &error), &error);
}

static int start(void **state UNUSED)
{
	feed = (struct feed){.warn = ignore};
	return feed_init(&feed);
}

static int stop(void **state UNUSED)
{
	feed_deinit(&feed);
	free(TAKE(text));
	return 0;
}

static void define(uint32_t id, const char *name, uint32_t flags, uint32_t leader)
{
	push((struct event){.type = EVENT_SOURCE,
			    .source = {.id = id,
				       .name = name,
				       .use = SOURCE_COUNTED,
				       .flags = flags,
				       .leader = leader}});
}

/* On CPU 3, enabled for 100 ns of which it ran for `running`. */
static void count(uint64_t time, uint32_t source, uint64_t value, uint64_t running)
{
	push((struct event){
		.type = EVENT_COUNTER,
		.cpu = 3,
		.time = time,
		.counter = {.source = source, .value = value, .enabled = 100, .running = running}});
}

static const char *written(const char *prefix)
{
	size_t size;
	free(TAKE(text));
	FILE *file = open_memstream(&text, &size);
	assert_non_null(file);
	assert_int_equal(metrics_write(&feed.metrics, prefix, file), 0);
	assert_int_equal(fclose(file), 0);
	return text;
}

TEST(each_interval_is_scaled_and_a_gap_goes_at_the_known_rate)
{
	define(0, "cycles", 0, 0);
	count(1, 0, 0, 0);
	assert_null(strstr(written(NULL), "cpucycles_total"));
	assert_contains(text,
			"flamerec_event_available{event=\"cpucycles\",status=\"never_ran\"} 0\n");
	count(2, 0, 500, 50);
	assert_contains(written(NULL), "flamerec_cpucycles_total{cpu=\"3\"} 2000\n");
	assert_contains(text, "flamerec_scaling_ratio{event=\"cpucycles\",cpu=\"3\"} 0.5\n");
	count(3, 0, 0, 0);
	count(4, 0, 1, 100);
	assert_contains(written(NULL), "flamerec_cpucycles_total{cpu=\"3\"} 3001\n");
}

TEST(ratios_pair_one_mode_and_prefer_one_group)
{
	static const struct {
		const char *name;
		uint32_t flags;
		uint32_t leader;
		uint64_t value;
	} sources[] = {
		{"instructions", 0, 0, 999},
		{"cpu-cycles", 0, 1, 300},
		{"instructions", 0, 1, 200},
		{"ref-cycles", 0, 3, 1998},
		{"branches", 0, 4, 50},
		{"branch-misses", 0, 4, 5},
		{"cache-misses:u", SOURCE_NO_KERNEL, 6, 5},
		{"cache-references", 0, 7, 10},
		{"LLC-loads:k", SOURCE_NO_USER, 8, 8},
		{"LLC-load-misses:k", SOURCE_NO_USER, 8, 2},
	};
	for (uint32_t id = 0; id < ARRAY_LENGTH(sources); id++) {
		define(id, sources[id].name, sources[id].flags, sources[id].leader);
		count(1, id, sources[id].value, 100);
	}
	assert_contains(written(NULL), "\nflamerec_cpi{cpu=\"3\"} 1.5\n");
	assert_contains(text, "\nflamerec_ref_cpi{cpu=\"3\"} 2\n");
	assert_contains(text, "\nflamerec_branch_miss_ratio{cpu=\"3\"} 0.1\n");
	assert_contains(text, "\nflamerec_kernel_llc_load_miss_ratio{cpu=\"3\"} 0.25\n");
	assert_null(strstr(text, "cache_miss_ratio"));
	count(2, 1, 400, 100);
	count(2, 2, 100, 100);
	assert_contains(written(NULL), "\nflamerec_cpi{cpu=\"3\"} 4\n");
}

TEST(names_are_node_exporters_and_always_valid)
{
	define(0, "L1-dcache-loads", 0, 0);
	define(1, "sched:sched_switch", 0, 1);
	define(2, "\"odd\\\n# name\xff", 0, 2);
	push((struct event){.type = EVENT_SOURCE,
			    .source = {.id = 3,
				       .name = "imc/reads/",
				       .use = SOURCE_COUNTED,
				       .leader = 3,
				       .scale = "6.103515625e-5",
				       .label = "MiB"}});
	for (uint32_t id = 0; id < 4; id++)
		count(1, id, 7, 100);
	assert_contains(written("node_perf_"),
			"\nnode_perf_cache_l1d_read_hits_total{cpu=\"3\"} 7\n");
	assert_contains(text, "\nnode_perf_sched_sched_switch{cpu=\"3\"} 7\n");
	assert_contains(text, "\nnode_perf_odd_name_total{cpu=\"3\"} 7\n");
	assert_contains(text, "\nnode_perf_imc_reads_bytes_total{cpu=\"3\"} 448\n");
	assert_null(strpbrk(text, "\\\xff"));
}

static void wait_for(uint64_t from, uint64_t length, enum task_state state)
{
	push((struct event){.type = EVENT_SWITCH_OUT, .tid = 5, .time = from, .wait.state = state});
	push((struct event){.type = EVENT_SWITCH_IN, .tid = 5, .time = from + length});
}

TEST(waits_fall_in_their_histograms)
{
	push((struct event){.type = EVENT_INFO, .info = {INFO_SCHED, "stacks"}});
	push((struct event){.type = EVENT_SWITCH_IN, .tid = 5, .time = 1});
	wait_for(1 * NS_PER_S, NS_PER_MS, TASK_RUNNABLE);
	wait_for(2 * NS_PER_S, 20 * NS_PER_MS, TASK_UNINTERRUPTIBLE);
	wait_for(3 * NS_PER_S, NS_PER_MS, TASK_BLOCKED);
	assert_contains(written(NULL),
			"runqueue_wait_seconds_bucket{after=\"preemption\",le=\"0.0003\"} 0\n");
	assert_contains(text,
			"runqueue_wait_seconds_bucket{after=\"preemption\",le=\"0.001\"} 1\n");
	assert_contains(text, "uninterruptible_wait_seconds_sum 0.02\n");
	assert_contains(text, "unclassified_waits_total 1\n");
	assert_null(strstr(text, "after=\"wakeup\""));
}

static bool is_remembered(uint32_t tid)
{
	struct error error;
	uint32_t thread;
	assert_ok(sched_tracker_push(feed.tracker,
				     &(struct event){.type = EVENT_TASK_TIMES, .tid = tid}, &thread,
				     &error),
		  &error);
	return thread == tid;
}

TEST(threads_that_have_ended_are_forgotten)
{
	for (uint32_t tid = 1; tid <= 100; tid++) {
		push((struct event){.type = EVENT_SWITCH_IN, .tid = tid, .time = tid});
		if (tid % 10)
			push((struct event){.type = EVENT_EXIT, .tid = tid, .time = tid});
	}
	push((struct event){.type = EVENT_MARK, .time = 2 * NS_PER_S});
	for (uint32_t tid = 1; tid <= 100; tid++)
		assert_int_equal(is_remembered(tid), tid % 10 == 0);
}

#define WITH_A_FEED(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_A_FEED(each_interval_is_scaled_and_a_gap_goes_at_the_known_rate),
		WITH_A_FEED(ratios_pair_one_mode_and_prefer_one_group),
		WITH_A_FEED(names_are_node_exporters_and_always_valid),
		WITH_A_FEED(waits_fall_in_their_histograms),
		WITH_A_FEED(threads_that_have_ended_are_forgotten),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
