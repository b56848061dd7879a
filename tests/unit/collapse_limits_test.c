/* Small files that would cost much are refused by name, and what is just inside a limit is read. */
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "format/packer.h"
#include "lib/format/layout.h"
#include "lib/import/text/lines.h"
#include "lib/recording/limits.h"
#include "tests/support/foreign.h"

enum {
	MIB = 1 << 20
};

static void add_repeated(struct buffer *out, const char *text, size_t count)
{
	while (count--)
		buffer_add_text(out, text);
}

/* Appends `copies` zstd frames, each of which holds `plain`. */
static void add_packed(struct buffer *out, const struct buffer *plain, size_t copies)
{
	size_t most = ZSTD_compressBound(plain->size);
	AUTO_FREE void *frame = malloc(most);
	size_t size = ZSTD_compress(frame, most, plain->bytes, plain->size, 1);
	assert_false(ZSTD_isError(size));
	while (copies--)
		buffer_add(out, frame, size);
}

#define BYTES(name) CLEANUP(buffer_deinit) struct buffer name = {0}

/* It is refused for `reason`, and with the flag that the message names its lines have `part`. */
static void assert_lifted(const struct scene *scene, const char *flags, const char *reason,
			  const char *part)
{
	FOLDING(refused, scene, flags);
	assert_contains(refused.lines, reason);
	assert_contains(refused.lines, ", give --");
	BYTES(advised);
	buffer_printf(&advised, "%s %s", flags, strrchr(refused.lines, ' '));
	FOLDING(lifted, scene, buffer_text(&advised));
	assert_contains(lifted.lines, part);
}

static void assert_bytes_lifted(const struct buffer *bytes, const char *reason, const char *part)
{
	SCENE(scene);
	scene_write_bytes(&scene, bytes->bytes, bytes->size);
	assert_lifted(&scene, "", reason, part);
}

static void assert_bytes_refused(const struct buffer *bytes, const char *reason)
{
	SCENE(scene);
	scene_write_bytes(&scene, bytes->bytes, bytes->size);
	assert_refused(&scene, "", reason);
}

static void assert_refused_when_packed(const struct buffer *plain, size_t copies,
				       const char *reason)
{
	BYTES(file);
	add_packed(&file, plain, copies);
	assert_bytes_refused(&file, reason);
}

/* Only the last check of a header is made here. */
static void add_chunk_header(struct buffer *out, uint32_t packed_size, uint32_t payload_size)
{
	const uint32_t header[] = {CHUNK_MAGIC, HEADER_BODY_SIZE, packed_size, payload_size, 0};
	buffer_add(out, header, sizeof(header));
	buffer_add_u32(out, format_checksum(header, sizeof(header)));
}

static void add_empty_chunks(struct buffer *out, size_t size, size_t count)
{
	CLEANUP(format_packer_destroyp) struct format_packer *packer = format_packer_create();
	struct format_chunk chunk = {0};
	struct error error;
	BYTES(packed);
	memset(buffer_room(&chunk.payload, size), 0, size);
	chunk.payload.size = size;
	assert_ok(format_pack(packer, &chunk, &packed, &error), &error);
	buffer_deinit(&chunk.payload);
	while (count--)
		buffer_add(out, packed.bytes, packed.size);
}

TEST(a_chunk_past_the_limit_is_refused_before_it_is_read)
{
	BYTES(file);
	format_add_header(&file);
	add_chunk_header(&file, 100, PAYLOAD_MAX + 1);
	assert_bytes_refused(&file, "the limit is 64");
}

TEST(chunks_that_unpack_to_far_more_than_the_file_are_refused)
{
	BYTES(file);
	format_add_header(&file);
	add_empty_chunks(&file, 16 * (size_t)MIB, 100);
	assert_bytes_refused(&file, "unpacks to over");
}

TEST(two_layers_of_compression_share_one_limit)
{
	BYTES(file);
	format_add_header(&file);
	add_empty_chunks(&file, MIB / 16, 10000);
	assert_refused_when_packed(&file, 1, "unpacks to over");
}

TEST(headers_that_each_claim_the_rest_of_the_file_are_not_checked_for_ever)
{
	BYTES(file);
	format_add_header(&file);
	while (file.size < MIB)
		add_chunk_header(&file, MIB / 2, 1);
	assert_bytes_refused(&file, "unpacks to over");
}

