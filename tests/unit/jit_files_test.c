#include <inttypes.h>

#include "jit/files.h"
#include "tests/support/unit.h"

static int describe(void *context, const struct event *event, struct error *error UNUSED)
{
	const struct event_symbol *symbol = &event->symbol;
	if (event->type == EVENT_TALLY)
		buffer_printf(context, "(%" PRIu64 " guessed)", event->tally.amount);
	else
		buffer_printf(context, "(%" PRIx64 "+%" PRIx64 " %.20s %" PRIu64 "-%" PRIu64 ")",
			      symbol->start, symbol->size, symbol->name, symbol->born,
			      symbol->died);
	return 0;
}

/* Records `address`, and checks what is then sent. */
static void assert_sends(struct jit_table *table, uint64_t address, const char *expected)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	struct error error;
	assert_int_equal(jit_table_record(table, address), 0);
	assert_ok(jit_table_send(table, 1, &(struct event_sink){.take = describe, .context = &text},
				 &error),
		  &error);
	assert_string_equal(buffer_text(&text), expected);
}

static size_t parse_map(struct jit_map *map, struct jit_table *table, const char *text)
{
	size_t taken;
	assert_int_equal(jit_map_parse(map, table, text, strlen(text), &taken), 0);
	return taken;
}

TEST(a_map_is_read_as_compilers_spell_it)
{
	CLEANUP(jit_table_deinit) struct jit_table table = {0};
	struct jit_map map = {0};
	parse_map(&map, &table,
		  "1000 10 JS:*f a.js:1\n0x0000000000002000 0x0000000000000010 int A.b()\r\n\n"
		  "nonsense\n3000 10\n4000 0 empty\n5000 10x y\nffffffffffffffff 10 wraps\n"
		  "  6A00\t1F tabs\n");
	assert_sends(&table, 0x100f, "(1000+10 JS:*f a.js:1 1-0)");
	assert_sends(&table, 0x2000, "(2000+10 int A.b() 2-0)");
	assert_sends(&table, 0x6a01, "(6a00+1f tabs 5-0)");
	assert_int_equal(table.entries.count, 3);
}

TEST(a_line_waits_for_its_end_and_an_endless_one_is_cut)
{
	CLEANUP(jit_table_deinit) struct jit_table table = {0};
	struct jit_map map = {0};
	assert_int_equal(parse_map(&map, &table, "10 1 a\n20 1 ha"), 7);
	assert_sends(&table, 0x20, "");
	char endless[JIT_PIECE_MIN + 1] = "20 1 ha";
	memset(endless + 7, 'x', JIT_PIECE_MIN - 7);
	assert_int_equal(parse_map(&map, &table, endless), JIT_PIECE_MIN);
	parse_map(&map, &table, "30 1 still the name\n40 1 b\n");
	assert_sends(&table, 0x30, "(20+1 haxxxxxxxxxxxxxxxxxx 2-0)");
	assert_sends(&table, 0x40, "(40+1 b 3-0)");
}

TEST(a_name_is_sent_once_a_segment_and_reuse_in_a_map_is_a_guess)
{
	CLEANUP(jit_table_deinit) struct jit_table table = {0};
	struct jit_map map = {0};
	parse_map(&map, &table, "10 8 old\n");
	assert_sends(&table, 0x10, "(10+8 old 1-0)");
	assert_sends(&table, 0x11, "");
	map.since = 100;
	map.until = 1000;
	parse_map(&map, &table, "11 8 new\n");
	assert_sends(&table, 0x90, "(11+8 new 1000-0)(1 guessed)");

	assert_int_equal(jit_table_restart(&table), 0);
	parse_map(&map, &table, "90 1 late\n");
	assert_sends(&table, 0x90, "(90+1 late 1001-0)");
	assert_sends(&table, 0x10, "(10+8 old 1-0)");
}

TEST(a_full_table_keeps_new_names_and_those_in_use)
{
	CLEANUP(jit_table_deinit) struct jit_table table = {0};
	assert_int_equal(jit_table_record(&table, 16), 0);
	for (uint64_t i = 0; i <= JIT_ENTRIES_MAX; i++)
		assert_int_equal(jit_table_add(&table,
					       (struct jit_code){.start = 16 * i, .size = 1}, "f",
					       1),
				 0);
	assert_int_equal(table.forgotten, JIT_ENTRIES_MAX / 2 - 1);
	assert_sends(&table, 32, "(10+1 f 0-0)");
	assert_sends(&table, 16ULL * JIT_ENTRIES_MAX, "(400000+1 f 0-0)");
}

