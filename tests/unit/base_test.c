#include <fcntl.h>
#include <sys/stat.h>

#include "base/cpu_list.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/id_map.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/support/unit.h"

TEST(id_map_agrees_with_an_array_through_adds_and_removals)
{
	enum {
		KEYS = 300
	};
	uint32_t model[KEYS] = {0};
	CLEANUP(id_map_deinit) struct id_map map = {0};
	for (uint32_t step = 1; step < 50000; step++) {
		uint64_t random = hash_pair(step, 1), key = random % KEYS;
		const uint32_t *found = id_map_find(&map, key << 22);
		assert_int_equal(found ? *found : 0, model[key]);
		if (random >> 63) {
			assert_int_equal(id_map_remove(&map, key << 22), model[key] != 0);
			model[key] = 0;
		} else {
			assert_int_equal(id_map_set(&map, key << 22, step), 0);
			model[key] = step;
		}
	}
	size_t visited = 0;
	id_map_for_each(entry, &map)
		visited += model[entry->key >> 22] == entry->value;
	assert_int_equal(visited, map.count);
	assert_true(map.capacity <= 1024);
}

TEST(pooled_strings_keep_their_ids_and_places)
{
	CLEANUP(string_pool_deinit) struct string_pool pool = {0};
	const char *first = string_pool_copy(&pool, "first");
	uint32_t id;
	for (uint32_t i = 0; i < 20000; i++) {
		struct units_text name = units_count(i % 10000);
		assert_int_equal(string_pool_add(&pool, name.text, strlen(name.text), &id), 0);
		assert_int_equal(id, 2 + i % 10000);
	}
	assert_ptr_equal(string_pool_copy(&pool, "first"), first);
	assert_false(string_pool_find(&pool, "firs", 4, &id));
	assert_string_equal(string_pool_text(&pool, 1236), "1,234");
}

TEST(a_cursor_reads_what_a_buffer_wrote_and_stops_at_the_end)
{
	CLEANUP(buffer_deinit) struct buffer buffer = {0};
	buffer_add_varint(&buffer, UINT64_MAX);
	buffer_add_zigzag(&buffer, INT64_MIN);
	buffer_add_u32(&buffer, 0x01020304);
	buffer_printf(&buffer, "%200s%c%s", "text", 0, "unterminated");
	struct cursor cursor = cursor_over(buffer.bytes, buffer.size);
	assert_true(cursor_varint(&cursor) == UINT64_MAX);
	assert_true(cursor_zigzag(&cursor) == INT64_MIN);
	assert_int_equal(cursor_u32(&cursor), 0x01020304);
	assert_int_equal(strlen(cursor_string(&cursor)), 200);
	assert_false(cursor.failed);
	assert_string_equal(cursor_string(&cursor), "");
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.failed);

	cursor = cursor_over(buffer.bytes, buffer.size);
	assert_null(cursor_array(&cursor, 1ULL << 61, 8));
}

TEST(durations_and_sizes_take_units)
{
	struct error error = {0};
	uint64_t value;
	assert_ok(units_parse_duration("1.5s", 1, &value, &error), &error);
	assert_int_equal(value, 1500 * NS_PER_MS);
	assert_ok(units_parse_duration("5m", 1, &value, &error), &error);
	assert_int_equal(value, 300 * NS_PER_S);
	assert_ok(units_parse_duration("20", NS_PER_MS, &value, &error), &error);
	assert_int_equal(value, 20 * NS_PER_MS);
	assert_ok(units_parse_size("64K", 4096, &value, &error), &error);
	assert_int_equal(value, 65536);
	static const char *const wrong[] = {"", "s", "-1s", "1.2.3", "5 s", "3x", "99999999999h"};
	for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
		assert_int_equal(units_parse_duration(wrong[i], 1, &value, &error), -EINVAL);
	assert_int_equal(units_parse_number("-1", 0, UINT64_MAX, &value, &error), -EINVAL);
	assert_string_equal(units_duration(999600).text, "1.00 ms");
	assert_string_equal(units_size(12600).text, "12.3 KiB");
}

TEST(a_stride_steps_from_the_start_of_its_range)
{
	CLEANUP(cpu_list_deinit) struct cpu_list list = {0};
	struct error error = {0};
	static const uint32_t expected[] = {0, 1, 5, 6, 40};
	assert_ok(cpu_list_parse(&list, "40,1-10:5,5-6,0\n", &error), &error);
	assert_int_equal(list.cpus.count, ARRAY_LENGTH(expected));
	assert_memory_equal(list.cpus.items, expected, sizeof(expected));
	assert_true(cpu_list_has(&list, 40) && !cpu_list_has(&list, 10));

	static const char *const wrong[][2] = {
		{"1-4:0", "zero"}, {"5-2", "reversed"}, {"1,", "missing"},
		{"1-", "'-'"},	   {"70000", "no CPU"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++) {
		assert_int_equal(cpu_list_parse(&list, wrong[i][0], &error), -EINVAL);
		assert_contains(error.message, wrong[i][1]);
	}
}

TEST(printable_text_has_no_controls_and_is_utf8)
{
	CLEANUP(buffer_deinit) struct buffer out = {0};
	text_add_printable(&out,
			   "a\033[1m\n\xc3\xa9\xc2\x9b\xff\xed\xa0\x80\xf0\x9f\x94\xa5\xe2\x80");
	assert_string_equal(buffer_text(&out), "a_[1m_\xc3\xa9_____\xf0\x9f\x94\xa5__");
}

TEST(only_regular_files_are_read)
{
	CLEANUP(buffer_deinit) struct buffer contents = {0};
	char folder[] = "/tmp/flamerec-base-XXXXXX", fifo[64];
	assert_non_null(mkdtemp(folder));
	(void)snprintf(fifo, sizeof(fifo), "%s/fifo", folder);
	assert_int_equal(mkfifo(fifo, 0600), 0);
	int result = file_open_regular(fifo);
	unlink(fifo);
	rmdir(folder);
	assert_int_equal(result, -EINVAL);
	assert_int_equal(file_read("/dev/zero", 100, &contents), -EINVAL);
	assert_int_equal(file_read("/proc/self/status", 10, &contents), -EFBIG);
	assert_int_equal(file_read("/proc/self/status", 1 << 20, &contents), 0);
	assert_contains(buffer_text(&contents), "Name:");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(id_map_agrees_with_an_array_through_adds_and_removals),
		cmocka_unit_test(pooled_strings_keep_their_ids_and_places),
		cmocka_unit_test(a_cursor_reads_what_a_buffer_wrote_and_stops_at_the_end),
		cmocka_unit_test(durations_and_sizes_take_units),
		cmocka_unit_test(a_stride_steps_from_the_start_of_its_range),
		cmocka_unit_test(printable_text_has_no_controls_and_is_utf8),
		cmocka_unit_test(only_regular_files_are_read),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
