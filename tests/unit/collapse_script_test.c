/* `perf script` text that is hard to get from a short run of perf. See also import_fields.bats. */
#include "tests/support/foreign.h"

#define HEADING "app 7 1.000001: 1 cycles:\n"

TEST(brackets_stay_in_names_and_paths)
{
	TEXT_FILE(text,
		  HEADING "\t10 run(int)::{lambda(char)#1}::operator()(char) const+0x4 (/a (1)/b)\n"
			  "\t20 py::load:/opt/tool (old)/a.py+0x4 (/tmp/perf-7.map)\n"
			  "\t30 <fn(u8) -> u8 as core::ops::Fn>::call (/a)\n"
			  "\t40 [unknown] (/opt/my app (x86)/lib (2).so (deleted))\n");
	assert_folds(&text, "",
		     "app;[lib (2).so];<fn(u8) -> u8 as core::ops::Fn>::call;"
		     "py::load:/opt/tool (old)/a.py;run(int)::{lambda(char)#1}::operator() 1\n");
}

TEST(rust_v0_names_are_demangled)
{
	TEXT_FILE(text, HEADING "\t10 _RNvNtCs1234_4shop4cart5total+0x4 (/a)\n\t20 _Reset (/a)\n");
	assert_folds(&text, "", "app;_Reset;shop::cart::total 1\n");
}

TEST(source_lines_and_inlined_frames_follow_their_flags)
{
	TEXT_FILE(text, HEADING "\t10 step+0x4 (inlined)\n  a.c:3\n"
				"\t10 work+0x4 (/a)\n  a.c:9 (discriminator 2)\n"
				"\t20 main+0x8 (/a)\n  a[20]\n");
	assert_folds(&text, "--strict", "app;main;work;step 1\n");
	assert_folds(&text, "--lines", "app;main;work (a.c:9);step (a.c:3) 1\n");
	assert_folds(&text, "--no-inline", "app;main;work 1\n");
	TEXT_FILE(plain, HEADING "\t10 work (/a)\n");
	assert_warns(&plain, "--lines", "perf script -F +srcline");
}

TEST(a_stack_is_cut_if_the_unwinder_gave_up_before_its_entry)
{
#define END "\tffffffffffffffff [unknown] ([unknown])\n\n"
	TEXT_FILE(text,
		  HEADING "\t10 deep (/a)\n" END HEADING "\t10 f (/a)\n\t20 _start (/a)\n" END);
	assert_warns(&text, "", "1 of 2 stacks are cut short");
}

TEST(a_heading_with_no_id_is_read_among_headings_that_seem_to_have_one)
{
	TEXT_FILE(text, "db  1.000001: \n\t10 f (/a)\n\napp 7  1.000002: \n\t10 g (/a)\n\n");
	assert_folds(&text, "--strict", "app;g 1\ndb;f 1\n");
}

TEST(a_number_in_16_columns_is_neither_an_id_nor_a_period)
{
	TEXT_FILE(
		weights,
		"app     7              250\n\t10 f (/a)\n\napp     7     7ffd12345678\n\t10 f (/a)\n");
	assert_folds(&weights, "--strict", "app;f 2\n");
	TEXT_FILE(frames, "             app     7            401000 Pool::take (/a)\n");
	assert_folds(&frames, "--strict", "app;Pool::take 1\n");
}

TEST(a_padded_name_may_end_in_a_number)
{
	TEXT_FILE(text, "           web 2 cycles:            401000 f (/a)\n"
			"              dd cycles:            401000 g (/a)\n");
	assert_folds(&text, "--strict", "dd;g 1\nweb_2;f 1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(brackets_stay_in_names_and_paths),
		cmocka_unit_test(rust_v0_names_are_demangled),
		cmocka_unit_test(source_lines_and_inlined_frames_follow_their_flags),
		cmocka_unit_test(a_stack_is_cut_if_the_unwinder_gave_up_before_its_entry),
		cmocka_unit_test(a_heading_with_no_id_is_read_among_headings_that_seem_to_have_one),
		cmocka_unit_test(a_number_in_16_columns_is_neither_an_id_nor_a_period),
		cmocka_unit_test(a_padded_name_may_end_in_a_number),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