static void add_record(struct buffer *dump, uint32_t type, uint64_t time, const uint64_t *fields,
		       size_t size, const char *name, size_t code_size)
{
	buffer_add_u32(dump, type);
	buffer_add_u32(dump, (uint32_t)(16 + size + strlen(name) + 1 + code_size));
	buffer_add_u64(dump, time);
	buffer_add(dump, fields, size);
	buffer_add(dump, name, strlen(name) + 1);
	for (size_t i = 0; i < code_size; i++)
		buffer_add_u8(dump, 0xcc);
}

static void make_dump(struct buffer *dump, uint32_t flags)
{
	const uint32_t header[10] = {0x4a695444, 1, sizeof(header), [8] = flags};
	const uint64_t first[] = {0, 0x1000, 0x1000, 0x20, 1};
	const uint64_t second[] = {0, 0x1000, 0x1000, 0x9000, 2};
	const uint64_t move[] = {0, 0x500, 0x1000, 0x500, 0x20, 1};
	buffer_add(dump, header, sizeof(header));
	add_record(dump, 0, 100, first, sizeof(first), "first", 0x20);
	add_record(dump, 77, 150, first, sizeof(first), "of an unknown type", 0);
	add_record(dump, 1, 200, move, sizeof(move), "", 0);
	add_record(dump, 0, 300, second, sizeof(second), "second", 0x9000);
}

static void parse_growing(struct jit_table *table, const struct buffer *file, size_t step)
{
	struct jit_dump dump = {0};
	for (size_t done = 0, written = 0, taken; written < file->size; done += taken) {
		written = MIN(written + step, file->size);
		assert_int_equal(
			jit_dump_parse(&dump, table, file->bytes + done, written - done, &taken),
			0);
	}
}

TEST(a_jitdump_gives_lifetimes_however_it_arrives)
{
	CLEANUP(buffer_deinit) struct buffer file = {0};
	make_dump(&file, 0);
	for (size_t step = 1; step < 2 * file.size; step *= 7) {
		CLEANUP(jit_table_deinit) struct jit_table table = {0};
		parse_growing(&table, &file, step);
		assert_sends(&table, 0x500, "(500+20 first 200-0)");
		assert_sends(&table, 0x1000, "(1000+20 first 100-200)(1000+9000 second 300-0)");
	}
}

TEST(times_from_a_cpu_counter_give_only_an_order)
{
	CLEANUP(buffer_deinit) struct buffer file = {0};
	CLEANUP(jit_table_deinit) struct jit_table table = {0};
	make_dump(&file, 1);
	parse_growing(&table, &file, file.size);
	assert_sends(&table, 0x1000, "(1000+20 first 1-3)(1000+9000 second 4-0)(1 guessed)");
}

TEST(a_damaged_jitdump_is_survived)
{
	CLEANUP(buffer_deinit) struct buffer file = {0};
	make_dump(&file, 0);
	for (size_t bit = 0; bit < 400 * 8; bit++) {
		CLEANUP(jit_table_deinit) struct jit_table table = {0};
		file.bytes[bit / 8] ^= 1 << bit % 8;
		parse_growing(&table, &file, file.size);
		file.bytes[bit / 8] ^= 1 << bit % 8;
		assert_in_range(table.entries.count, 0, bit < 32 ? 0 : 4);
	}
}

TEST(after_the_end_only_code_that_may_have_existed_by_then_is_named)
{
	CLEANUP(jit_table_deinit) struct jit_table table = {.ended = 100};
	assert_int_equal(jit_table_record(&table, 0x10), 0);
	assert_int_equal(jit_table_add(&table, (struct jit_code){0x10, 8, 101, false}, "new", 3),
			 0);
	assert_int_equal(jit_table_add(&table, (struct jit_code){0x20, 8, 99, false}, "old", 3), 0);
	assert_false(jit_table_names_any(&table));
	assert_int_equal(jit_table_add(&table, (struct jit_code){0x10, 8, 102, true}, "map", 3), 0);
	assert_true(jit_table_names_any(&table));
	assert_sends(&table, 0x10, "(10+8 map 102-0)");
	assert_sends(&table, 0x20, "(20+8 old 99-0)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_is_read_as_compilers_spell_it),
		cmocka_unit_test(a_line_waits_for_its_end_and_an_endless_one_is_cut),
		cmocka_unit_test(a_name_is_sent_once_a_segment_and_reuse_in_a_map_is_a_guess),
		cmocka_unit_test(a_full_table_keeps_new_names_and_those_in_use),
		cmocka_unit_test(a_jitdump_gives_lifetimes_however_it_arrives),
		cmocka_unit_test(times_from_a_cpu_counter_give_only_an_order),
		cmocka_unit_test(a_damaged_jitdump_is_survived),
		cmocka_unit_test(after_the_end_only_code_that_may_have_existed_by_then_is_named),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
