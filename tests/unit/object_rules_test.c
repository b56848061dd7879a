#include <fcntl.h>

#include "base/cleanup.h"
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

/* A rule is kept for the rest of its row, so going backwards asks libdw about every address. */
TEST(a_rule_does_not_depend_on_what_was_asked_before)
{
	CLEANUP(object_destroyp) struct object *forwards = open_self(), *backwards = open_self();
	const struct object_segment *code;
	object_segments(forwards, &code);
	while (!code->executable)
		code++;
	size_t count = LESSER(code->file_size, ADDRESSES), changes = 0;
	AUTO_FREE struct cfi_rule *rules = calloc(count, sizeof(*rules));
	for (size_t at = count; at--;)
		rules[at] = object_rule(backwards, code->address + at);
	for (size_t at = 0; at < count; at++) {
		struct cfi_rule rule = object_rule(forwards, code->address + at);
		assert_memory_equal(&rule, &rules[at], sizeof(rule));
		changes += at && memcmp(&rule, &rules[at - 1], sizeof(rule)) != 0;
	}
	assert_true(changes > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rule_does_not_depend_on_what_was_asked_before),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
