/* The parser and the help of a table of flags, on a program made up for the purpose. */
#include "base/buffer.h"
#include "base/cleanup.h"
#include "cli/program.h"
#include "tests/support/unit.h"

struct settings {
	bool quiet;
	const char *name;
	uint64_t count;
	struct buffer items;
};

static int parse_item(void *field, const char *text, struct error *error UNUSED)
{
	buffer_printf(field, "<%s>", text);
	return 0;
}

#define FIELD(member) CLI_FIELD(struct settings, member)

static const struct cli_flag flags[] = {
	{.help = "Flags:\n"},
	{"quiet", 'q', NULL, "say less", FIELD(quiet), .restriction = 1},
	{"name", 0, "TEXT", "on two\nlines", FIELD(name), .restriction = 1},
	{"count", 'c', "N", FIELD(count), .min = 1, .max = 9},
	{"items", 0, "LIST", FIELD(items), .parse = parse_item, .value_is_list = true},
	{"items-too", 0, "LIST", FIELD(items), .parse = parse_item, .value_is_list = true},
	{"comment", 0, "TEXT", FIELD(name)},
	{"help", 'h', .action = CLI_HELP},
	{0},
};

static const struct cli_program program = {.tables = {flags}, .help_column = 20};

static struct settings settings;
static struct cli_call call;
static struct error error;

static int parse(const char *line)
{
	static char text[128];
	static char *words[16];
	int count = 0;
	(void)snprintf(text, sizeof(text), "program %s", line);
	for (char *rest = text; rest;)
		words[count++] = strsep(&rest, " ");
	words[count] = NULL;
	buffer_deinit(&settings.items);
	settings = (struct settings){0};
	return cli_parse(&program, count, words, &settings, &call, &error);
}

TEST(each_flag_sets_its_field_and_the_other_words_are_left)
{
	assert_ok(parse("first --na=x -qc3 --item a,b second"), &error);
	assert_true(settings.quiet);
	assert_string_equal(settings.name, "x");
	assert_int_equal(settings.count, 3);
	assert_string_equal(buffer_text(&settings.items), "<a><b>");
	assert_int_equal(call.operand_count, 2);
	assert_string_equal(call.operands[1], "second");
	assert_string_equal(call.most_restricted->name, "name");
}

TEST(a_refusal_names_the_flag_in_the_form_that_was_typed)
{
	static const char *const cases[][2] = {
		{"-c 10", "-c: "},
		{"--cou 0", "--count: "},
		{"-qc", "-c needs a value"},
		{"--name", "--name needs a value"},
		{"--quiet=1", "--quiet takes no value"},
		{"--quiet -xq", "unknown option -x"},
		{"--co 1", "unknown or ambiguous option --co"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		assert_int_not_equal(parse(cases[i][0]), 0);
		assert_memory_equal(error.message, cases[i][1], strlen(cases[i][1]));
	}
}

TEST(help_ends_the_parsing_and_complete_takes_no_abbreviation)
{
	assert_ok(parse("-h --nonsense"), &error);
	assert_int_equal(call.action, CLI_HELP);
	assert_ok(parse("--complete"), &error);
	assert_int_equal(call.action, CLI_COMPLETE);
	assert_ok(parse("--com=x"), &error);
	assert_string_equal(settings.name, "x");
}

TEST(help_is_laid_out_in_columns)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	AUTO_FCLOSE FILE *out = open_memstream(&text, &size);
	assert_int_equal(cli_answer(&program, CLI_HELP, out, stderr), 0);
	assert_string_equal(text, "Flags:\n"
				  "  -q, --quiet       say less\n"
				  "      --name TEXT   on two\n"
				  "                    lines\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_flag_sets_its_field_and_the_other_words_are_left),
		cmocka_unit_test(a_refusal_names_the_flag_in_the_form_that_was_typed),
		cmocka_unit_test(help_ends_the_parsing_and_complete_takes_no_abbreviation),
		cmocka_unit_test(help_is_laid_out_in_columns),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
