#include "object/kallsyms.h"
#include "tests/support/unit.h"

static size_t add(struct kallsyms *table, const char *text)
{
	size_t taken;
	assert_int_equal(kallsyms_add(table, text, strlen(text), &taken), 0);
	return taken;
}

static void assert_function(const struct kallsyms *table, uint64_t address, const char *name,
			    uint64_t size)
{
	struct kallsyms_function function;
	assert_true(kallsyms_find(table, address, &function));
	assert_string_equal(function.name, name);
	assert_int_equal(function.size, size);
}

TEST(functions_end_at_the_next_of_their_own_module)
{
	CLEANUP(kallsyms_deinit) struct kallsyms table = {0};
	add(&table, "0000000000000000 A fixed_percpu_data\n"
		    "ffffffff81000000 T _stext\n"
		    "ffffffff81000000 T startup_64\n"
		    "ffffffff81000100 T __sched_text_start\n"
		    "ffffffff81000100 t __schedule\n"
		    "ffffffff810001f0 T __pfx_memcpy\n"
		    "ffffffff81000200 T __memcpy\n"
		    "ffffffff81000200 W memcpy\n"
		    "ffffffff81000280 d some_data\n"
		    "ffffffff81000300 T _etext\n"
		    "ffffffffc0002000 t bpf_prog_1_filter\t[bpf]\n"
		    "ffffffffc0001040 t second\t[brd]\n"
		    "ffffffffc0001000 t first\t[brd]\n"
		    "garbage\n\n");
	assert_int_equal(add(&table, "ffffffffc0003000 t unfinis"), 0);
	kallsyms_finish(&table);
	assert_false(table.hidden);
	assert_int_equal(table.text_start, 0xffffffff81000000);
	assert_function(&table, 0xffffffff81000000, "startup_64", 0x100);
	assert_function(&table, 0xffffffff81000101, "__schedule", 0xf0);
	assert_function(&table, 0xffffffff810001ff, "memcpy", 0x10);
	assert_function(&table, 0xffffffff810002ff, "memcpy", 0x100);
	assert_function(&table, 0xffffffffc0001000, "first", 0x40);
	assert_function(&table, 0xffffffffc0001041, "second", 0);
	assert_function(&table, 0xffffffffc0003000, "bpf_prog_1_filter", 0);
	assert_false(kallsyms_find(&table, 0x1000, &(struct kallsyms_function){0}));
}

TEST(zeros_mean_that_addresses_are_hidden)
{
	CLEANUP(kallsyms_deinit) struct kallsyms table = {0};
	add(&table, "0000000000000000 T _stext\n0000000000000000 T schedule\n");
	assert_true(table.hidden);
	assert_int_equal(table.text_start, 0);
	assert_int_equal(table.entries.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_end_at_the_next_of_their_own_module),
		cmocka_unit_test(zeros_mean_that_addresses_are_hidden),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
