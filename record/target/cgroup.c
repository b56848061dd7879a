#include "record/target/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>

static int open_root(void)
{
	AUTO_FCLOSE FILE *mounts = fopen("/proc/self/mounts", "re");
	for (struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		int fd = strcmp(mount->mnt_type, "cgroup2") == 0
				 ? procfs_open_directory(AT_FDCWD, mount->mnt_dir,
							 CGROUP2_SUPER_MAGIC)
				 : -1;
		if (fd >= 0)
			return fd;
	}
	return -1;
}

int cgroup_open(const char *name, struct error *error)
{
	AUTO_CLOSE int root = open_root();
	if (root < 0)
		return error_set(error, ENOENT,
				 "-G needs cgroup v2, which is not mounted; use -p instead");
	const char *relative = name + strspn(name, "/");
	int fd = procfs_open_directory(root, *relative ? relative : ".", CGROUP2_SUPER_MAGIC);
	if (fd < 0)
		fd = procfs_open_directory(AT_FDCWD, name, CGROUP2_SUPER_MAGIC);
	if (fd < 0)
		return error_set(
			error, ENOENT,
			"there is no v2 cgroup '%s'; a process's is after '0::' in /proc/PID/cgroup",
			name);
	return fd;
}

static int list_own_threads(int cgroup, struct id_list *list)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	TRY(procfs_read_at(cgroup, "cgroup.threads", &text));
	char *end;
	for (const char *at = buffer_text(&text);; at = end) {
		uint32_t tid = (uint32_t)strtoul(at, &end, 10);
		if (end == at)
			return 0;
		if (tid) /* 0 is a thread outside our PID namespace */
			TRY(vector_append(&list->ids, tid));
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): each level holds descriptors, which bounds the depth. */
int cgroup_list_threads(int cgroup, struct id_list *list)
{
	TRY(list_own_threads(cgroup, list));
	AUTO_CLOSE int copy = procfs_open_directory(cgroup, ".", CGROUP2_SUPER_MAGIC);
	TRY(copy);
	DIR *directory = fdopendir(copy);
	if (!directory)
		return error_negative(errno);
	take_fd(&copy);
	int result = 0;
	for (struct dirent *entry; result != -ENOMEM && (entry = readdir(directory));) {
		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;
		AUTO_CLOSE int child =
			procfs_open_directory(cgroup, entry->d_name, CGROUP2_SUPER_MAGIC);
		if (child >= 0)
			result = cgroup_list_threads(child, list);
	}
	closedir(directory);
	return result == -ENOMEM ? result : 0;
}

bool cgroup_is_populated(int cgroup)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	int result = procfs_read_at(cgroup, "cgroup.events", &text);
	if (result == -ENOENT) /* the root has no such file, but has this one */
		return faccessat(cgroup, "cgroup.procs", F_OK, 0) == 0;
	return result || !strstr(buffer_text(&text), "populated 0");
}
