/* Opening ELF files and reading their CFI, as toolchains write them and after damage. */
#include <fcntl.h>

#include "base/file.h"
#include "base/hash.h"
#include "tests/support/toolchain.h"
#include "tests/support/unit.h"

#define AUTO_OBJECT CLEANUP(object_destroyp) struct object *

static struct object *build(const char *flags)
{
	toolchain_write("source.c", "int puts(const char *);\n"
				    "int first(void) { return puts(\"a\") + 1; }\n"
				    "int main(void) { return first() + 1; }\n");
	toolchain_run("cc -O0 source.c -o built %s", flags);
	return toolchain_open("built");
}

static struct cfi_rule rule_at(struct object *object, uint64_t address)
{
	struct cfi_rule rule;
	assert_int_equal(object_find_rule(object, address, &rule), 0);
	return rule;
}

static bool has_row(struct object *object, uint64_t address)
{
	struct cfi_row row;
	return object_find_row(object, address, &row);
}

static void assert_describes(struct object *object, uint64_t first, uint64_t next)
{
	struct object_extent function = {0};
	assert_true(object_function(object, first + 8, &function));
	assert_int_equal(function.start, first);
	assert_int_equal(function.end, next);
	assert_int_equal(rule_at(object, first).kind, CFI_FROM_SP);
	assert_true(has_row(object, first));
	assert_false(object_function(object, 8, &function));
	assert_int_equal(rule_at(object, 8).kind, CFI_NONE);
	assert_false(has_row(object, 8));
}

static void read_built(struct buffer *image)
{
	assert_int_equal(file_read("built", SIZE_MAX / 2, image), 0);
}

TEST(tells_programs_from_libraries)
{
	const char *const programs[] = {"-fPIE -pie", "-no-pie", "-static", "-fPIE -static-pie"};
	for (size_t i = 0; i < ARRAY_LENGTH(programs); i++) {
		AUTO_OBJECT object = build(programs[i]);
		assert_true(object_is_program(object));
		assert_int_equal(object_entry(object), toolchain_symbol(object, "_start"));
		assert_int_equal(rule_at(object, object_entry(object) + 8).kind, CFI_OUTERMOST);
	}
	/* A library's entry point is not where any thread starts. */
	AUTO_OBJECT library = build(
		"-shared -fPIC -fno-asynchronous-unwind-tables -fno-unwind-tables -Wl,-e,first");
	assert_false(object_is_program(library));
	assert_int_equal(rule_at(library, object_entry(library)).kind, CFI_NONE);
}

TEST(reads_the_build_id)
{
	const uint8_t *id;
	AUTO_OBJECT with = build("-Wl,--build-id=0x0102030405");
	assert_int_equal(object_build_id(with, &id), 5);
	assert_memory_equal(id, "\1\2\3\4\5", 5);
	AUTO_OBJECT without = build("-Wl,--build-id=none");
	assert_int_equal(object_build_id(without, &id), 0);
}

TEST(a_mapping_that_shares_a_page_takes_the_executable_segments_bias)
{
	toolchain_run("ld.lld --version >/dev/null");
	AUTO_OBJECT object = build("-fuse-ld=lld");
	uint64_t first = toolchain_symbol(object, "first");
	uint64_t bias = 0;
	uint64_t address = 1;
	assert_true(object_mapping_bias(object, 0, 65536, &bias));
	assert_true(object_address_of(object, 0, &address));
	assert_int_not_equal(bias, address);
	assert_true(object_address_of(object, first - bias, &address));
	assert_int_equal(address, first);
	assert_false(object_mapping_bias(object, 1 << 30, 4096, &bias));
}

TEST(finds_cfi_in_every_form)
{
	const char *const forms[] = {
		"",
		"-static",
		"-Wl,--no-eh-frame-hdr",
		"-g -fno-asynchronous-unwind-tables -fno-unwind-tables",
		"-g -gz -fno-asynchronous-unwind-tables -fno-unwind-tables",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
		AUTO_OBJECT object = build(forms[i]);
		assert_describes(object, toolchain_symbol(object, "first"),
				 toolchain_symbol(object, "main"));
	}
}

