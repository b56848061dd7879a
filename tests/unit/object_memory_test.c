/*
 * Makes each allocation fail in turn, libelf's and libdw's included. A lack of memory must be
 * reported as such: never as a damaged file, and never as code without CFI, which the unwinder
 * would guess its way through.
 */
#include <dlfcn.h>
#include <fcntl.h>

#include "tests/support/toolchain.h"
#include "tests/support/unit.h"
#include "unwind/rule_cache.h"

#define AUTO_OBJECT CLEANUP(object_destroyp) struct object *

/* Counts allocations down, and the one that takes it to zero fails. At zero, none does. */
static unsigned countdown;

/* A sanitizer calls these while it starts, before it can check anything. */
#define ALLOCATOR __attribute__((no_sanitize("address", "undefined")))

ALLOCATOR static bool fails(void)
{
	if (!countdown || --countdown)
		return false;
	errno = ENOMEM;
	return true;
}

#define CALL_NEXT(function, ...)                                              \
	({                                                                    \
		static __typeof__(function) *next;                            \
		next = next ?: (__typeof__(next))dlsym(RTLD_NEXT, #function); \
		fails() ? NULL : next(__VA_ARGS__);                           \
	})

ALLOCATOR void *malloc(size_t size)
{
	return CALL_NEXT(malloc, size);
}

ALLOCATOR void *calloc(size_t nmemb, size_t size)
{
	return CALL_NEXT(calloc, nmemb, size);
}

ALLOCATOR void *realloc(void *ptr, size_t size)
{
	return CALL_NEXT(realloc, ptr, size);
}

/* Ends the countdown, and says whether an allocation has failed. */
static bool has_failed(void)
{
	bool failed = !countdown;
	countdown = 0;
	return failed;
}

static struct object *build(const char *flags)
{
	toolchain_write("source.c", "int puts(const char *);\n"
				    "int main(void) { return puts(\"a\") + 1; }\n");
	toolchain_run("cc -O0 source.c -o built %s", flags);
	return toolchain_open("built");
}

static void check_opening(const struct object *whole)
{
	const struct object_segment *segments;
	const uint8_t *id;
	unsigned refusals = 0;
	for (unsigned nth = 1, failed = true; failed; nth++) {
		AUTO_OBJECT object = NULL;
		struct error error;
		int fd = open("built", O_RDONLY | O_CLOEXEC);
		countdown = nth;
		int result = object_open_fd(fd, &object, &error);
		failed = has_failed();
		refusals += result < 0;
		assert_true(result == 0 || (failed && result == -ENOMEM));
		if (result < 0)
			continue;
		assert_int_equal(object_segments(object, &segments),
				 object_segments(whole, &segments));
		assert_int_equal(object_build_id(object, &id), object_build_id(whole, &id));
	}
	assert_true(refusals >= 3);
}

TEST(a_file_opens_whole_or_memory_is_blamed)
{
	AUTO_OBJECT whole = build("-Wl,--build-id");
	check_opening(whole);
}

TEST(a_build_id_that_only_a_section_leads_to_is_not_missed)
{
	toolchain_write("layout", "PHDRS { all PT_LOAD; } SECTIONS { .text : { *(.text*) } :all }");
	AUTO_OBJECT whole = build("-nostdlib -static -e main -Wl,--build-id,-T,layout "
				  "-Wl,--unresolved-symbols=ignore-all 2>/dev/null");
	const uint8_t *id;
	assert_true(object_build_id(whole, &id) > 0);
	check_opening(whole);
}

static void check_rule(const char *flags)
{
	AUTO_OBJECT whole = build(flags);
	uint64_t address = toolchain_symbol(whole, "main");
	unsigned refusals = 0;
	for (unsigned nth = 1, failed = true; failed; nth++) {
		AUTO_OBJECT object = toolchain_open("built");
		CLEANUP(rule_cache_destroyp) struct rule_cache *rules = rule_cache_create(object);
		assert_non_null(rules);
		struct unwind_site first, again;
		countdown = nth;
		rule_cache_find(rules, address, &first);
		failed = has_failed();
		refusals += first.rule.kind == CFI_GENERAL;
		assert_true(first.rule.kind == CFI_FROM_SP ||
			    (failed && first.rule.kind == CFI_GENERAL));
		rule_cache_find(rules, address, &again);
		assert_true(again.rule.kind == CFI_FROM_SP || again.rule.kind == first.rule.kind);
	}
	assert_true(refusals >= 3);
}

TEST(cfi_that_could_not_be_read_is_not_taken_to_be_absent)
{
	check_rule("");
	check_rule("-Wl,--no-eh-frame-hdr");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_opens_whole_or_memory_is_blamed),
		cmocka_unit_test(a_build_id_that_only_a_section_leads_to_is_not_missed),
		cmocka_unit_test(cfi_that_could_not_be_read_is_not_taken_to_be_absent),
	};
	return cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
}
