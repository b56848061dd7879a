#include "base/buffer.h"
#include "lib/symbol/known_names.h"
#include "symbol/symbolizer.h"
#include "tests/support/unit.h"

enum {
	LIBRARY = 1,
	JIT,
	IMPORTED,
	NOWHERE,
};

#define AUTO_SYMBOLIZER CLEANUP(symbolizer_destroyp) struct symbolizer *

static struct symbolizer *create(struct symbolizer_options options)
{
	static const struct event_module modules[] = {
		{.id = LIBRARY, .kind = MODULE_LIBRARY, .path = "/no/such/libfoo.so"},
		{.id = JIT, .kind = MODULE_JIT},
		{.id = IMPORTED, .kind = MODULE_LIBRARY, .flags = MODULE_NAMES_FINAL},
		{.id = NOWHERE, .kind = MODULE_UNKNOWN},
	};
	struct symbolizer *symbolizer = symbolizer_create(&options);
	for (size_t i = 0; i < ARRAY_LENGTH(modules); i++)
		assert_int_equal(symbolizer_add_module(symbolizer, &modules[i]), 0);
	return symbolizer;
}

static void add(struct symbolizer *symbolizer, struct event_symbol symbol)
{
	assert_int_equal(symbolizer_add_symbol(symbolizer, &symbol), 0);
}

/* `expected` lists the levels as in "outer a.c:1;+inlined;?unnamed". */
static struct symbol_resolution assert_levels(struct symbolizer *symbolizer,
					      struct event_frame frame, uint64_t time,
					      const char *expected)
{
	struct symbol_resolution resolution;
	assert_int_equal(symbolizer_resolve(symbolizer, &frame, time, &resolution), 0);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	for (uint32_t i = 0; i < resolution.count; i++) {
		const struct symbol_level *level = &resolution.levels[i];
		buffer_printf(&text, "%s%s%s%s", i ? ";" : "", level->inlined ? "+" : "",
			      level->unnamed ? "?" : "", level->name);
		if (level->line)
			buffer_printf(&text, " %s:%u", level->file, level->line);
	}
	assert_string_equal(buffer_text(&text), expected);
	return resolution;
}

static struct event_frame at(uint32_t module, uint64_t address)
{
	return (struct event_frame){.module = module, .address = address};
}

static void assert_shown(const char *raw, const char *shown)
{
	AUTO_SYMBOLIZER symbolizer = create((struct symbolizer_options){0});
	add(symbolizer, (struct event_symbol){.module = LIBRARY, .size = 1, .name = raw});
	add(symbolizer, (struct event_symbol){.module = IMPORTED, .size = 1, .name = raw});
	assert_levels(symbolizer, at(LIBRARY, 0), 0, shown);
	assert_levels(symbolizer, at(IMPORTED, 0), 0, raw);
}

TEST(names_are_demangled_without_parameters)
{
	assert_shown("_ZNK2ns4GridIfE4fillEi", "ns::Grid<float>::fill");
	assert_shown("_Z3maxIiET_S0_S0_", "max<int>");
	assert_shown("_Z4workv.cold", "work");
	assert_shown("_Z4workv@@V2", "work");
	assert_shown("_Znwm@plt", "operator new@plt");
	assert_shown("_ZN4work4spin17h0123456789abcdefE", "work::spin");
	assert_shown("_ZN4work4spin17h0123456789abcdefE.llvm.123", "work::spin");
	assert_shown("_RNvCs1234_4work4spin", "work::spin");
	assert_shown("_D4work4spinFiZv", "work.spin");
	assert_shown("_Z", "_Z");
	assert_shown("_Read", "_Read");
	assert_shown("main.(*grid).fill", "main.(*grid).fill");
}

TEST(a_long_name_is_demangled_and_one_that_would_explode_is_not)
{
	CLEANUP(buffer_deinit) struct buffer raw = {0};
	CLEANUP(buffer_deinit) struct buffer shown = {0};
	buffer_add_text(&raw, "_ZN");
	for (int i = 0; i < 500; i++) {
		buffer_add_text(&raw, "3abc");
		buffer_add_text(&shown, i ? "::abc" : "abc");
	}
	buffer_add_text(&raw, "Ev");
	assert_shown(buffer_text(&raw), buffer_text(&shown));

	/* Each argument is a pair of the one before. */
	buffer_clear(&raw);
	buffer_add_text(&raw, "_Z1fI1PIiiE");
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_printf(&raw, "S0_IS%c_S%c_E", *digit, *digit);
	buffer_add_text(&raw, "Evv");
	assert_shown(buffer_text(&raw), buffer_text(&raw));
}

