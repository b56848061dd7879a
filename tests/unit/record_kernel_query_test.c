#include "object/kernel_layout.h"
#include "record/names/kernel_query.h"
#include "tests/support/unit.h"

static bool parse(const char *text, struct kallsyms_function *function)
{
	static char copy[KERNEL_QUERY_ANSWER_SIZE];
	(void)snprintf(copy, sizeof(copy), "%s", text);
	return kallsyms_parse_place(copy, 0x5010, function);
}

TEST(reads_a_place_as_the_kernel_prints_it)
{
	struct kallsyms_function function;
	assert_true(parse("ext4_map_blocks.cold+0x10/0x2a0 [ext4]", &function));
	assert_string_equal(function.name, "ext4_map_blocks.cold");
	assert_int_equal(function.start, 0x5000);
	assert_int_equal(function.size, 0x2a0);
	assert_true(parse("__pi_memcpy+0x0/0x20", &function));
	assert_string_equal(function.name, "memcpy");
	assert_true(parse("__pfx_schedule+0xf/0x10", &function));
	assert_string_equal(function.name, "schedule");
}

TEST(gives_a_system_call_with_one_body_one_name)
{
	struct kallsyms_function function;
	assert_true(parse("__ia32_sys_vfork+0x1/0x10", &function));
	assert_string_equal(function.name, "__x64_sys_vfork");
	assert_true(parse("__do_sys_getpid+0x1/0x10", &function));
	assert_string_equal(function.name, "__x64_sys_getpid");
	assert_true(parse("__do_sys_clone+0x1/0x10", &function));
	assert_string_equal(function.name, "__do_sys_clone");
}

TEST(leaves_doubtful_places_to_kallsyms)
{
	const char *const texts[] = {"",
				     "0xffffffff81000000",
				     "+0x1/0x10",
				     "f+0x1",
				     "f+0x1/",
				     "f+0x10/0x10",
				     "f+0x6000/0x7000",
				     "__sched_text_start+0x1/0x10",
				     "__ia32_sys_read+0x1/0x10"};
	struct kallsyms_function function;
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		assert_false(parse(texts[i], &function));
}

/*
 * Modules and BPF programs come and go while this runs, so kallsyms may list one whose place the
 * kernel has since given to another. Only the functions of the kernel's image stay where they are.
 */
TEST(agrees_with_kallsyms_on_every_function_of_the_image)
{
	CLEANUP(kallsyms_deinit) struct kallsyms table = {0};
	CLEANUP(kernel_query_deinit) struct kernel_query query = {0};
	struct kallsyms_function asked, listed;
	assert_int_equal(kernel_layout_read_symbols(&table), 0);
	assert_false(kernel_query_find(&query, 1, &asked));
	if (!query.loaded || !table.entries.count) {
		print_message("# needs the right to load BPF programs and to read kallsyms\n");
		skip();
	}
	size_t in_image = 0, answered = 0, same = 0;
	for (size_t i = 0; i < table.entries.count; i++) {
		uint64_t address = table.entries.items[i].address;
		if (table.entries.items[i].owner)
			continue;
		in_image++;
		if (!kernel_query_find(&query, address, &asked))
			continue;
		assert_true(kallsyms_find(&table, address, &listed));
		assert_int_equal(asked.start, listed.start);
		answered++;
		same += !strcmp(asked.name, listed.name);
	}
	assert_true(answered > in_image * 9 / 10);
	/* The others have aliases, of which the kernel prefers another. */
	assert_true(same > answered * 995 / 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_a_place_as_the_kernel_prints_it),
		cmocka_unit_test(gives_a_system_call_with_one_body_one_name),
		cmocka_unit_test(leaves_doubtful_places_to_kallsyms),
		cmocka_unit_test(agrees_with_kallsyms_on_every_function_of_the_image),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
