/* The flame chart's tracks: where stacks are put in time, and what coarsening keeps of that. */
#include "cli/load.h"
#include "report/analysis/chart.h"
#include "report/report.h"
#include "tests/support/busy_server.h"
#include "tests/support/scene.h"
#include "tests/support/unit.h"

struct charted {
	char *words;
	struct report_options options;
	struct report report;
	struct time_axis axis;
	struct profile_tree tree;
	struct chart chart;
	struct buffer text;
};

static void charted_deinit(struct charted *charted)
{
	buffer_deinit(&charted->text);
	chart_deinit(&charted->chart);
	profile_tree_deinit(&charted->tree);
	report_deinit(&charted->report);
	report_options_deinit(&charted->options);
	free(charted->words);
}

static void make_chart(struct charted *charted, struct scene *scene, const char *flags,
		       size_t budget)
{
	char *argv[16] = {"flamerec-report", scene->path, "--format", "html"};
	int argc = 4;
	for (char *rest = charted->words = strdup(flags), *word; (word = strsep(&rest, " "));)
		argv[argc++] = word;
	struct error error = {0};
	struct report *report = &charted->report;
	const struct profile_options *shared = &charted->options.shared;
	assert_ok(report_options_parse(&charted->options, argc, argv, &error), &error);
	assert_ok(profile_load(&report->profile, &report->recording, shared, LOAD_TIMELINE, &error),
		  &error);
	assert_ok(profile_matcher_init(&report->matcher, &report->profile), &error);
	assert_ok(profile_tree_build(&charted->tree, &report->profile, &shared->query, &error),
		  &error);
	charted->axis = time_axis_for(&report->profile);
	charted->chart = (struct chart){{.axis = &charted->axis, .tree = &charted->tree},
					.matcher = &report->matcher};
	chart_budget = budget;
	assert_ok(chart_fill(&charted->chart, &error), &error);
}

#define CHARTED(name, scene, flags, budget)                \
	CLEANUP(charted_deinit) struct charted name = {0}; \
	make_chart(&name, scene, flags, budget)

#define NO_BUDGET (1 << 30)

static const char *name_of(const struct charted *charted, const struct piece *piece)
{
	if (piece->stack < TRACK_NODES)
		return piece->stack == TRACK_GAP ? "gap" : task_state_name(piece->state);
	uint32_t node = piece->stack - TRACK_NODES;
	if (sched_is_wait(piece->state))
		node = charted->tree.nodes.items[node].parent;
	return profile_tree_label(&charted->tree, node)->name;
}

/* The first thread's innermost functions, each with the microsecond at which it ends. */
static const char *spell(struct charted *charted)
{
	const struct track *track = &charted->chart.tracks.items[0];
	uint64_t time = charted->axis.start - SCENE_START;
	vector_for_each(piece, &track->pieces) {
		time += piece->length;
		if (piece == vector_last(&track->pieces) || piece[1].stack != piece->stack ||
		    piece[1].state != piece->state)
			buffer_printf(&charted->text, "%s%s %llu", charted->text.size ? ", " : "",
				      name_of(charted, piece), time / NS_PER_US);
	}
	return buffer_text(&charted->text);
}

static void write_errand(struct scene *scene)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 1, "app");
	scene_samples(scene, 800, 1, "main;parse", 3);
	scene_samples(scene, 3800, 1, "main;emit", 2);
	scene_out(scene, 5100, 1, TASK_SLEEPING, "main;fetch");
	scene_in(scene, 9000, 1);
	scene_out(scene, 9050, 1, TASK_SLEEPING, "");
	scene_in(scene, 9500, 1);
	scene_samples(scene, 20000, 1, "main;parse", 1);
	scene_samples(scene, 30000, 1, "main;emit", 1);
	scene_exit(scene, 30400, 1);
	scene_end(scene, 30400);
}

TEST(a_sample_gets_the_running_nearest_to_it_and_no_more)
{
	SCENE(scene);
	write_errand(&scene);
	CHARTED(charted, &scene, "--wall", NO_BUDGET);
	assert_string_equal(spell(&charted),
			    "parse 3300, emit 5100, fetch 9000, running 9050, sleeping 9500, "
			    "running 19500, parse 20500, running 29500, emit 30400");
}