TEST(needs_no_section_headers)
{
	AUTO_OBJECT whole = build("");
	CLEANUP(buffer_deinit) struct buffer image = {0};
	read_built(&image);
	memset(image.bytes + offsetof(Elf64_Ehdr, e_shoff), 0, sizeof(Elf64_Off));
	memset(image.bytes + offsetof(Elf64_Ehdr, e_shnum), 0, 2 * sizeof(Elf64_Half));
	AUTO_OBJECT object = NULL;
	struct error error;
	assert_ok(object_open_memory(image.bytes, image.size, &object, &error), &error);
	assert_null(object_section(object, ".eh_frame"));
	assert_describes(object, toolchain_symbol(whole, "first"), toolchain_symbol(whole, "main"));
}

TEST(a_file_that_is_cut_short_keeps_what_was_read_and_gives_nothing_else)
{
	AUTO_OBJECT early = build("");
	AUTO_OBJECT late = toolchain_open("built");
	uint64_t first = toolchain_symbol(early, "first");
	uint64_t next = toolchain_symbol(early, "main");
	rule_at(early, next);
	assert_false(object_has_changed(early));
	assert_int_equal(truncate("built", 100), 0);
	assert_true(object_has_changed(early));
	assert_describes(early, first, next);
	assert_int_equal(rule_at(late, first).kind, CFI_NONE);
	uint8_t byte;
	assert_int_equal(object_read(late, first, &byte, 1), 0);
}

TEST(refuses_what_is_not_elf_and_closes_it)
{
	toolchain_write("text", "#!/bin/sh\n");
	const char *const paths[] = {"text", ".", "/dev/null"};
	for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
		int fd = open(paths[i], O_RDONLY);
		struct object *object;
		struct error error;
		assert_int_equal(object_open_fd(fd, &object, &error), -ENOEXEC);
		assert_int_equal(fcntl(fd, F_GETFD), -1);
	}
}

/* Gives the number of addresses that have CFI. */
static size_t query_image(const struct buffer *image, size_t size, uint64_t first)
{
	AUTO_OBJECT object = NULL;
	struct error error;
	if (object_open_memory(image->bytes, size, &object, &error) < 0)
		return 0;
	size_t found = 0;
	for (uint64_t address = first - 320; address < first + 64; address += 16) {
		struct object_extent function;
		if (object_function(object, address, &function))
			assert_in_range(address, function.start, function.end - 1);
		rule_at(object, address);
		found += has_row(object, address);
	}
	object_plt(object);
	return found;
}

TEST(survives_damage_anywhere)
{
	AUTO_OBJECT whole = build("");
	uint64_t first = toolchain_symbol(whole, "first");
	CLEANUP(buffer_deinit) struct buffer image = {0};
	read_built(&image);
	assert_true(query_image(&image, image.size, first) > 0);
	for (size_t size = 0; size < image.size; size += 61)
		query_image(&image, size, first);
	for (size_t at = 0; at < image.size; at++) {
		uint8_t original = image.bytes[at];
		/* Most of the file is padding. */
		if (!original && (at < 8 || !memcmp(image.bytes + at - 8, "\0\0\0\0\0\0\0", 8)))
			continue;
		image.bytes[at] = (uint8_t)hash_u64(at);
		query_image(&image, image.size, first);
		image.bytes[at] = original;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tells_programs_from_libraries),
		cmocka_unit_test(reads_the_build_id),
		cmocka_unit_test(a_mapping_that_shares_a_page_takes_the_executable_segments_bias),
		cmocka_unit_test(finds_cfi_in_every_form),
		cmocka_unit_test(needs_no_section_headers),
		cmocka_unit_test(
			a_file_that_is_cut_short_keeps_what_was_read_and_gives_nothing_else),
		cmocka_unit_test(refuses_what_is_not_elf_and_closes_it),
		cmocka_unit_test(survives_damage_anywhere),
	};
	return cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
}
