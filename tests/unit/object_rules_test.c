#include <elf.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "object/object.h"
#include "tests/support/unit.h"

enum {
	ADDRESSES = 40000
};

static struct object *open_self(void)
{
	struct object *object;
	struct error error = {0};
	assert_ok(object_open_fd(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), &object, &error),
		  &error);
	return object;
}

static struct cfi_rule rule_at(struct object *object, uint64_t address)
{
	struct cfi_rule rule;
	assert_int_equal(object_find_rule(object, address, &rule), 0);
	return rule;
}

static void assert_same_rules(struct object *forwards, struct object *backwards)
{
	const struct object_segment *code;
	object_segments(forwards, &code);
	while (!code->executable)
		code++;
	size_t count = MIN(code->file_size, ADDRESSES), changes = 0;
	AUTO_FREE struct cfi_rule *rules = calloc(count, sizeof(*rules));
	for (size_t at = count; at--;)
		rules[at] = rule_at(backwards, code->address + at);
	for (size_t at = 0; at < count; at++) {
		struct cfi_rule rule = rule_at(forwards, code->address + at);
		assert_memory_equal(&rule, &rules[at], sizeof(rule));
		changes += at && memcmp(&rule, &rules[at - 1], sizeof(rule)) != 0;
	}
	assert_true(changes > 100);
}

/* A rule is kept for the rest of its row, so going backwards asks libdw about every address. */
TEST(a_rule_does_not_depend_on_what_was_asked_before)
{
	CLEANUP(object_destroyp) struct object *forwards = open_self(), *backwards = open_self();
	assert_same_rules(forwards, backwards);
}

/* As lld writes it when some code lies before the header. */
TEST(a_header_whose_first_entry_comes_last_gives_the_same_rules)
{
	CLEANUP(buffer_deinit) struct buffer file = {0};
	assert_int_equal(file_read("/proc/self/exe", 1 << 28, &file), 0);
	const Elf64_Phdr *header = (void *)(file.bytes + ((Elf64_Ehdr *)file.bytes)->e_phoff);
	while (header->p_type != PT_GNU_EH_FRAME)
		header++;
	uint8_t *table = file.bytes + header->p_offset + 12, first[8];
	size_t rest = header->p_filesz - 12 - sizeof(first);
	memcpy(first, table, sizeof(first));
	memmove(table, table + sizeof(first), rest);
	memcpy(table + rest, first, sizeof(first));

	CLEANUP(object_destroyp) struct object *plain = open_self(), *rotated = NULL;
	struct error error = {0};
	assert_ok(object_open_memory(file.bytes, file.size, &rotated, &error), &error);
	assert_same_rules(plain, rotated);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rule_does_not_depend_on_what_was_asked_before),
		cmocka_unit_test(a_header_whose_first_entry_comes_last_gives_the_same_rules),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
