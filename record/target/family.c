#include "record/target/family.h"

#include "base/id_map.h"

int family_select(const struct family *all, const struct id_list *ancestors, uint32_t recorder,
		  struct family *found)
{
	CLEANUP(id_map_deinit) struct id_map related = {0};
	vector_for_each(pid, &ancestors->ids)
		TRY(id_map_set(&related, *pid, 0));
	/* Ids wrap around, so a child may be listed before its parent, and need another pass. */
	for (size_t before = 0; related.count != before;) {
		before = related.count;
		vector_for_each(process, &all->members) {
			if (process->pid == recorder || id_map_find(&related, process->pid) ||
			    !id_map_find(&related, process->leader.parent))
				continue;
			TRY(id_map_set(&related, process->pid, 0));
			if (procfs_process_is_alive(&process->leader))
				TRY(vector_append(&found->members, *process));
		}
	}
	return 0;
}

/* The files named "children" in /proc would be quicker, but they may skip a living child. */
static int read_all(struct family *all)
{
	AUTO_VECTOR struct id_list pids = {0};
	TRY(procfs_list_processes(&pids));
	vector_for_each(pid, &pids.ids) {
		struct relative process = {.pid = *pid};
		int result = procfs_read_thread(*pid, &process.leader);
		if (result == -ENOMEM || result == -EMFILE)
			return result;
		if (!result)
			TRY(vector_append(&all->members, process));
	}
	return 0;
}

int family_find(const struct id_list *ancestors, struct family *found, struct error *error)
{
	AUTO_VECTOR struct family all = {0};
	int result = read_all(&all) ?: family_select(&all, ancestors, (uint32_t)getpid(), found);
	return result ? error_set(error, -result, "cannot list what is running: %s",
				  strerror(-result))
		      : 0;
}

int family_remove(struct family *family, const struct family *unwanted)
{
	CLEANUP(id_map_deinit) struct id_map removed = {0};
	vector_for_each(process, &unwanted->members)
		TRY(id_map_set(&removed, process->pid, 0));
	size_t kept = 0;
	vector_for_each(process, &family->members) {
		if (id_map_find(&removed, process->pid) ||
		    id_map_find(&removed, process->leader.parent))
			TRY(id_map_set(&removed, process->pid, 0));
		else
			family->members.items[kept++] = *process;
	}
	family->members.count = kept;
	return 0;
}

size_t family_threads(const struct family *family)
{
	size_t threads = 0;
	vector_for_each(member, &family->members)
		threads += member->leader.threads;
	return threads;
}
