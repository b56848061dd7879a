/* The input as a jitdump and as a perf map, each growing in two steps. */
#include "jit/files.h"
#include "tests/fuzz/fuzz.h"

static int check_symbol(void *context UNUSED, const struct event *event, struct error *error UNUSED)
{
	if (event->type == EVENT_SYMBOL)
		REQUIRE(strlen(event->symbol.name) <= JIT_NAME_MAX);
	return 0;
}

static void name_addresses(struct jit_table *table)
{
	static const struct event_sink sink = {.take = check_symbol, .context = NULL};
	CLEANUP(jit_table_deinit) struct jit_table child = {0};
	struct error error;
	vector_for_each(entry, &table->entries) {
		REQUIRE(jit_table_record(table, entry->code.start + entry->code.size / 2) == 0);
		REQUIRE(jit_table_record(&child, entry->code.start + 1) == 0);
	}
	REQUIRE(jit_table_send(table, 1, &sink, &error) == 0);
	REQUIRE(jit_table_inherit(&child, table, 500) == 0);
	REQUIRE(jit_table_send(&child, 2, &sink, &error) == 0);
	REQUIRE(jit_table_restart(table) == 0);
}

void fuzz_jit(struct cursor in)
{
	CLEANUP(jit_table_deinit) struct jit_table table = {0};
	struct jit_dump dump = {0};
	struct jit_map map = {.since = 1, .until = 1000};
	size_t dump_done = 0, map_done = 0, taken;
	for (int step = 1; step <= 2; step++) {
		size_t size = in.left * (size_t)step / 2;
		REQUIRE(jit_dump_parse(&dump, &table, in.at + dump_done, size - dump_done,
				       &taken) == 0);
		dump_done += taken;
		REQUIRE(jit_map_parse(&map, &table, in.at + map_done, size - map_done, &taken) ==
			0);
		map_done += taken;
		REQUIRE(dump_done <= size && map_done <= size);
		name_addresses(&table);
	}
}
