/* Profiles in pprof's format that Go does not write. Real ones are in import_pprof.bats. */
#include "import/pprof.pb-c.h"
#include "tests/support/foreign.h"

enum text {
	EMPTY,
	SAMPLES,
	COUNT,
	CPU,
	MILLISECONDS,
	SPACE,
	BYTES,
	PROGRAM,
	MAIN,
	STEP,
	SOURCE,
	THREAD_NAME,
	WORKER,
	TEXT_COUNT
};

static char *texts[TEXT_COUNT] = {"",	   "samples",	  "count",     "cpu",  "milliseconds",
				  "space", "bytes",	  "/none/app", "main", "_Z4stepi",
				  "a.c",   "thread name", "worker"};

/* One sample with two values. Its stack is an address with no name, called from step() in main().
 */
struct example {
	Pprof__Profile profile;
	Pprof__ValueType types[2];
	Pprof__Sample sample;
	Pprof__Label label;
	Pprof__Mapping mapping;
	Pprof__Location locations[2];
	Pprof__Line lines[2];
	Pprof__Function functions[2];
	uint64_t stack[2];
	int64_t values[2];
	struct {
		Pprof__ValueType *types[2];
		Pprof__Sample *samples[2];
		Pprof__Label *label;
		Pprof__Mapping *mapping;
		Pprof__Location *locations[2];
		Pprof__Line *lines[2];
		Pprof__Function *functions[2];
	} lists;
};

static void add_code(struct example *example)
{
	pprof__mapping__init(example->lists.mapping = &example->mapping);
	example->mapping.id = 1;
	example->mapping.start = 0x5000;
	example->mapping.offset = 0x1000;
	example->mapping.path = PROGRAM;
	for (size_t i = 0; i < 2; i++) {
		pprof__location__init(example->lists.locations[i] = &example->locations[i]);
		pprof__line__init(example->lists.lines[i] = &example->lines[i]);
		pprof__function__init(example->lists.functions[i] = &example->functions[i]);
		example->stack[i] = example->locations[i].id = 1000 + i;
		example->locations[i].mapping = 1;
		example->locations[i].address = 0x5010 + i;
		example->lines[i].function = example->functions[i].id = 50 + i;
		example->lines[i].line = i ? 9 : 3;
		example->functions[i].name = i ? MAIN : STEP;
		example->functions[i].file = SOURCE;
	}
	example->locations[1].n_lines = 2;
	example->locations[1].lines = example->lists.lines;
}

static void example_init(struct example *example, enum text type, enum text unit)
{
	*example = (struct example){.profile = PPROF__PROFILE__INIT, .values = {3, 30}};
	add_code(example);
	for (size_t i = 0; i < 2; i++) {
		pprof__value_type__init(example->lists.types[i] = &example->types[i]);
		example->types[i].type = i ? type : SAMPLES;
		example->types[i].unit = i ? unit : COUNT;
	}
	pprof__label__init(example->lists.label = &example->label);
	example->label.key = THREAD_NAME;
	example->label.value = WORKER;
	Pprof__Sample *sample = example->lists.samples[0] = &example->sample;
	pprof__sample__init(sample);
	sample->n_locations = sample->n_values = 2;
	sample->locations = example->stack;
	sample->values = example->values;
	sample->labels = &example->lists.label;

	Pprof__Profile *profile = &example->profile;
	profile->n_sample_types = profile->n_locations = profile->n_functions = 2;
	profile->n_samples = profile->n_mappings = 1;
	profile->n_strings = TEXT_COUNT;
	profile->sample_types = example->lists.types;
	profile->samples = example->lists.samples;
	profile->mappings = &example->lists.mapping;
	profile->locations = example->lists.locations;
	profile->functions = example->lists.functions;
	profile->strings = texts;
}

/* Leaves out the last `missing` bytes. */
static void write_example(struct scene *scene, const struct example *example, size_t missing)
{
	AUTO_FREE uint8_t *bytes = malloc(pprof__profile__get_packed_size(&example->profile));
	scene_write_bytes(scene, bytes, pprof__profile__pack(&example->profile, bytes) - missing);
}

#define EXAMPLE(name, type, unit) \
	struct example name;      \
	example_init(&(name), type, unit)

#define PPROF_FILE(name, example) \
	SCENE(name);              \
	write_example(&(name), &(example), 0)

static void assert_example_refused(const struct example *example, const char *reason)
{
	PPROF_FILE(file, *example);
	assert_refused(&file, "", reason);
}

