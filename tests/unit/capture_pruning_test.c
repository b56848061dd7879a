/* Forgetting code that was unmapped. */
#include "base/units.h"
#include "tests/support/capture_rig.h"

#define LATER (20 * NS_PER_S)

static void sample_at(struct rig *rig, uint64_t time, uint64_t pc)
{
	rig_sample(rig, RIG_SAMPLES, time, 10, RIG_USER(pc), FAKE_NOTHING);
}

/* Drains up to `horizon` and prunes, with the host's clock at `now`. Gives the drain's lines. */
static const char *prune(struct rig *rig, uint64_t horizon, uint64_t now)
{
	const char *lines = rig_drain(rig, horizon);
	rig_now = now;
	rig_ok(rig, capture_prune(rig->capture, horizon, &rig->error));
	return lines;
}

/* Starts a process that has unloaded a plugin, and has the host asked about it at LATER. */
static void unload_plugin(struct rig *rig)
{
	rig_start(rig);
	rig_mmap(rig, 2, 10, 0x5000, "/plugin");
	rig->listed[0] = (struct capture_range){0x1000, 0x2000};
	prune(rig, NS_PER_S, NS_PER_S);
	assert_int_equal(rig->listings, 0);
	prune(rig, 15 * NS_PER_S, LATER);
	assert_int_equal(rig->listings, 1);
}

TEST(unmapped_code_is_kept_for_the_samples_that_are_still_in_the_rings)
{
	struct rig *rig = *state;
	unload_plugin(rig);
	prune(rig, LATER - 2, 2 * LATER);
	sample_at(rig, LATER - 1, 0x5010);
	assert_string_equal(prune(rig, LATER + NS_PER_S, 2 * LATER),
			    "19999999999 sample 10 cut;plugin+10\n");
	assert_int_equal(rig->mappings, 1);
	sample_at(rig, 2 * LATER, 0x1010);
	assert_string_equal(rig_drain(rig, 2 * LATER), "40000000000 sample 10 cut;app+10\n");
}

TEST(what_is_mapped_after_the_listing_stays)
{
	struct rig *rig = *state;
	unload_plugin(rig);
	rig_mmap(rig, LATER + 1, 10, 0x5000, "/again");
	prune(rig, LATER + NS_PER_S, LATER + NS_PER_S);
	sample_at(rig, 2 * LATER, 0x5010);
	assert_string_equal(rig_drain(rig, 2 * LATER), "40000000000 sample 10 cut;again+10\n");
}

TEST(a_child_keeps_what_only_its_parent_has_unmapped)
{
	struct rig *rig = *state;
	unload_plugin(rig);
	rig_fork(rig, LATER - 1, 10, 20, 20);
	prune(rig, LATER + NS_PER_S, LATER + NS_PER_S);
	rig->pid = 20;
	rig_sample(rig, RIG_SAMPLES, 2 * LATER, 20, RIG_USER(0x5010), FAKE_NOTHING);
	assert_string_equal(rig_drain(rig, 2 * LATER), "40000000000 sample 20 cut;plugin+10\n");
}

TEST(a_process_that_cannot_be_listed_keeps_its_code_and_is_asked_again_only_if_it_runs)
{
	struct rig *rig = *state;
	rig_start(rig);
	prune(rig, LATER, LATER);
	prune(rig, 2 * LATER, 2 * LATER);
	assert_int_equal(rig->listings, 1);
	sample_at(rig, 3 * LATER, 0x1010);
	assert_string_equal(prune(rig, 3 * LATER, 3 * LATER), "60000000000 sample 10 cut;app+10\n");
	assert_int_equal(rig->listings, 2);
}

TEST(a_process_that_maps_much_is_pruned_soon_and_keeps_its_module_of_generated_code)
{
	struct rig *rig = *state;
	rig_start(rig);
	rig->listed[0] = (struct capture_range){0x1000, 0x2000};
	for (uint64_t at = 2; at < 600; at++) {
		rig_mmap(rig, at, 10, at * 0x2000, at % 2 ? "//anon" : "/plugin");
		rig_drain(rig, at);
	}
	assert_int_equal(rig->mappings, 2 + 299);
	for (uint64_t time = NS_PER_S; time <= 3 * NS_PER_S; time += NS_PER_S)
		prune(rig, time, time);
	assert_int_equal(rig->listings, 1);
	assert_int_equal(rig->mappings, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIGGED(unmapped_code_is_kept_for_the_samples_that_are_still_in_the_rings),
		RIGGED(what_is_mapped_after_the_listing_stays),
		RIGGED(a_child_keeps_what_only_its_parent_has_unmapped),
		RIGGED(a_process_that_cannot_be_listed_keeps_its_code_and_is_asked_again_only_if_it_runs),
		RIGGED(a_process_that_maps_much_is_pruned_soon_and_keeps_its_module_of_generated_code),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
