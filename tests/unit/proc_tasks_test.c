#include "proc/tasks.h"
#include "tests/support/unit.h"

struct file {
	struct proc_backing backing;
	int releases;
};

static void count_release(struct proc_backing *backing)
{
	((struct file *)backing)->releases++;
}

static void map(struct proc_space *space, uint64_t start, uint64_t end, struct file *file)
{
	file->backing.release = count_release;
	assert_int_equal(proc_space_map(space, (struct proc_region){start, end, &file->backing, 0}),
			 0);
}

static const void *file_at(struct proc_space *space, uint64_t address)
{
	const struct proc_region *region = proc_space_find(space, address);
	return region ? region->backing : NULL;
}

TEST(spaces_that_map_unmap_and_fork_agree_with_page_tables)
{
	enum {
		PAGES = 64,
		SPACES = 4,
		FILES = 4000
	};
	static struct file files[FILES];
	const struct file *pages[SPACES][PAGES] = {0};
	struct proc_space spaces[SPACES] = {0};
	for (size_t at = 0; at < FILES; at++) {
		size_t one = hash_pair(at, 3) % SPACES, child = (one + 1) % SPACES;
		uint64_t start = hash_pair(at, 1) % PAGES;
		uint64_t end = start + 1 + hash_pair(at, 2) % MIN(PAGES - start, 12);
		map(&spaces[one], start, end, &files[at]);
		for (uint64_t page = start; page < end; page++)
			pages[one][page] = &files[at];
		if (at % 7 == 0) {
			proc_space_deinit(&spaces[child]);
			proc_space_fork(&spaces[child], &spaces[one]);
			memcpy(pages[child], pages[one], sizeof(pages[one]));
		}
		if (at % 5 == 0) {
			uint64_t page = hash_pair(at, 4) % PAGES;
			assert_int_equal(proc_space_unmap(&spaces[child], page, page + 1), 0);
			pages[child][page] = NULL;
		}
		for (size_t each = 0; each < (size_t)SPACES * PAGES; each++) {
			const struct file *file = pages[each / PAGES][each % PAGES];
			assert_ptr_equal(file_at(&spaces[each / PAGES], each % PAGES), file);
			assert_true(!file || file->releases == 0);
		}
	}
	for (size_t at = 0; at < SPACES; at++)
		proc_space_deinit(&spaces[at]);
	for (size_t at = 0; at < FILES; at++)
		assert_int_equal(files[at].releases, 1);
}

TEST(a_child_that_maps_something_copies_few_of_its_parents_regions)
{
	const uint64_t regions = 50000;
	struct file file = {0}, own = {0};
	struct proc_space parent = {0}, child = {0};
	for (uint64_t at = 0; at < regions; at++)
		map(&parent, 2 * at, 2 * at + 1, &file);
	proc_space_fork(&child, &parent);
	assert_int_equal(file.backing.users, regions);
	map(&child, regions + 1, regions + 2, &own);
	assert_in_range(file.backing.users, regions, regions + 200);
	proc_space_deinit(&parent);
	assert_ptr_equal(file_at(&child, 0), &file);
	proc_space_deinit(&child);
	assert_int_equal(file.releases, 1);
}

TEST(a_thread_shares_a_fork_copies_and_an_exec_resets)
{
	struct proc_tasks tasks = {0};
	struct proc_thread leader = {.tid = 1}, sibling = {.tid = 2}, child = {.tid = 3};
	struct file program = {0}, library = {0};
	assert_int_equal(proc_add_thread(&tasks, &leader, 1, NULL), 0);
	map(&leader.process->space, 10, 20, &program);
	assert_int_equal(proc_add_thread(&tasks, &sibling, 1, leader.process), 0);
	assert_int_equal(proc_add_thread(&tasks, &child, 3, leader.process), 0);
	map(&leader.process->space, 10, 20, &library);
	assert_ptr_equal(file_at(&sibling.process->space, 10), &library);
	assert_ptr_equal(file_at(&child.process->space, 10), &program);

	uint64_t image = child.process->image;
	assert_int_not_equal(image, leader.process->image);
	proc_exec(&tasks, child.process);
	assert_int_not_equal(child.process->image, image);
	assert_int_equal(program.releases, 1);

	proc_remove_thread(&tasks, &leader);
	assert_int_equal(library.releases, 0);
	proc_remove_thread(&tasks, &sibling);
	assert_int_equal(library.releases, 1);
	assert_null(proc_find_process(&tasks, 1));
	assert_ptr_equal(proc_find_thread(&tasks, 3), &child);
	proc_remove_thread(&tasks, &child);
	proc_tasks_deinit(&tasks);
}

TEST(memory_follows_live_threads_whatever_their_ids)
{
	enum {
		LIVE = 16,
		FIRST = 4000000
	};
	struct proc_tasks tasks = {0};
	struct proc_thread threads[LIVE] = {0};
	for (uint32_t tid = FIRST; tid < FIRST + 100000; tid++) {
		struct proc_thread *thread = &threads[tid % LIVE];
		if (thread->process)
			proc_remove_thread(&tasks, thread);
		thread->tid = tid;
		assert_int_equal(proc_add_thread(&tasks, thread, tid, NULL), 0);
		assert_ptr_equal(proc_find_thread(&tasks, tid), thread);
		assert_null(proc_find_thread(&tasks, tid - LIVE));
	}
	assert_in_range(tasks.by_tid.capacity, LIVE, 8 * LIVE);
	assert_in_range(tasks.by_pid.capacity, LIVE, 8 * LIVE);
	for (size_t at = 0; at < LIVE; at++)
		proc_remove_thread(&tasks, &threads[at]);
	proc_tasks_deinit(&tasks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spaces_that_map_unmap_and_fork_agree_with_page_tables),
		cmocka_unit_test(a_child_that_maps_something_copies_few_of_its_parents_regions),
		cmocka_unit_test(a_thread_shares_a_fork_copies_and_an_exec_resets),
		cmocka_unit_test(memory_follows_live_threads_whatever_their_ids),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