TEST(a_zstd_bomb_is_refused)
{
	BYTES(text);
	buffer_add_text(&text, "main;work 1\n");
	add_repeated(&text, "                ", MIB / 2);
	buffer_add_text(&text, "\n");
	assert_refused_when_packed(&text, 100, "unpacks to over");
}

/* Were the text parsed, its second line would be refused first. */
TEST(a_zstd_bomb_is_refused_before_it_is_parsed)
{
	BYTES(text);
	buffer_add_text(&text, "main;work 1\n");
	add_repeated(&text, "0123456789abcdef", LINE_LENGTH_MAX / 8);
	assert_refused_when_packed(&text, 30, "unpacks to over");
}

/* Appends `copies` gzip members, each of which holds `plain`. */
static void add_gzipped(struct buffer *out, const struct buffer *plain, size_t copies)
{
	uint8_t member[16 << 10];
	z_stream zlib = {.next_in = plain->bytes,
			 .avail_in = (uInt)plain->size,
			 .next_out = member,
			 .avail_out = sizeof(member)};
	assert_int_equal(deflateInit2(&zlib, 9, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY),
			 Z_OK);
	assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
	while (copies--)
		buffer_add(out, member, zlib.total_out);
	deflateEnd(&zlib);
}

TEST(a_gzip_bomb_is_refused_before_it_is_parsed)
{
	BYTES(text);
	BYTES(file);
	buffer_add_text(&text, "main;work 1\n");
	add_gzipped(&file, &text, 1);
	buffer_clear(&text);
	add_repeated(&text, "xxxxxxxxxxxxxxxx", MIB / 16);
	add_gzipped(&file, &text, 200);
	assert_bytes_refused(&file, "unpacks to over");
}

TEST(gzip_that_expands_as_much_but_stays_small_is_read_whole)
{
	BYTES(text);
	BYTES(file);
	buffer_add_text(&text, "main;work 1");
	add_repeated(&text, "                ", MIB / 16);
	buffer_add_text(&text, "\n");
	add_gzipped(&file, &text, 20);
	SCENE(scene);
	scene_write_bytes(&scene, file.bytes, file.size);
	assert_folds(&scene, "--strict", "main;work 20\n");
}

TEST(a_pprof_profile_is_refused_long_before_it_fills_the_memory)
{
	BYTES(head);
	BYTES(samples);
	BYTES(file);
	buffer_add_text(&head, "\x0a\x04\x08\x01\x10\x02");
	add_repeated(&samples, "\x12\x02\x10\x01", MIB / 4);
	add_packed(&file, &head, 1);
	add_packed(&file, &samples, 4);
	assert_bytes_refused(&file, "bytes of decoded pprof profile");
	add_packed(&file, &samples, 60);
	assert_bytes_refused(&file, "bytes of pprof profile");
}

TEST(summed_stacks_are_read_up_to_the_limits)
{
	static const struct {
		const char *start, *frame, *end;
	} tools[] = {
		{"@[\n", "    f\n", "]: 1\n"},
		{"Sampling at 9 Hertz of all threads\n", "    f\n", "    1\n"},
		{"\t1 bytes in 1 allocations from stack\n", "\t\tf\n", ""},
		{"dtrace: script 'x'\n", "  a`f\n", "  1\n"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(tools); i++) {
		BYTES(text);
		buffer_add_text(&text, tools[i].start);
		add_repeated(&text, tools[i].frame, EVENT_DEPTH_MAX);
		size_t deepest = text.size;
		buffer_add_text(&text, tools[i].end);
		TEXT_FILE(scene, buffer_text(&text));
		FOLDING(folding, &scene, "");
		assert_contains(folding.lines, ";f;f 1\n");

		text.size = deepest;
		buffer_printf(&text, "%s%s", tools[i].frame, tools[i].end);
		assert_bytes_lifted(&text, "deeper than the limit", ";f;f 1\n");

		text.size = 0;
		buffer_printf(&text, "%s%s%s", tools[i].start, tools[i].frame, tools[i].frame);
		text.size--;
		add_repeated(&text, "x", NAME_LENGTH_MAX);
		buffer_printf(&text, "\n%s", tools[i].end);
		assert_bytes_lifted(&text, "it has a name of", "xxx;f 1\n");
	}
}

TEST(too_many_maps_or_entries_are_refused)
{
	BYTES(text);
	for (int map = 0; map <= EVENT_SOURCES_MAX; map++)
		buffer_printf(&text, "@m%d[\n    f\n]: 1\n", map);
	assert_bytes_refused(&text, "limit of 4096 events");
	text.size = 0;
	add_repeated(&text, "@[]:1\n", 100000);
	assert_refused_when_packed(&text, 60, "events, which is the limit");
}

TEST(an_endless_line_is_refused)
{
	BYTES(text);
	buffer_add_text(&text, "main;work 1\n");
	add_repeated(&text, "0123456789abcdef", LINE_LENGTH_MAX / 8);
	assert_refused_when_packed(&text, 1, "line 2 is longer than the limit");
}

TEST(names_and_stacks_are_read_up_to_their_limits)
{
	static const struct {
		const char *piece;
		size_t count;
		const char *reason;
	} lines[] = {{"x", NAME_LENGTH_MAX - 1, "it has a name of"},
		     {"f;", EVENT_DEPTH_MAX - 1, "deeper than the limit"}};
	for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
		BYTES(text);
		BYTES(longer);
		buffer_add_text(&text, "a;b 1\n");
		add_repeated(&text, lines[i].piece, lines[i].count);
		buffer_printf(&text, "x 1\n");
		SCENE(scene);
		scene_write_bytes(&scene, text.bytes, text.size);
		assert_folds(&scene, "", buffer_text(&text));
		buffer_add_text(&longer, "a;b 1\n");
		add_repeated(&longer, lines[i].piece, lines[i].count + 1);
		buffer_add_text(&longer, "x 1\n");
		assert_bytes_lifted(&longer, lines[i].reason, buffer_text(&longer));
	}
}

