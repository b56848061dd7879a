#include <fcntl.h>
#include <gelf.h>
#include <link.h>

#include "base/file.h"
#include "lib/object/forwarder.h"
#include "object/functions.h"
#include "tests/support/unit.h"

#ifdef __x86_64__
#define JUMP "jmp"
#else
#define JUMP "b"
#endif

/* The test's own program is the file. This code never runs. */
__asm__(".pushsection .text\n"
	".macro function name, size\n .type \\name, %function\n .size \\name, \\size\n \\name:\n"
	".endm\n"
	".balign 16\n"
	".globl specimen, __specimen, specimen_long\n"
	"function __specimen, 32\n function specimen_long, 32\n function specimen, 32\n"
	"function spec, 32\n"
	".skip 8\n a_label:\n .skip 8\n"
	"function nested, 4\n .skip 16\n"
	/* 32 */ ".skip 16\n"
	/* 48 */ "unsized:\n .skip 16\n"
	/* 64 */ ".cfi_startproc\n .skip 16\n .cfi_endproc\n"
	/* 80 */ "function __plain, 16\n .symver __plain, versioned@V1\n .skip 16\n"
	/* 96 */ "function forwarder, 5\n" JUMP " 1f\n .balign 16\n"
	/* 112 */ "1: .skip 16\n"
	".popsection\n");
extern const char specimen[];

static uint64_t link_address(const void *pointer)
{
	return (uintptr_t)pointer - _r_debug.r_map->l_addr;
}

static struct object *open_self(void)
{
	struct object *object = NULL;
	struct error error;
	assert_ok(object_open_fd(open("/proc/self/exe", O_RDONLY), &object, &error), &error);
	return object;
}

static void assert_function(struct function_finder *finder, uint64_t offset, const char *name,
			    uint64_t start, uint64_t size)
{
	struct event_symbol symbol;
	assert_int_equal(function_finder_find(finder, link_address(specimen) + offset, &symbol), 1);
	assert_string_equal(symbol.name, name);
	assert_int_equal(symbol.start, link_address(specimen) + start);
	assert_int_equal(symbol.size, size);
}

TEST(aliases_labels_nesting_and_gaps)
{
	CLEANUP(object_destroyp) struct object *object = open_self();
	CLEANUP(function_finder_destroyp)
	struct function_finder *finder = function_finder_create(object, NULL);
	assert_function(finder, 0, "specimen", 0, 32);
	assert_function(finder, 9, "specimen", 0, 32);
	assert_function(finder, 17, "nested", 16, 4);
	assert_function(finder, 20, "specimen", 0, 32);
	assert_function(finder, 50, "unsized", 48, 32);
	assert_function(finder, 70, "", 64, 16);
	assert_function(finder, 80, "versioned", 80, 16);
	struct event_symbol symbol;
	assert_int_equal(function_finder_find(finder, link_address(specimen) + 32, &symbol), 0);
	assert_int_equal(function_finder_find(finder, UINT64_MAX, &symbol), 0);
}

TEST(a_function_that_only_jumps_is_followed)
{
	CLEANUP(object_destroyp) struct object *object = open_self();
	uint64_t base = link_address(specimen);
	assert_int_equal(forwarder_target(object, base + 96), base + 112);
	assert_int_equal(forwarder_target(object, base), 0);
}

static int count_event(void *context, const struct event *event, struct error *error UNUSED)
{
	assert_string_equal(event->symbol.name, "specimen");
	++*(int *)context;
	return 0;
}

TEST(a_symbol_is_sent_once_a_segment)
{
	CLEANUP(object_destroyp) struct object *object = open_self();
	CLEANUP(function_finder_destroyp)
	struct function_finder *finder = function_finder_create(object, NULL);
	int count = 0;
	struct event_sink sink = {.take = count_event, .context = &count};
	struct error error;
	for (int segment = 1; segment <= 2; segment++) {
		for (int i = 0; i < 16; i++)
			assert_ok(function_finder_send(finder, 1, link_address(specimen) + i, &sink,
						       &error),
				  &error);
		assert_int_equal(count, segment);
		function_finder_restart(finder);
	}
}

/* Gives how many addresses have names. */
static int name_all_code(const struct buffer *image)
{
	CLEANUP(object_destroyp) struct object *object = NULL;
	struct error error;
	if (object_open_memory(image->bytes, image->size, &object, &error) < 0)
		return 0;
	CLEANUP(function_finder_destroyp)
	struct function_finder *finder = function_finder_create(object, NULL);
	assert_non_null(finder);
	int named = 0;
	for (uint64_t address = 0; address < link_address(specimen) + 4096; address += 1021) {
		struct event_symbol symbol;
		named += function_finder_find(finder, address, &symbol) > 0 && *symbol.name;
	}
	return named;
}

TEST(damaged_section_headers_are_survived)
{
	CLEANUP(buffer_deinit) struct buffer image = {0};
	assert_int_equal(file_read("/proc/self/exe", SIZE_MAX, &image), 0);
	assert_true(name_all_code(&image) > 0);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)image.bytes;
	for (uint64_t round = 0; round < 300; round++) {
		size_t at =
			header->e_shoff + hash_u64(round) % (header->e_shnum * sizeof(Elf64_Shdr));
		image.bytes[at] ^= 0xff;
		name_all_code(&image);
		image.bytes[at] ^= 0xff;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(aliases_labels_nesting_and_gaps),
		cmocka_unit_test(a_function_that_only_jumps_is_followed),
		cmocka_unit_test(a_symbol_is_sent_once_a_segment),
		cmocka_unit_test(damaged_section_headers_are_survived),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
