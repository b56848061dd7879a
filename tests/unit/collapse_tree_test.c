/* The call tree: its labels, its layout after rounding, and its inverse. */
#include "collapse/fold.h"
#include "tests/support/folding.h"

#define TREE(name, folding)                                                                      \
	CLEANUP(profile_tree_deinit) struct profile_tree name = {0};                             \
	assert_int_equal(profile_tree_build(&name, &(folding).profile, &(folding).options.query, \
					    &(struct error){0}),                                 \
			 0)

#define PRUNED_TREE(name, folding)                                                              \
	CLEANUP(pruned_tree_deinit) struct pruned_tree name = {0};                              \
	assert_int_equal(pruned_tree_build(&name, &(folding).profile, &(folding).options.query, \
					   &(struct error){0}),                                 \
			 0)

static void assert_inverts(const struct profile_tree *tree, uint64_t min_total,
			   const char *expected)
{
	CLEANUP(profile_tree_deinit) struct profile_tree inverted = {0};
	assert_int_equal(profile_tree_invert(&inverted, tree, min_total), 0);
	AUTO_FREE char *lines = NULL;
	size_t size;
	FILE *file = open_memstream(&lines, &size);
	assert_int_equal(fold_write(&inverted, NULL, file), 0);
	assert_int_equal(fclose(file), 0);
	assert_string_equal(lines, expected);
}

TEST(inverting_reads_stacks_backwards_and_stops_at_light_nodes)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "main;a;leaf", 4);
	scene_samples(&scene, 4 * MS, 100, "main;b;leaf", 1);
	scene_samples(&scene, 5 * MS, 100, "main;a", 2);
	scene_end(&scene, 7 * MS);
	FOLDING(folding, &scene, "");
	TREE(tree, folding);
	assert_inverts(&tree, 0, "a;main;app 2\nleaf;a;main;app 4\nleaf;b;main;app 1\n");
	assert_inverts(&tree, 3, "a 2\nleaf;a;main;app 4\nleaf;b 1\n");
}

TEST(subtrees_that_round_to_nothing_are_dropped)
{
	SCENE(scene, .source.period = 100000);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "main;a;light", 1);
	scene_samples(&scene, 1 * MS, 100, "main;b", 10);
	scene_samples(&scene, 11 * MS, 100, "main;b;light", 1);
	scene_samples(&scene, 12 * MS, 100, "main;c", 20);
	scene_end(&scene, 32 * MS);
	FOLDING(folding, &scene, "--unit ms");
	assert_string_equal(folding.lines, "app;main;b 1\napp;main;c 2\n");
	TREE(tree, folding);
	static const struct {
		uint32_t parent, end, total, self;
	} expected[] = {{0, 5, 3, 0}, {0, 5, 3, 0}, {1, 5, 3, 0}, {2, 4, 1, 1}, {2, 5, 2, 2}};
	assert_int_equal(tree.nodes.count, ARRAY_LENGTH(expected));
	for (uint32_t i = 0; i < tree.nodes.count; i++) {
		assert_int_equal(tree.nodes.items[i].parent, expected[i].parent);
		assert_int_equal(tree.nodes.items[i].end, expected[i].end);
		assert_int_equal(tree.nodes.items[i].total, expected[i].total);
		assert_int_equal(profile_tree_self(&tree, i), expected[i].self);
	}
	static const uint32_t entry_nodes[] = {2, 3, 3, 4};
	assert_int_equal(tree.entry_nodes.count, ARRAY_LENGTH(entry_nodes));
	assert_memory_equal(tree.entry_nodes.items, entry_nodes, sizeof(entry_nodes));
}

TEST(a_function_that_is_named_like_a_marker_is_not_one)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	scene_samples(&scene, 0, 100, "--;[interrupt];[no stack];k:[truncated]", 1);
	scene_samples(&scene, 1 * MS, 100, "[truncated]", 1);
	scene_samples(&scene, 1 * MS, 100, "", 1);
	scene_end(&scene, 2 * MS);
	FOLDING(folding, &scene, "");
	TREE(tree, folding);
	assert_int_equal(tree.nodes.count, 8);
	for (uint32_t node = 2; node < 6; node++)
		assert_int_equal(profile_tree_label(&tree, node)->marker, LABEL_MARKER_NONE);
	assert_int_equal(profile_tree_label(&tree, 6)->marker, LABEL_MARKER_NO_STACK);
	assert_int_equal(profile_tree_label(&tree, 7)->marker, LABEL_MARKER_TRUNCATED);
}

