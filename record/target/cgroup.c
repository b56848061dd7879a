#include "record/target/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>

/* Gives a descriptor of the hierarchy's mount, or -1. `path` may be NULL. */
static int open_root(struct buffer *path)
{
	AUTO_FCLOSE FILE *mounts = fopen("/proc/self/mounts", "re");
	for (struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		int fd = strcmp(mount->mnt_type, "cgroup2") == 0
				 ? procfs_open_directory(AT_FDCWD, mount->mnt_dir,
							 CGROUP2_SUPER_MAGIC)
				 : -1;
		if (fd < 0)
			continue;
		if (path)
			buffer_add_text(path, mount->mnt_dir);
		return fd;
	}
	return -1;
}

int cgroup_open(const char *name, struct error *error)
{
	AUTO_CLOSE int root = open_root(NULL);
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

static bool holds_us(int root, const char *relative)
{
	AUTO_CLOSE int cgroup =
		procfs_open_directory(root, *relative ? relative + 1 : ".", CGROUP2_SUPER_MAGIC);
	AUTO_VECTOR struct id_list threads = {0};
	if (cgroup < 0 || list_own_threads(cgroup, &threads))
		return false;
	vector_for_each(tid, &threads.ids)
		if (*tid == (uint32_t)getpid())
			return true;
	return false;
}

/*
 * /proc/self/cgroup has a line "ID:CONTROLLERS:PATH" for each v1 hierarchy, and then "0::PATH" for
 * v2. Points `path` to that, in `text`, unless it is the root.
 */
static int read_our_path(struct buffer *text, const char **path, struct error *error)
{
	int result = procfs_read(text, "/proc/self/cgroup");
	if (result)
		return error_set(error, -result,
				 "cannot read /proc/self/cgroup (%s); leave out --own-cgroup",
				 strerror(-result));
	char *rest;
	for (char *line = strtok_r((char *)text->bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		if (strncmp(line, "0::/", strlen("0::/")) == 0 && line[strlen("0::/")])
			*path = line + strlen("0::");
		else if (memmem(line, strcspn(line, "/"), "perf_event", strlen("perf_event")))
			return error_set(
				error, ENOTSUP,
				"--own-cgroup needs cgroup v2, and this machine has perf events in a v1 hierarchy; leave out --own-cgroup");
	}
	return 0;
}

int cgroup_find_ours(char **directory, struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer text = {0}, found = {0};
	const char *path = "";
	TRY(read_our_path(&text, &path, error));
	AUTO_CLOSE int root = open_root(&found);
	if (root < 0)
		return error_set(
			error, ENOENT,
			"--own-cgroup needs cgroup v2, which is not mounted; run 'mount -t cgroup2 none /sys/fs/cgroup', or leave out --own-cgroup");
	/* A container may have only a part of the hierarchy mounted, which is then the path's end.
	 */
	for (; !holds_us(root, path); path = strchrnul(path + 1, '/'))
		if (!*path)
			return error_set(
				error, ENOENT,
				"cannot find the recorder's cgroup under %s; leave out --own-cgroup",
				buffer_text(&found));
	buffer_add_text(&found, path);
	*directory = strdup(buffer_text(&found));
	return *directory && !buffer_status(&found) ? 0 : error_no_memory(error);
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
