/* Scaling, ratios and metrics, from readings that no emulated PMU gives. */
#include "base/file.h"
#include "base/units.h"
#include "event/info.h"
#include "report/formats/prometheus/follow.h"
#include "tests/support/scene.h"
#include "tests/support/unit.h"

static VECTOR(struct event) events;
static struct buffer metrics;
static const char *text;

static void refuse_warning(const char *sentence)
{
	fail_msg("%s", sentence);
}

static void push(struct event event)
{
	assert_int_equal(vector_append(&events, event), 0);
}

static int forget(void **state UNUSED)
{
	vector_deinit(&events);
	buffer_deinit(&metrics);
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

/* What --follow makes of a recording of all the events so far. */
static const char *written(const char *prefix)
{
	SCENE(scene, .recording = 1);
	SCENE(output, .recording = 0);
	scene_open(&scene);
	scene_create_file(&output);
	scene_send(&scene, (struct event){.type = EVENT_SEGMENT});
	vector_for_each(event, &events)
		scene_send(&scene, *event);
	scene_end(&scene, 0);

	struct error error = {0};
	const char *path = scene.path;
	const struct report_options options = {
		.shared = {.inputs = {&path, 1, 1}, .output = output.path},
		.metric_prefix = prefix};
	assert_ok(follow_run(&options, refuse_warning, &error), &error);
	buffer_clear(&metrics);
	assert_int_equal(file_read(output.path, 1 << 20, &metrics), 0);
	return text = buffer_text(&metrics);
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

#define AFRESH(test) cmocka_unit_test_teardown(test, forget)

int main(void)
{
	const struct CMUnitTest tests[] = {
		AFRESH(each_interval_is_scaled_and_a_gap_goes_at_the_known_rate),
		AFRESH(ratios_pair_one_mode_and_prefer_one_group),
		AFRESH(names_are_node_exporters_and_always_valid),
		AFRESH(waits_fall_in_their_histograms),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
