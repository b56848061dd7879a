#include "record/target/seed.h"

#include "record/events/permission.h"
#include "record/procfs.h"

/* Gives -ESRCH if /proc shows no mappings, and -EACCES if we may not read them. */
static int read_mappings(struct capture *capture, uint32_t pid, uint32_t tid, struct error *error)
{
	/* Through the thread, since a leader that has exited shows none. */
	CLEANUP(buffer_deinit) struct buffer text = {0};
	int result = procfs_read(&text, "/proc/%u/task/%u/maps", pid, tid);
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result || !text.size)
		return permission_denied(result) ? -EACCES : -ESRCH;
	char *rest;
	for (char *line = strtok_r((char *)text.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct perf_mapping mapping;
		if (procfs_parse_mapping(line, &mapping) && mapping.executable)
			TRY(capture_seed_mapping(capture, pid, &mapping, error));
	}
	return 0;
}

int seed_mappings_again(struct capture *capture, uint32_t pid, uint32_t tid, struct error *error)
{
	int result = read_mappings(capture, pid, tid, error);
	return result == -EACCES || result == -ESRCH ? 0 : result;
}

static int seed_mappings(struct seeder *seeder, uint32_t pid, uint32_t tid, struct error *error)
{
	int result = read_mappings(seeder->capture, pid, tid, error);
	if (result == -EACCES)
		seeder->unreadable++;
	else if (result)
		return result == -ESRCH ? 0 : result;
	return id_map_set(&seeder->mapped, pid, 0);
}

int seed_thread(struct seeder *seeder, uint32_t pid, uint32_t tid, uint64_t time,
		struct error *error)
{
	struct procfs_thread thread;
	int result = pid ? 0 : procfs_process_of(tid, &pid);
	if (!result)
		result = procfs_read_thread(tid, &thread);
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (result || thread.dead)
		return 0;
	struct capture_seed seed = {
		.pid = pid,
		.tid = tid,
		.comm = thread.comm,
		.state = thread.state,
		.time = time,
	};
	TRY(capture_seed_thread(seeder->capture, &seed, error));
	seeder->threads++;
	return id_map_find(&seeder->mapped, pid) ? 0 : seed_mappings(seeder, pid, tid, error);
}