TEST(cpu_time_and_its_samples_are_one_event)
{
	EXAMPLE(example, CPU, MILLISECONDS);
	PPROF_FILE(file, example);
	assert_folds(&file, "", "main;step;app+0x1010 3\n");
	assert_folds(&file, "--unit us", "main;step;app+0x1010 30000\n");
	assert_folds(&file, "--lines", "main (a.c:9);step (a.c:3);app+0x1010 3\n");
	assert_folds(&file, "--no-inline", "main;app+0x1010 3\n");
}

TEST(the_last_type_is_shown_unless_the_profile_names_another)
{
	EXAMPLE(example, SPACE, BYTES);
	PPROF_FILE(last, example);
	assert_folds(&last, "", "main;step;app+0x1010 30\n");
	assert_folds(&last, "--event samples", "main;step;app+0x1010 3\n");
	assert_refused(&last, "--unit us", "");
	example.profile.default_sample_type = SAMPLES;
	PPROF_FILE(named, example);
	assert_folds(&named, "", "main;step;app+0x1010 3\n");
}

TEST(a_label_names_the_thread)
{
	EXAMPLE(example, SPACE, BYTES);
	example.sample.n_labels = 1;
	PPROF_FILE(file, example);
	assert_folds(&file, "--comm worker", "worker;main;step;app+0x1010 30\n");
}

TEST(negative_values_are_the_baseline_of_a_comparison)
{
	EXAMPLE(example, SPACE, BYTES);
	Pprof__Sample before = example.sample;
	before.values = (int64_t[]){-1, -10};
	example.lists.samples[example.profile.n_samples++] = &before;
	PPROF_FILE(file, example);
	assert_folds(&file, "", "main;step;app+? 10 30\n");
}

TEST(a_malformed_profile_is_refused_with_the_cause)
{
	EXAMPLE(example, SPACE, BYTES);
	SCENE(cut);
	write_example(&cut, &example, 3);
	assert_refused(&cut, "", "pprof profile that is cut short");
	/* Each fault is met earlier than those before it. */
	example.values[0] = example.values[1] = 0;
	assert_example_refused(&example, "no samples");
	example.lines[0].function = 7;
	assert_example_refused(&example, "a function that it does not define");
	example.stack[0] = 7;
	assert_example_refused(&example, "a location that it does not define");
	example.types[0].unit = -1;
	assert_example_refused(&example, "a string that it lacks");
	example.sample.n_values = 1;
	assert_example_refused(&example, "one value for each type");
	example.locations[1].id = example.locations[0].id;
	assert_example_refused(&example, "an id twice");
}

TEST(stacks_inline_levels_and_types_have_limits)
{
	static uint64_t stack[EVENT_DEPTH_MAX + 1];
	static Pprof__Line *lines[EVENT_LINES_MAX + 1];
	static Pprof__ValueType *types[EVENT_SOURCES_MAX + 1];
	EXAMPLE(example, SPACE, BYTES);
	for (size_t i = 0; i < ARRAY_LENGTH(lines); i++)
		lines[i] = example.lines;
	example.locations[1].lines = lines;
	example.locations[1].n_lines = ARRAY_LENGTH(lines);
	assert_example_refused(&example, "limit of 256 inline levels");

	for (size_t i = 0; i < ARRAY_LENGTH(stack); i++)
		stack[i] = example.locations[0].id;
	example.sample.locations = stack;
	example.sample.n_locations = ARRAY_LENGTH(stack);
	assert_example_refused(&example, "deeper than the limit");
	PPROF_FILE(deep, example);
	assert_refused(&deep, "", "give --no-limits");
	FOLDING(lifted, &deep, "--no-limits");
	assert_contains(lifted.lines, "app+0x1010;app+0x1010 30\n");

	for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
		types[i] = example.types;
	example.profile.sample_types = types;
	example.profile.n_sample_types = ARRAY_LENGTH(types);
	assert_example_refused(&example, "limit of 4096 sample types");
}

TEST(legacy_formats_are_refused_by_name)
{
	TEXT_FILE(text, "--- contentionz 1 ---\ncycles/second = 1000\n10 1 @ 0x10 0x20\n");
	assert_refused(&text, "", "go tool pprof -proto");
	static const uint64_t words[] = {0, 3, 0, 10000, 0, 1, 1, 0x10, 0, 1, 0};
	SCENE(binary);
	scene_write_bytes(&binary, words, sizeof(words));
	assert_refused(&binary, "", "go tool pprof -proto");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpu_time_and_its_samples_are_one_event),
		cmocka_unit_test(the_last_type_is_shown_unless_the_profile_names_another),
		cmocka_unit_test(a_label_names_the_thread),
		cmocka_unit_test(negative_values_are_the_baseline_of_a_comparison),
		cmocka_unit_test(a_malformed_profile_is_refused_with_the_cause),
		cmocka_unit_test(stacks_inline_levels_and_types_have_limits),
		cmocka_unit_test(legacy_formats_are_refused_by_name),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