TEST(frames_without_names)
{
	AUTO_SYMBOLIZER symbolizer = create((struct symbolizer_options){0});
	add(symbolizer, (struct event_symbol){.module = LIBRARY, .start = 0x100, .size = 0x40});
	assert_levels(symbolizer, at(LIBRARY, 0x13f), 0, "?libfoo.so+0x100");
	assert_levels(symbolizer, at(LIBRARY, 0x140), 0, "?libfoo.so+0x140");
	assert_levels(symbolizer, at(JIT, 1), 0, "?[jit]");
	assert_levels(symbolizer, at(NOWHERE, 1), 0, "?[unknown]");
	assert_levels(symbolizer, at(0, MARKER_TRUNCATED), 0, "[truncated]");
	assert_levels(symbolizer, (struct event_frame){.name = "_Z1fv"}, 0, "_Z1fv");
	for (int marker = 0; marker < MARKER_COUNT; marker++) {
		struct event_frame frame = at(0, marker);
		struct symbol_resolution resolution;
		assert_int_equal(symbolizer_resolve(symbolizer, &frame, 0, &resolution), 0);
		assert_false(resolution.levels[0].unnamed);
	}
	add(symbolizer, (struct event_symbol){LIBRARY, 0x80, 0x100, "late", 0, 0});
	assert_levels(symbolizer, at(LIBRARY, 0x13f), 0, "late");
}

TEST(the_innermost_symbol_that_has_a_name_is_found)
{
	static const struct event_symbol symbols[] = {
		{LIBRARY, 40, 10, "last", 0, 0}, {LIBRARY, 10, 20, "outer", 0, 0},
		{LIBRARY, 15, 5, "inner", 0, 0}, {LIBRARY, 22, 4, "", 0, 0},
		{LIBRARY, 40, 0, "empty", 0, 0},
	};
	AUTO_SYMBOLIZER symbolizer = create((struct symbolizer_options){0});
	for (size_t i = 0; i < ARRAY_LENGTH(symbols); i++)
		add(symbolizer, symbols[i]);
	for (uint64_t address = 10; address < 30; address++)
		assert_levels(symbolizer, at(LIBRARY, address), 0,
			      address >= 15 && address < 20 ? "inner" : "outer");
	for (uint64_t address = 40; address < 50; address++)
		assert_levels(symbolizer, at(LIBRARY, address), 0, "last");
	assert_levels(symbolizer, at(LIBRARY, 9), 0, "?libfoo.so+0x9");
	assert_levels(symbolizer, at(LIBRARY, 30), 0, "?libfoo.so+0x1e");
	assert_levels(symbolizer, at(LIBRARY, 50), 0, "?libfoo.so+0x32");
}

static void add_generated_code(struct symbolizer *symbolizer)
{
	add(symbolizer, (struct event_symbol){JIT, 0x10, 0x10, "third", 300, 0});
	add(symbolizer, (struct event_symbol){JIT, 0x10, 0x10, "first", 100, 0});
	add(symbolizer, (struct event_symbol){JIT, 0x08, 0x10, "second", 200, 0});
	add(symbolizer, (struct event_symbol){JIT, 0x08, 0x10, "second", 200, 250});
}

static void assert_generated_code(struct symbolizer *symbolizer)
{
	assert_levels(symbolizer, at(JIT, 0x10), 5, "first");
	struct symbol_resolution second = assert_levels(symbolizer, at(JIT, 0x10), 200, "second");
	assert_int_equal(second.since, 200);
	assert_int_equal(second.until, 250);
	assert_levels(symbolizer, at(JIT, 0x10), 250, "?[jit]");
	assert_levels(symbolizer, at(JIT, 0x18), 250, "first");
	assert_levels(symbolizer, at(JIT, 0x10), UINT64_MAX, "third");
}

TEST(generated_code_has_the_name_of_its_time)
{
	AUTO_SYMBOLIZER symbolizer = create((struct symbolizer_options){0});
	add_generated_code(symbolizer);
	assert_generated_code(symbolizer);
}

static struct symbolizer *create_with_lines(struct symbolizer_options options)
{
	static const struct event_line levels[] = {{"_Z5innerv", "/src/a.h", 3, 0, NULL},
						   {"", "/src/a.c", 9, 0, NULL}};
	struct symbolizer *symbolizer = create(options);
	add(symbolizer, (struct event_symbol){LIBRARY, 0, 8, "outer", 0, 0});
	assert_int_equal(
		symbolizer_add_lines(symbolizer, &(struct event_lines){LIBRARY, 4, 2, levels}), 0);
	return symbolizer;
}

