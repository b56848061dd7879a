/* Opens more objects than there are descriptors. The limit is a hard one, so it stays lowered. */
#include <fcntl.h>
#include <sys/resource.h>

#include "object/exports.h"
#include "object/functions.h"
#include "tests/support/toolchain.h"
#include "tests/support/unit.h"

enum {
	DESCRIPTORS = 48,
	CROWD = 2 * DESCRIPTORS,
};

static int open_path(const char *path, struct object **object)
{
	struct error error;
	int fd = object_open_descriptor(path);
	return fd < 0 ? fd : object_open_fd_at(fd, path, object, &error);
}

static struct object *open_copy(const char *name)
{
	toolchain_write("one.c", "int one(void) { return 1; }");
	toolchain_run("test -e one.so || cc -shared -fPIC one.c -o one.so; cp one.so %s", name);
	struct object *object = NULL;
	assert_int_equal(open_path(name, &object), 0);
	return object;
}

/* Opens enough other objects that all earlier ones have to give up their descriptors. */
static void crowd_out(void)
{
	struct object *crowd[CROWD];
	for (size_t i = 0; i < CROWD; i++)
		assert_int_equal(open_path("one.so", &crowd[i]), 0);
	int spare[10];
	for (size_t i = 0; i < ARRAY_LENGTH(spare); i++)
		assert_true((spare[i] = open("/", O_PATH)) >= 0);
	for (size_t i = 0; i < ARRAY_LENGTH(spare); i++)
		close(spare[i]);
	for (size_t i = 0; i < CROWD; i++)
		object_destroy(crowd[i]);
}

static bool is_readable(const struct object *object)
{
	char magic[SELFMAG];
	return object_read_at(object, 0, magic, SELFMAG) == SELFMAG;
}

TEST(a_file_that_was_closed_still_gives_names_rules_and_exports)
{
	CLEANUP(object_destroyp) struct object *twin = open_copy("twin.so");
	uint64_t address = toolchain_symbol(twin, "one");
	CLEANUP(object_destroyp) struct object *object = open_copy("closed.so");
	crowd_out();

	CLEANUP(function_finder_destroyp)
	struct function_finder *finder = function_finder_create(object, NULL);
	struct event_symbol symbol;
	assert_int_equal(function_finder_find(finder, address, &symbol), 1);
	assert_string_equal(symbol.name, "one");
	struct cfi_rule rule;
	assert_int_equal(object_find_rule(object, address, &rule), 0);
	assert_int_not_equal(rule.kind, CFI_NONE);
	uint64_t exported;
	assert_true(object_find_exports(object, (const char *[]){"one"}, 1, &exported));
	assert_int_equal(exported, address);
	assert_false(object_has_changed(object) || object_was_lost(object));
}

TEST(another_file_at_the_same_path_is_never_read)
{
	CLEANUP(object_destroyp) struct object *object = open_copy("replaced.so");
	crowd_out();
	toolchain_run("cp -p replaced.so new.so && mv new.so replaced.so");
	assert_false(is_readable(object));
	assert_true(object_was_lost(object) && object_has_changed(object));
}

TEST(a_file_that_was_deleted_or_renamed_is_not_lost)
{
	CLEANUP(object_destroyp) struct object *deleted = open_copy("deleted.so");
	CLEANUP(object_destroyp) struct object *renamed = open_copy("before.so");
	toolchain_run("rm deleted.so && mv before.so after.so");
	crowd_out();
	assert_true(is_readable(deleted));
	assert_true(is_readable(renamed));
}

TEST(files_with_no_path_leave_room_for_the_others)
{
	CLEANUP(object_destroyp) struct object *named = open_copy("named.so");
	toolchain_run("for n in $(seq %d); do cp one.so $n; done", DESCRIPTORS);
	struct object *kept[DESCRIPTORS] = {0};
	int result = 0, count = 0;
	for (; !result && count < DESCRIPTORS; count++) {
		char path[16];
		(void)snprintf(path, sizeof(path), "%d", count + 1);
		int fd = object_open_descriptor(path);
		assert_int_equal(unlink(path), 0);
		struct error error;
		result = object_open_fd_at(fd, path, &kept[count], &error);
	}
	assert_int_equal(result, -EMFILE);
	assert_true(is_readable(named));
	for (int i = 0; i < count - 1; i++) {
		assert_true(is_readable(kept[i]));
		object_destroy(kept[i]);
	}
}

int main(void)
{
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}))
		return 1;
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_was_closed_still_gives_names_rules_and_exports),
		cmocka_unit_test(another_file_at_the_same_path_is_never_read),
		cmocka_unit_test(a_file_that_was_deleted_or_renamed_is_not_lost),
		cmocka_unit_test(files_with_no_path_leave_room_for_the_others),
	};
	return cmocka_run_group_tests(tests, toolchain_setup, toolchain_teardown);
}
