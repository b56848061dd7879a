/* Debug info whose file changes while it is in use. */
#include <unistd.h>

#include "symbol/symbolizer.h"
#include "tests/support/toolchain.h"
#include "tests/support/unit.h"

static struct symbol_level resolve(struct symbolizer *symbolizer, uint64_t address)
{
	struct symbol_resolution resolution;
	const struct event_frame frame = {.module = 1, .address = address};
	assert_int_equal(symbolizer_resolve(symbolizer, &frame, 0, &resolution), 0);
	return resolution.levels[0];
}

TEST(a_file_that_is_cut_short_costs_its_lines_and_gives_a_warning)
{
	toolchain_write("one.c", "int one(int x) { return x + 1; }\n");
	toolchain_write("two.c", "int two(int x) { return x * 3; }\n");
	toolchain_run(
		"gcc -g -O1 -shared -fPIC -Wl,--build-id=0x0102030405060708 one.c two.c -o cut.so");
	CLEANUP(object_destroyp) struct object *object = toolchain_open("cut.so");
	uint64_t one = toolchain_symbol(object, "one"), two = toolchain_symbol(object, "two");
	AUTO_FREE char *path = realpath("cut.so", NULL);
	static const uint8_t build_id[] = {1, 2, 3, 4, 5, 6, 7, 8};
	const struct event_module module = {.id = 1,
					    .kind = MODULE_LIBRARY,
					    .path = path,
					    .build_id = build_id,
					    .build_id_size = sizeof(build_id)};
	CLEANUP(symbolizer_destroyp)
	struct symbolizer *symbolizer =
		symbolizer_create(&(struct symbolizer_options){.lines = true});
	assert_int_equal(symbolizer_add_module(symbolizer, &module), 0);
	assert_int_equal(resolve(symbolizer, one).line, 1);
	assert_null(symbolizer_warning(symbolizer, 0));

	assert_int_equal(truncate("cut.so", 0), 0);
	assert_int_equal(resolve(symbolizer, two).line, 0);
	assert_contains(symbolizer_warning(symbolizer, 0), "cut short");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_is_cut_short_costs_its_lines_and_gives_a_warning),
	};
	return cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
}