static void write_flood(struct scene *scene)
{
	for (int i = 0; i < 300000; i++) {
		scene_task(scene, 1, 7, TASK_FORKED, "t");
		scene_exit(scene, 1, 7);
	}
	scene_start(scene, 1, 1, "app");
	scene_samples(scene, 2, 1, "main", 1);
	scene_end(scene, 2 * MS);
}

TEST(a_flood_of_threads_in_a_few_bytes_is_refused)
{
	SCENE(scene);
	scene_begin(&scene, 0);
	format_writer_ignore_budgets(scene.writer);
	write_flood(&scene);
	assert_lifted(&scene, "", "events, which is the limit", "app;main 1\n");
}

TEST(the_writer_pads_a_file_whose_events_would_be_refused)
{
	SCENE(scene);
	scene_begin(&scene, 0);
	write_flood(&scene);
	assert_folds(&scene, "--strict", "app;main 1\n");
}

/* Each of `threads` threads has one sample, all in the same deepest stack. */
static void write_wide(struct scene *scene, const char *name, uint32_t threads)
{
	BYTES(text);
	for (int depth = 0; depth < EVENT_DEPTH_MAX; depth++)
		buffer_printf(&text, "%s%s", depth ? ";" : "", name);
	scene_begin(scene, 0);
	uint32_t stack = scene_stack(scene, buffer_text(&text));
	for (uint32_t tid = 1; tid <= threads; tid++)
		scene_at(scene, 1, tid,
			 (struct event){EVENT_SAMPLE,
					.sample = {.stack = stack, .count = 1, .period = 1000}});
	stack = scene_stack(scene, "shallow");
	scene_at(scene, 1, threads + 1,
		 (struct event){EVENT_SAMPLE,
				.sample = {.stack = stack, .count = 1, .period = 1000}});
	scene_end(scene, 2);
}

TEST(a_deep_stack_in_many_threads_is_refused_before_it_is_walked)
{
	SCENE(scene);
	write_wide(&scene, "f", 8000);
	assert_lifted(&scene, "--tid --grep shallow", "frames, which is the limit", ";shallow 1\n");
}

TEST(a_tree_far_larger_than_its_file_is_refused)
{
	SCENE(scene);
	write_wide(&scene, "f", 300);
	assert_lifted(&scene, "--tid", "nodes of a call tree", ";f;f 1\n");
	FOLDING(merged, &scene, "");
	assert_contains(merged.lines, ";f;f 300\n");
}

TEST(the_most_events_that_a_recording_may_have_can_all_be_alike)
{
	SCENE(scene);
	scene_begin(&scene, 0);
	for (uint32_t id = 1; id < EVENT_SOURCES_MAX; id++)
		scene_send(&scene, (struct event){EVENT_SOURCE, .source = {.id = id,
									   .name = "same",
									   .use = SOURCE_COUNTED,
									   .leader = id}});
	scene_start(&scene, 0, 1, "app");
	scene_samples(&scene, 1, 1, "main", 1);
	scene_end(&scene, 2 * MS);
	assert_folds(&scene, "", "app;main 1\n");
}