static void assert_with(struct symbolizer_options options, const char *expected)
{
	AUTO_SYMBOLIZER symbolizer = create_with_lines(options);
	assert_levels(symbolizer, at(LIBRARY, 4), 0, expected);
}

TEST(options_choose_what_is_shown)
{
	assert_with((struct symbolizer_options){0}, "outer;+inner");
	assert_with((struct symbolizer_options){.no_inline = true}, "outer");
	assert_with((struct symbolizer_options){.no_demangle = true}, "outer;+_Z5innerv");
	assert_with((struct symbolizer_options){.lines = true},
		    "outer /src/a.c:9;+inner /src/a.h:3");
	assert_with((struct symbolizer_options){.lines = true, .no_inline = true},
		    "outer /src/a.c:9");
}

TEST(names_that_arrive_after_a_lookup_are_used_by_the_next)
{
	AUTO_SYMBOLIZER symbolizer = create((struct symbolizer_options){0});
	assert_levels(symbolizer, at(LIBRARY, 4), 0, "?libfoo.so+0x4");
	add(symbolizer, (struct event_symbol){LIBRARY, 0, 8, "outer", 0, 0});
	assert_levels(symbolizer, at(LIBRARY, 4), 0, "outer");
	static const struct event_line levels[] = {{.function = "inner"}, {0}};
	assert_int_equal(
		symbolizer_add_lines(symbolizer, &(struct event_lines){LIBRARY, 4, 2, levels}), 0);
	assert_levels(symbolizer, at(LIBRARY, 4), 0, "outer;+inner");

	assert_levels(symbolizer, at(JIT, 0x10), 200, "?[jit]");
	add_generated_code(symbolizer);
	assert_generated_code(symbolizer);
}

TEST(a_recorded_name_wins_over_a_name_from_a_file_that_came_first)
{
	CLEANUP(string_pool_deinit) struct string_pool strings = {0};
	CLEANUP(known_names_deinit) struct known_names names = {0};
	struct event_symbol symbol = {.start = 16, .size = 8, .name = "alias"};
	assert_int_equal(known_names_add_symbol(&names, &strings, &symbol, true), 0);
	symbol.name = "recorded";
	for (int repeat = 0; repeat < 2; repeat++)
		assert_int_equal(known_names_add_symbol(&names, &strings, &symbol, false), 0);
	assert_int_equal(names.symbols.count, 2);
	assert_string_equal(string_pool_text(&strings, known_names_symbol(&names, 20)->raw),
			    "recorded");
}

static int forward(void *context, const struct event *event, struct error *error UNUSED)
{
	return event->type == EVENT_SYMBOL ? symbolizer_add_symbol(context, &event->symbol)
					   : symbolizer_add_lines(context, &event->lines);
}

TEST(packing_passes_on_everything_whatever_the_options)
{
	AUTO_SYMBOLIZER from = create_with_lines((struct symbolizer_options){.no_inline = true});
	AUTO_SYMBOLIZER to = create((struct symbolizer_options){.lines = true});
	add_generated_code(from);
	const struct event_frame frames[] = {at(LIBRARY, 4), at(JIT, 0x10), at(JIT, 0x18),
					     at(0, 0)};
	struct error error;
	for (size_t i = 0; i < ARRAY_LENGTH(frames); i++)
		assert_ok(symbolizer_pack_frame(
				  from, &frames[i], frames[i].module,
				  &(struct event_sink){.take = forward, .context = to}, &error),
			  &error);
	assert_levels(to, at(LIBRARY, 4), 0, "outer /src/a.c:9;+inner /src/a.h:3");
	assert_generated_code(to);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_demangled_without_parameters),
		cmocka_unit_test(a_long_name_is_demangled_and_one_that_would_explode_is_not),
		cmocka_unit_test(frames_without_names),
		cmocka_unit_test(the_innermost_symbol_that_has_a_name_is_found),
		cmocka_unit_test(generated_code_has_the_name_of_its_time),
		cmocka_unit_test(options_choose_what_is_shown),
		cmocka_unit_test(names_that_arrive_after_a_lookup_are_used_by_the_next),
		cmocka_unit_test(a_recorded_name_wins_over_a_name_from_a_file_that_came_first),
		cmocka_unit_test(packing_passes_on_everything_whatever_the_options),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