TEST(what_the_filters_leave_out_is_a_gap)
{
	SCENE(scene);
	write_errand(&scene);
	CHARTED(matching, &scene, "--wall --grep emit|fetch", NO_BUDGET);
	assert_string_equal(spell(&matching),
			    "gap 3300, emit 5100, fetch 9000, gap 29500, emit 30400");
	CHARTED(part, &scene, "--wall --time 4ms,8ms", NO_BUDGET);
	assert_string_equal(spell(&part), "emit 5100, fetch 8000");
}

TEST(without_switches_only_the_samples_are_drawn)
{
	SCENE(scene, .sched = "off");
	scene_begin(&scene, 0);
	scene_samples(&scene, 2000, 1, "main;parse", 2);
	scene_samples(&scene, 4000, 1, "main;emit", 1);
	scene_samples(&scene, 9000, 1, "main;emit", 1);
	scene_end(&scene, 20000);
	CHARTED(charted, &scene, "--on-cpu", NO_BUDGET);
	assert_string_equal(spell(&charted),
			    "gap 1500, parse 3500, emit 4500, gap 8500, emit 9500");
}

TEST(a_sample_at_the_very_end_stays_on_the_axis)
{
	SCENE(scene, .sched = "off");
	scene_begin(&scene, 0);
	scene_samples(&scene, 0, 1, "main;parse", 1);
	scene_samples(&scene, 10000, 1, "main;emit", 1);
	scene_end(&scene, 10000);
	CHARTED(charted, &scene, "--on-cpu", NO_BUDGET);
	uint64_t start = 0, samples = 0;
	vector_for_each(piece, &charted.chart.tracks.items[0].pieces) {
		samples += start < charted.axis.step * charted.axis.buckets ? piece->samples : 0;
		start += piece->length;
	}
	assert_int_equal(samples, 2);
}

static bool is_under(const struct profile_tree *tree, uint32_t stack, uint32_t caller)
{
	return stack == caller ||
	       (caller >= TRACK_NODES && stack > caller &&
		stack - TRACK_NODES < tree->nodes.items[caller - TRACK_NODES].end);
}

/* The time that an exact track has from `from` up to `to`, of the stacks that `like` stands for. */
static uint64_t time_like(const struct charted *exact, const struct track *track, uint64_t from,
			  uint64_t to, const struct piece *like)
{
	uint64_t sum = 0, start = 0;
	for (size_t i = 0; i < track->pieces.count && start < to; i++) {
		const struct piece *piece = &track->pieces.items[i];
		uint64_t end = start + piece->length;
		if (piece->state == like->state &&
		    (like->folded ? is_under(&exact->tree, piece->stack, like->stack)
				  : piece->stack == like->stack))
			sum += MAX(MIN(end, to), MAX(start, from)) - MAX(start, from);
		start = end;
	}
	return sum;
}

struct findings {
	size_t pieces;
	size_t in_blocks;
	size_t folded;
	uint64_t longest_exact;
};

/* Each stack must have been there, in its block, for as long as the coarse track says. */
static void check_track(const struct charted *exact, const struct track *truth,
			const struct track *coarse, struct findings *found)
{
	const struct piece *pieces = coarse->pieces.items;
	assert_int_equal(coarse->end, truth->end);
	uint64_t from = 0;
	for (size_t first = 0, end; first < coarse->pieces.count; first = end) {
		uint64_t to = from + pieces[first].length;
		for (end = first + 1;
		     end < coarse->pieces.count && pieces[end].order == PIECE_IN_BLOCK; end++)
			to += pieces[end].length;
		bool is_exact = pieces[first].order == PIECE_EXACT;
		assert_true(is_exact || to - from <= coarse->grain);
		for (const struct piece *piece = &pieces[first]; piece < &pieces[end]; piece++) {
			uint64_t real = time_like(exact, truth, from, to, piece);
			assert_in_range(piece->length, coarse->folds ? 0 : real, real);
			found->folded += piece->folded;
		}
		found->in_blocks += is_exact ? 0 : end - first;
		found->longest_exact = MAX(found->longest_exact, is_exact ? to - from : 0);
		from = to;
	}
	found->pieces += coarse->pieces.count;
}

static void check_sums(const struct track *track, const struct profile_thread *thread)
{
	uint64_t time[TASK_STATE_COUNT] = {0}, samples = 0;
	vector_for_each(piece, &track->pieces) {
		time[piece->state] += piece->stack == TRACK_GAP ? 0 : piece->length;
		samples += piece->samples;
	}
	assert_memory_equal(time, thread->time, sizeof(time));
	assert_int_equal(samples, thread->samples);
}