TEST(functions_of_one_name_have_their_own_labels_and_one_line)
{
	SCENE(scene, .recording = 1);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 100, "app");
	for (uint64_t start = 0x10; start <= 0x20; start += 0x10)
		scene_send(&scene,
			   (struct event){.type = EVENT_SYMBOL,
					  .symbol = {SCENE_PROGRAM, start, 0x10, "helper", 0, 0}});
	scene_samples(&scene, 0, 100, "p:11", 1);
	scene_samples(&scene, 1 * MS, 100, "p:12", 1);
	scene_samples(&scene, 2 * MS, 100, "p:21", 1);
	scene_end(&scene, 3 * MS);
	FOLDING(folding, &scene, "");
	assert_string_equal(folding.lines, "app;helper 3\n");
	assert_int_equal(folding.profile.labels.count, 2);
	assert_int_equal(folding.profile.labels.items[0].start, 0x10);
	assert_int_equal(folding.profile.labels.items[1].start, 0x20);
}

/* Stacks of up to `depth` frames, from names that sort one way alone and another way in a line. */
static void write_random_stacks(struct scene *scene, unsigned count, unsigned depth)
{
	static const char *const names[] = {"f", "f.cold", "k:f", "g"};
	scene_begin(scene, 0);
	for (uint32_t tid = 100; tid < 103; tid++)
		scene_start(scene, 0, tid, tid == 100 ? "f" : "pool");
	for (uint64_t i = 0; i < count; i++) {
		CLEANUP(buffer_deinit) struct buffer stack = {0};
		for (uint64_t left = hash_u64(i) % (depth + 1); left; left--)
			buffer_printf(&stack, "%s%s", stack.size ? ";" : "",
				      names[hash_pair(i, left) % ARRAY_LENGTH(names)]);
		uint32_t tid = 100 + i % 3;
		uint64_t time = 2 * MS * i, slept = hash_u64(~i) % MS;
		scene_samples(scene, time, tid, buffer_text(&stack), 1);
		scene_out(scene, time + 1, tid, TASK_SLEEPING, buffer_text(&stack));
		scene_wake(scene, time + 1 + slept, tid, 100 + (i + 1) % 3, i % 2 ? "g;f" : "");
		scene_in(scene, time + 2 + slept, tid);
	}
	scene_end(scene, 2 * MS * count);
}

TEST(a_pruned_tree_folds_as_the_whole_tree_does)
{
	static const char *const questions[] = {
		"",	    "--tid",	  "--wall",	      "--off-cpu --unit ms",
		"--wakers", "--hide ^g$", "--fold-recursion", "--wakers --unit ms",
	};
	for (unsigned depth = 2; depth <= 32; depth *= 2) {
		SCENE(scene, .recording = 1);
		write_random_stacks(&scene, 500, depth);
		for (size_t i = 0; i < ARRAY_LENGTH(questions); i++) {
			FOLDING(folding, &scene, questions[i]);
			PRUNED_TREE(pruned, folding);
			AUTO_FREE char *lines = NULL;
			size_t size;
			FILE *file = open_memstream(&lines, &size);
			assert_int_equal(fold_write_pruned(&pruned, file), 0);
			assert_int_equal(fclose(file), 0);
			assert_string_equal(folding.lines, lines);
		}
	}
}

TEST(a_pruned_tree_has_a_few_nodes_for_each_stack_however_deep)
{
	SCENE(scene, .recording = 1);
	write_random_stacks(&scene, 500, 200);
	FOLDING(folding, &scene, "");
	PRUNED_TREE(pruned, folding);
	assert_in_range(pruned.tree.nodes.count, 400, 2500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inverting_reads_stacks_backwards_and_stops_at_light_nodes),
		cmocka_unit_test(subtrees_that_round_to_nothing_are_dropped),
		cmocka_unit_test(a_function_that_is_named_like_a_marker_is_not_one),
		cmocka_unit_test(functions_of_one_name_have_their_own_labels_and_one_line),
		cmocka_unit_test(a_pruned_tree_folds_as_the_whole_tree_does),
		cmocka_unit_test(a_pruned_tree_has_a_few_nodes_for_each_stack_however_deep),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
