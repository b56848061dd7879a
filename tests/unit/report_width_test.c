/* Text is aligned, shortened and wrapped by the columns that it takes on a terminal. */
#include <locale.h>

#include "report/text/table.h"
#include "report/text/value.h"
#include "report/text/width.h"
#include "tests/support/unit.h"

#define WIDE "\u5de5"	 /* a CJK ideograph: three bytes and two columns */
#define ACCENT "e\u0301" /* a letter and a combining accent: three bytes and one column */
#define FIVE(text) text text text text text

TEST(widths_do_not_depend_on_the_locale_in_use)
{
	static const char *const locales[] = {"C.UTF-8", "C"};
	for (size_t i = 0; i < ARRAY_LENGTH(locales); i++) {
		assert_non_null(setlocale(LC_ALL, locales[i]));
		assert_int_equal(width_of("a\u00e9" WIDE ACCENT), 5);
		assert_int_equal(width_of("\U0010fffe"), 1); /* Unicode gives it no width */
		assert_ptr_equal(uselocale(NULL), LC_GLOBAL_LOCALE);
	}
}

TEST(no_character_is_split)
{
	CLEANUP(buffer_deinit) struct buffer out = {0};
	assert_int_equal(width_add_fitted(&out, FIVE(WIDE), 6, "..."), 5);
	assert_int_equal(width_add_fitted(&out, FIVE(ACCENT), 4, "..."), 4);
	assert_int_equal(width_add_fitted(&out, WIDE WIDE, 4, "..."), 4);
	assert_string_equal(buffer_text(&out), WIDE "..." ACCENT "..." WIDE WIDE);
	assert_int_equal(width_wrap(FIVE(WIDE), 5), strlen(WIDE WIDE));
	assert_int_equal(width_wrap(FIVE(WIDE), 1), strlen(WIDE));
}

TEST(a_table_stays_aligned)
{
	static const struct column columns[] = {
		{"NAME", "name", STYLE_TEXT, false}, {"N", "n", STYLE_COUNT, false}, {0}};
	AUTO_VALUE json_t *rows = json_pack("[{ss si} {ss si}]", "name", WIDE, "n", 1, "name",
					    FIVE(WIDE WIDE WIDE), "n", 2);
	struct page page = {.width = 80};
	table_print(&page, columns, rows);
	assert_string_equal(buffer_text(&page.text), "  NAME                          N\n"
						     "  " WIDE "                            1\n"
						     "  " FIVE(WIDE WIDE) WIDE WIDE "...   2\n");
	buffer_deinit(&page.text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(widths_do_not_depend_on_the_locale_in_use),
		cmocka_unit_test(no_character_is_split),
		cmocka_unit_test(a_table_stays_aligned),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
