#include "record/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/file.h"

int procfs_read_at(int directory, const char *path, struct buffer *text)
{
	enum {
		STEP = 4096
	};
	buffer_clear(text);
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return error_negative(errno);
	for (ssize_t got = STEP; got == STEP; text->size += (size_t)got) {
		uint8_t *room = buffer_room(text, STEP + 1);
		if (!room)
			return -ENOMEM;
		got = file_read_fully(fd, room, STEP);
		if (got < 0)
			return (int)got;
		room[got] = '\0';
	}
	return 0;
}

int procfs_read_line(int directory, const char *path, struct buffer *text)
{
	TRY(procfs_read_at(directory, path, text));
	text->size = strcspn(buffer_text(text), "\n");
	return 0;
}

int procfs_read(struct buffer *text, const char *format, ...)
{
	char path[128];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	return procfs_read_at(AT_FDCWD, path, text);
}

int procfs_open_directory(int parent, const char *path, long magic)
{
	AUTO_CLOSE int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs status;
	if (fd < 0 || fstatfs(fd, &status))
		return error_negative(errno);
	return status.f_type == magic ? take_fd(&fd) : -ENOENT;
}

long procfs_setting(const char *name, long otherwise)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (procfs_read(&text, "/proc/sys/kernel/%s", name) || !text.size)
		return otherwise;
	return strtol(buffer_text(&text), NULL, 10);
}

int procfs_cpus(const char *which, struct cpu_list *list)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	struct error ignored;
	int result = procfs_read(&text, "/sys/devices/system/cpu/%s", which);
	if (result == -ENOENT) { /* a chroot with no /sys */
		buffer_printf(&text, "0-%ld", MAX(sysconf(_SC_NPROCESSORS_CONF), 1) - 1);
		result = buffer_status(&text);
	}
	return result ? result : cpu_list_parse(list, buffer_text(&text), &ignored);
}

static int list_numbered(const char *path, struct id_list *list)
{
	DIR *directory = opendir(path);
	if (!directory)
		return error_negative(errno);
	int result = 0;
	for (struct dirent *entry; !result && (entry = readdir(directory));)
		if (isdigit((unsigned char)entry->d_name[0]))
			result = vector_append(&list->ids,
					       (uint32_t)strtoul(entry->d_name, NULL, 10));
	closedir(directory);
	return result;
}

int procfs_list_processes(struct id_list *list)
{
	return list_numbered("/proc", list);
}

int procfs_list_threads(uint32_t pid, struct id_list *list)
{
	char path[32];
	(void)snprintf(path, sizeof(path), "/proc/%u/task", pid);
	return list_numbered(path, list);
}

static enum task_state state_of(char letter)
{
	switch (letter) {
	case 'S':
	case 'I':
	case 'P':
		return TASK_SLEEPING;
	case 'D':
		return TASK_UNINTERRUPTIBLE;
	case 'T':
	case 't':
		return TASK_STOPPED;
	default:
		return TASK_UNKNOWN; /* 'R' is both running and runnable */
	}
}

bool procfs_parse_stat(const char *text, struct procfs_thread *thread)
{
	enum {
		FLAG_EXITING = 4,
		FLAG_FORKED_WITHOUT_EXEC = 0x40,
	};
	/* The name may hold anything, parentheses too. */
	const char *name = strchr(text, '('), *at = strrchr(text, ')');
	if (!name || !at || at < name || at[1] != ' ')
		return false;
	*thread = (struct procfs_thread){
		.state = state_of(at[2]),
		.dead = at[2] == 'Z' || at[2] == 'X',
	};
	memcpy(thread->comm, name + 1, MIN((size_t)(at - name - 1), sizeof(thread->comm) - 1));
	/*
	 * /proc appends a kernel worker's latest job to its name. That is cut off, or the one job
	 * would be blamed for all that the worker does.
	 */
	if (strncmp(thread->comm, "kworker/", strlen("kworker/")) == 0 && strchr(thread->comm, ':'))
		thread->comm[strcspn(thread->comm, "-+")] = '\0';
	/* Of the fields in proc(5), these are 4 (ppid), 9 (flags), 20 (threads) and 22 (start). */
	uint32_t flags;
	if (sscanf(at,
		   ") %*c %u %*s %*s %*s %*s %u %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64
		   " %*s %" SCNu64,
		   &thread->parent, &flags, &thread->threads, &thread->start_time) != 4)
		return false;
	thread->dead |= (flags & FLAG_EXITING) != 0;
	thread->forked_from = flags & FLAG_FORKED_WITHOUT_EXEC ? thread->parent : 0;
	return true;
}

int procfs_read_thread(uint32_t tid, struct procfs_thread *thread)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	/* /proc/TID/stat would be slower, since it adds up every thread of the process. */
	TRY(procfs_read(&text, "/proc/%u/task/%u/stat", tid, tid));
	return procfs_parse_stat(buffer_text(&text), thread) ? 0 : -ESRCH;
}

void procfs_status_number(const char *status, const char *label, uint32_t *number)
{
	const char *line = strstr(status, label);
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
	if (tab)
		*number = (uint32_t)strtoul(tab, NULL, 10);
}

int procfs_process_of(uint32_t tid, uint32_t *pid)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	TRY(procfs_read(&text, "/proc/%u/status", tid));
	*pid = 0;
	procfs_status_number(buffer_text(&text), "\nTgid:", pid);
	return *pid ? 0 : -ESRCH;
}

bool procfs_parse_mapping(const char *line, struct perf_mapping *mapping)
{
	*mapping = (struct perf_mapping){.preexisting = true};
	uint64_t end;
	char permissions[4];
	int path_at;
	int fields = sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %x:%x %" SCNu64 " %n",
			    &mapping->start, &end, permissions, &mapping->offset, &mapping->major,
			    &mapping->minor, &mapping->inode, &path_at);
	if (fields != 7 || end <= mapping->start)
		return false;
	const char *path = line + path_at;
	mapping->size = end - mapping->start;
	mapping->executable = permissions[2] == 'x';
	/* Anonymous memory, named or not, is "//anon" in the kernel's own records. */
	mapping->path = *path && strncmp(path, "[anon:", strlen("[anon:")) != 0 ? path : "//anon";
	return true;
}

bool procfs_in_pid_namespace(void)
{
	static const ino_t initial_namespace = 0xeffffffc;
	struct stat status;
	return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino != initial_namespace;
}

bool procfs_is_ours(void)
{
	char self[16] = "";
	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}