static struct findings compare_with_exact(struct scene *scene, size_t budget)
{
	CHARTED(exact, scene, "--wall", NO_BUDGET);
	CHARTED(coarse, scene, "--wall", budget);
	struct findings found = {0};
	for (size_t thread = 0; thread < exact.chart.tracks.count; thread++) {
		const struct track *track = &coarse.chart.tracks.items[thread];
		assert_int_equal(exact.chart.tracks.items[thread].grain, 0);
		check_track(&exact, &exact.chart.tracks.items[thread], track, &found);
		check_sums(track, &coarse.report.profile.threads.items[thread]);
	}
	assert_in_range(found.pieces, 1, budget + 8 * exact.chart.tracks.count);
	return found;
}

/* One thread makes many short waits and one of a second, while another wakes up now and then. */
static void write_storm(struct scene *scene)
{
	scene_begin(scene, 0);
	scene_start(scene, 0, 1, "storm");
	scene_start(scene, 0, 2, "quiet");
	uint64_t time = 0;
	for (unsigned round = 0; round < 5000; round++, time += 50) {
		if (round % 20 == 0)
			scene_samples(scene, time + 3, 1, round % 3 ? "main;add" : "main;sort", 1);
		scene_out(scene, time + 10, 1, TASK_SLEEPING, round % 2 ? "main;get" : "main;put");
		time += round == 2000 ? 1000 * MS : 0;
		scene_in(scene, time + 20 + round % 17, 1);
		if (round % 500 == 0) {
			scene_out(scene, time + 40, 2, TASK_SLEEPING, "main;tick");
			scene_in(scene, time + 45, 2);
		}
	}
	scene_end(scene, time);
}

TEST(coarsening_keeps_every_sum_and_spares_long_waits_and_quiet_threads)
{
	SCENE(scene);
	write_storm(&scene);
	struct findings found = compare_with_exact(&scene, 3000);
	assert_in_range(found.in_blocks, 300, 3000);
	assert_int_equal(found.folded, 0);
	assert_in_range(found.longest_exact, NS_PER_S, 2 * NS_PER_S);

	CHARTED(coarse, &scene, "--wall", 3000);
	assert_int_equal(coarse.chart.tracks.items[1].grain, 0);
	uint64_t start = 0, step = coarse.axis.step;
	vector_for_each(piece, &coarse.chart.tracks.items[0].pieces) {
		if (piece->order == PIECE_IN_BLOCK)
			assert_int_not_equal(start % step, 0);
		if (piece->order != PIECE_EXACT || piece->samples)
			assert_in_range(start % step + piece->length, 0, step);
		start += piece->length;
	}
}

TEST(brief_stacks_are_folded_only_into_their_own_callers)
{
	SCENE(scene);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 1, "varied");
	for (unsigned i = 0; i < 4000; i++) {
		char stack[64];
		(void)snprintf(stack, sizeof(stack), "main;phase%u;part%u;leaf%u", i / 1500, i % 3,
			       i * 7 % 101);
		scene_samples(&scene, 500 + i * MS, 1, i % 4 ? stack : "main;hot", 1);
	}
	scene_end(&scene, 4000 * MS);
	assert_in_range(compare_with_exact(&scene, 400).folded, 10, 400);
}

TEST(a_busy_server_keeps_to_the_budget)
{
	SCENE(scene);
	scene_create_file(&scene);
	struct busy_server server = BUSY_SERVER_DEFAULTS;
	server.length = 400 * NS_PER_MS;
	server.fork_rate = 200;
	server.has_wakers = server.is_storm = true;
	struct error error = {0};
	assert_ok(busy_server_write(&server, scene.file, &error), &error);
	assert_int_equal(fflush(scene.file), 0);
	assert_in_range(compare_with_exact(&scene, 10000).in_blocks, 1000, 20000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_gets_the_running_nearest_to_it_and_no_more),
		cmocka_unit_test(what_the_filters_leave_out_is_a_gap),
		cmocka_unit_test(without_switches_only_the_samples_are_drawn),
		cmocka_unit_test(a_sample_at_the_very_end_stays_on_the_axis),
		cmocka_unit_test(
			coarsening_keeps_every_sum_and_spares_long_waits_and_quiet_threads),
		cmocka_unit_test(brief_stacks_are_folded_only_into_their_own_callers),
		cmocka_unit_test(a_busy_server_keeps_to_the_budget),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
