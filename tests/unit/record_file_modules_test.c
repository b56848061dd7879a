#include <dirent.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/names/file_modules.h"
#include "tests/support/unit.h"

static int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

/* Whatever the path, the file is found as the process's program, if the inode is right. */
static struct capture_module *map_self(struct file_modules *modules, int number, bool right_inode)
{
	struct stat self;
	assert_int_equal(stat("/proc/self/exe", &self), 0);
	char path[64];
	(void)snprintf(path, sizeof(path), "/no/such/program%d (deleted)", number);
	struct capture_mapper mapper = {.pid = (uint32_t)getpid(), .tid = (uint32_t)getpid()};
	struct perf_mapping mapping = {.start = 0x400000,
				       .size = 0x1000,
				       .offset = 0x1000,
				       .path = path,
				       .inode = self.st_ino + !right_inode};
	struct capture_module *module = NULL;
	uint64_t bias;
	assert_int_equal(file_modules_map(modules, &mapper, &mapping, &module, &bias), 0);
	assert_non_null(module);
	return module;
}

TEST(a_file_is_opened_once_and_only_if_it_is_the_mapped_one)
{
	struct file_modules *modules = &(struct file_modules){0};
	struct capture_module *module = map_self(modules, 0, true);
	assert_non_null(module->object);
	assert_string_equal(module->identity.path, "/no/such/program0");
	assert_ptr_equal(map_self(modules, 0, true), module);

	struct capture_module *other = map_self(modules, 0, false);
	assert_null(other->object);
	assert_int_equal(other->identity.flags, MODULE_FILE_OFFSETS);
	file_modules_deinit(modules);
}

TEST(idle_files_are_closed_by_number_and_by_age)
{
	int before = count_descriptors();
	struct file_modules *modules = &(struct file_modules){0};
	struct capture_module *in_use = map_self(modules, -1, true);
	for (int i = 0; i < 3 * FILE_MODULES_IDLE_MAX; i++)
		file_modules_unmap(modules, map_self(modules, i, true));
	assert_int_equal(count_descriptors(), before + 1 + FILE_MODULES_IDLE_MAX);
	file_modules_poll(modules, clock_now() + 60 * NS_PER_S);
	assert_int_equal(count_descriptors(), before + 1);
	assert_ptr_equal(map_self(modules, -1, true), in_use);
	file_modules_deinit(modules);
	assert_int_equal(count_descriptors(), before);
}

static bool lists_as_code(const void *address)
{
	struct capture_ranges list = {0};
	assert_true(process_view_list_code(NULL, (uint32_t)getpid(), (uint32_t)gettid(), &list));
	bool found = false;
	vector_for_each(range, &list.ranges)
		found |= range->start <= (uintptr_t)address && (uintptr_t)address < range->end;
	vector_deinit(&list.ranges);
	return found;
}

TEST(code_is_listed_until_it_is_unmapped)
{
	void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_true(lists_as_code(code));
	assert_int_equal(munmap(code, 1), 0);
	assert_false(lists_as_code(code));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_is_listed_until_it_is_unmapped),
		cmocka_unit_test(a_file_is_opened_once_and_only_if_it_is_the_mapped_one),
		cmocka_unit_test(idle_files_are_closed_by_number_and_by_age),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
