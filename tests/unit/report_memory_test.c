/*
 * No view or format may take more memory for a longer recording of the same work. The test walks
 * their tables, so a new one is covered without a word here.
 */
#include <malloc.h>

#include "base/sorter.h"
#include "event/info.h"
#include "report/analysis/chart.h"
#include "report/formats/output_format.h"
#include "report/formats/prometheus/follow.h"
#include "report/views/view.h"
#include "report/write.h"
#include "tests/support/scene.h"
#include "tests/support/unit.h"

enum {
	/* The short recording is long enough to fill every buffer of a fixed size. */
	SHORT_ROUNDS = 10000,
	LONG_ROUNDS = 2 * SHORT_ROUNDS,
	ROUND_US = 100,
	SEGMENT_ROUNDS = 500,
	COUNTERS = 3,
	/*
	 * Three bytes for each further sample or interval. Some growth is in order, since these
	 * files are smaller than the block in which an input is read.
	 */
	GROWTH_MAX = 210000,
};

static size_t heap_size, heap_peak;

/* These replace the C library's functions, to count bytes exactly. A sanitizer has its own. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void libc_free(void *block) __asm__("__libc_free");

static void *count_block(void *block)
{
	heap_size += malloc_usable_size(block);
	heap_peak = MAX(heap_peak, heap_size);
	return block;
}

void *malloc(size_t size)
{
	return count_block(libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
	return count_block(libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
	heap_size -= malloc_usable_size(ptr);
	return count_block(libc_realloc(ptr, size));
}

void free(void *ptr)
{
	heap_size -= malloc_usable_size(ptr);
	libc_free(ptr);
}
#endif

static struct scene recordings[2];
static struct scene output;

static void restate(struct scene *scene, uint64_t time)
{
	static const char *const names[COUNTERS] = {"cycles", "instructions", "branches"};
	scene_info(scene, INFO_WAKERS, "target");
	for (uint32_t id = 1; id <= COUNTERS; id++)
		scene_send(scene,
			   (struct event){EVENT_SOURCE, .source = {id, names[id - 1],
								   SOURCE_COUNTED, .leader = id}});
	const struct event_line line = {"work", "work.c", .line = 1};
	scene_send(scene, (struct event){EVENT_LINES, .lines = {SCENE_PROGRAM, 0x40, 1, &line}});
	scene_present(scene, time, 1, "ping", TASK_RUNNING, "");
	scene_present(scene, time, 2, "pong", TASK_SLEEPING, "read");
	scene_present(scene, time, 3, "idler", TASK_SLEEPING, "pause");
	scene_present(scene, time, 4, "unseen", TASK_SLEEPING, "read");
}

static void hand_over(struct scene *scene, uint64_t time, uint32_t from, uint32_t to)
{
	scene_wake(scene, time, to, from, "write");
	scene_out(scene, time + 5, from, TASK_SLEEPING, "read");
	scene_in(scene, time + 10 + time % 29, to);
}

/*
 * Two threads take turns, while a third sleeps from the start to the end. A fourth is woken and
 * switched out, but never switched in, as in an import that lacks those events.
 */
static void write_recording(struct scene *scene, uint64_t rounds)
{
	scene_begin(scene, 0);
	for (uint64_t round = 0, time = 0; round < rounds; round++, time += ROUND_US) {
		if (round && round % SEGMENT_ROUNDS == 0)
			scene_segment(scene, time);
		if (round % SEGMENT_ROUNDS == 0)
			restate(scene, time);
		scene_samples(scene, time + 1, 1, "p:40", 1);
		hand_over(scene, time + 2, 1, 2);
		scene_wake(scene, time + 45, 4, 2, "write");
		scene_out(scene, time + 48, 4, TASK_SLEEPING, "read");
		hand_over(scene, time + 50, 2, 1);
		for (uint32_t id = 1; id <= COUNTERS; id++)
			scene_at(scene, time + 99, 0,
				 (struct event){EVENT_COUNTER,
						.counter = {id, scene_time(time), round, 1, 1}});
	}
	scene_end(scene, rounds * ROUND_US);
}

static int set_up(void **state UNUSED)
{
	sorter_memory = 1 << 19;
	chart_budget = 20000;
	write_recording(&recordings[0], SHORT_ROUNDS);
	write_recording(&recordings[1], LONG_ROUNDS);
	scene_create_file(&output);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	scene_deinit(&recordings[0]);
	scene_deinit(&recordings[1]);
	scene_deinit(&output);
	return 0;
}

static void ignore_warning(const char *sentence UNUSED)
{
}

/* "@" in the flags stands for the recording. */
static size_t peak_of(struct scene *recording, const char *flags)
{
	AUTO_FREE char *words = strdup(flags);
	char *argv[16] = {"flamerec-report", recording->path};
	int argc = 2;
	for (char *rest = words, *word; (word = strsep(&rest, " "));)
		argv[argc++] = strcmp(word, "@") ? word : recording->path;
	struct error error = {0};
	CLEANUP(report_options_deinit) struct report_options options = {0};
	assert_ok(report_options_parse(&options, argc, argv, &error), &error);
	CLEANUP(report_deinit) struct report report = {.options = &options};
	AUTO_FCLOSE FILE *out = fopen("/dev/null", "w");
	size_t before = heap_peak = heap_size;
	assert_ok(options.follow ? follow_run(&options, ignore_warning, &error)
				 : report_write(&report, out, &error),
		  &error);
	return heap_peak - before;
}

PRINTF_LIKE(1, 2) static void assert_flat(const char *format, ...)
{
	if (!heap_peak) {
		print_message("the heap cannot be measured under a sanitizer\n");
		skip();
	}
	char flags[256];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(flags, sizeof(flags), format, arguments);
	va_end(arguments);
	size_t shorter = peak_of(&recordings[0], flags), longer = peak_of(&recordings[1], flags);
	if (longer > shorter + GROWTH_MAX)
		fail_msg("report %s grows from %zu to %zu bytes", flags, shorter, longer);
}

TEST(no_view_or_format_grows_with_the_length)
{
	for (const struct output_format *const *format = output_formats; *format; format++) {
		if (!(*format)->shows_view)
			assert_flat("--format %s", (*format)->name);
		for (const struct view *const *view = views; (*format)->shows_view && *view; view++)
			assert_flat("--format %s --view %s%s", (*format)->name, (*view)->name,
				    *view == &view_diff ? " --diff @" : "");
	}
}

TEST(nor_does_a_filtered_copy_or_following)
{
	assert_flat("--format frec --redact");
	assert_flat("--format frec --grep read");
	assert_flat("--format frec --time 0.1s,");
	assert_flat("--format prometheus --follow -o %s", output.path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_view_or_format_grows_with_the_length),
		cmocka_unit_test(nor_does_a_filtered_copy_or_following),
	};
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