TEST(text_that_unpacks_too_far_is_read_with_the_advised_flag)
{
	BYTES(text);
	BYTES(gzipped);
	BYTES(packed);
	buffer_add_text(&text, "main;work 1");
	add_repeated(&text, "                ", MIB / 16);
	buffer_add_text(&text, "\n");
	add_gzipped(&gzipped, &text, 130);
	assert_bytes_lifted(&gzipped, "unpacks to over", "main;work 130\n");
	add_packed(&packed, &text, 350);
	assert_bytes_lifted(&packed, "unpacks to over", "main;work 350\n");
}

TEST(chunks_that_unpack_too_far_are_read_with_the_advised_flag)
{
	SCENE(scene);
	BYTES(file);
	scene_begin(&scene, 0);
	scene_start(&scene, 0, 1, "app");
	scene_samples(&scene, 1, 1, "main", 1);
	scene_end(&scene, 2 * MS);
	assert_int_equal(file_read(scene.path, MIB, &file), 0);
	add_empty_chunks(&file, 16 * (size_t)MIB, 20);
	assert_bytes_lifted(&file, "unpacks to over", "app;main 1\n");
}

TEST(a_long_line_and_a_deep_sample_are_read_with_the_advised_flag)
{
	BYTES(text);
	buffer_add_text(&text, "main;work 1\nmain;work 1");
	add_repeated(&text, "                ", LINE_LENGTH_MAX / 8);
	assert_bytes_lifted(&text, "line 2 is longer", "main;work 2\n");
	buffer_clear(&text);
	buffer_add_text(&text, "app 10 1.000000: 1 cpu-clock:\n");
	add_repeated(&text, "\t1000 f+0x1 (/bin/app)\n", EVENT_DEPTH_MAX + 1);
	assert_bytes_lifted(&text, "deeper than the limit", ";f;f 1\n");
}

TEST(inputs_with_too_many_events_between_them_are_read_one_at_a_time)
{
	BYTES(first);
	BYTES(second);
	for (int map = 0; map <= EVENT_SOURCES_MAX / 2; map++) {
		buffer_printf(&first, "@a%d[\n    f\n]: 1\n", map);
		buffer_printf(&second, "@b%d[\n    g\n]: 1\n", map);
	}
	TEXT_FILE(one, buffer_text(&first));
	TEXT_FILE(other, buffer_text(&second));
	assert_refused(&one, other.path, "read fewer at a time");
	assert_folds(&one, "", "f 1\n");
	assert_folds(&other, "", "g 1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chunk_past_the_limit_is_refused_before_it_is_read),
		cmocka_unit_test(chunks_that_unpack_to_far_more_than_the_file_are_refused),
		cmocka_unit_test(two_layers_of_compression_share_one_limit),
		cmocka_unit_test(
			headers_that_each_claim_the_rest_of_the_file_are_not_checked_for_ever),
		cmocka_unit_test(a_zstd_bomb_is_refused),
		cmocka_unit_test(a_zstd_bomb_is_refused_before_it_is_parsed),
		cmocka_unit_test(a_gzip_bomb_is_refused_before_it_is_parsed),
		cmocka_unit_test(gzip_that_expands_as_much_but_stays_small_is_read_whole),
		cmocka_unit_test(a_pprof_profile_is_refused_long_before_it_fills_the_memory),
		cmocka_unit_test(summed_stacks_are_read_up_to_the_limits),
		cmocka_unit_test(too_many_maps_or_entries_are_refused),
		cmocka_unit_test(an_endless_line_is_refused),
		cmocka_unit_test(names_and_stacks_are_read_up_to_their_limits),
		cmocka_unit_test(a_flood_of_threads_in_a_few_bytes_is_refused),
		cmocka_unit_test(the_writer_pads_a_file_whose_events_would_be_refused),
		cmocka_unit_test(a_deep_stack_in_many_threads_is_refused_before_it_is_walked),
		cmocka_unit_test(a_tree_far_larger_than_its_file_is_refused),
		cmocka_unit_test(the_most_events_that_a_recording_may_have_can_all_be_alike),
		cmocka_unit_test(text_that_unpacks_too_far_is_read_with_the_advised_flag),
		cmocka_unit_test(chunks_that_unpack_too_far_are_read_with_the_advised_flag),
		cmocka_unit_test(a_long_line_and_a_deep_sample_are_read_with_the_advised_flag),
		cmocka_unit_test(inputs_with_too_many_events_between_them_are_read_one_at_a_time),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
