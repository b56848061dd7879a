#include "record/seed.h"

#include <fcntl.h>

#include "record/permission.h"
#include "record/procfs.h"

static int seed_mappings(struct seeder *seeder, uint32_t pid, uint32_t tid, struct error *error)
{
	/* Through the thread, since a leader that has exited shows none. */
	char path[64];
	(void)snprintf(path, sizeof(path), "/proc/%u/task/%u/maps", pid, tid);
	CLEANUP(buffer_deinit) struct buffer text = {0};
	int result = procfs_read_at(AT_FDCWD, path, &text);
	if (result == -ENOMEM)
		return error_no_memory(error);
	if (permission_denied(result)) {
		seeder->unreadable++;
		return id_map_set(&seeder->mapped, pid, 0);
	}
	if (result || !text.size)
		return 0;
	char *rest;
	for (char *line = strtok_r((char *)text.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct perf_mapping mapping;
		if (procfs_parse_mapping(line, &mapping) && mapping.executable)
			TRY(capture_seed_mapping(seeder->capture, pid, &mapping, error));
	}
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
	if (!id_map_find(&seeder->mapped, pid))
		TRY(seed_mappings(seeder, pid, tid, error));
	return 1;
}

void seeder_deinit(struct seeder *seeder)
{
	id_map_deinit(&seeder->mapped);
}
