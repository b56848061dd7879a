#include "record/names/jit_process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "record/names/file_stamp.h"
#include "record/names/process_view.h"
#include "record/procfs.h"

/* File times and start times are both rounded down to ticks. */
#define STAMP_SLACK (20 * NS_PER_MS)

enum {
	PIECE_SIZE = 8 * JIT_PIECE_MIN,
	TAIL_SIZE = 256,
	BUFFER_UNIT = 512, /* an output buffer's size is a multiple of this */
};

static void read_ids(struct jit_process *process)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (procfs_read(&text, "/proc/%" PRIu32 "/status", process->pid) < 0)
		return;
	const char *status = buffer_text(&text);
	procfs_status_number(status, "\nNSpid:", &process->own_pid);
	procfs_status_number(status, "\nUid:", &process->user);
}

/* The descriptor keeps a container's /tmp readable after its last process has ended. */
static int open_tmp(uint32_t tid)
{
	char path[32];
	(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root", tid);
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	AUTO_CLOSE int root = open(path, flags);
	if (root < 0)
		return AT_FDCWD;
	struct open_how how = {.flags = flags, .resolve = RESOLVE_IN_ROOT};
	AUTO_CLOSE int tmp = (int)syscall(SYS_openat2, root, "tmp", &how, sizeof(how));
	if (tmp < 0)
		tmp = openat(root, "tmp", flags | O_NOFOLLOW);
	struct stat theirs;
	struct stat ours;
	if (tmp >= 0 && !fstat(tmp, &theirs) && !stat("/tmp", &ours) &&
	    theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino)
		return AT_FDCWD;
	return take_fd(&tmp);
}

static uint64_t start_of(const struct procfs_thread *leader)
{
	return leader->start_time * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

void jit_process_init(struct jit_process *process, const struct capture_mapper *mapper)
{
	/*
	 * This estimate of its start stands if /proc no longer has the process. It then lived only
	 * briefly, so it began shortly before this mapping.
	 */
	uint64_t age = clock_now() - mapper->time + NS_PER_S;
	uint64_t now = clock_read(CLOCK_BOOTTIME);
	*process = (struct jit_process){
		.pid = mapper->pid,
		.own_pid = mapper->pid,
		.started = age < now ? now - age : 0,
		.tmp = open_tmp(mapper->tid),
		.map_file.fd = -1,
		.dump_file.fd = -1,
	};
	read_ids(process);
	struct procfs_thread thread;
	if (procfs_read_thread(mapper->pid, &thread))
		return;
	process->forked_from = thread.forked_from;
	process->started = start_of(&thread);
}

bool jit_process_is_alive(const struct jit_process *process)
{
	struct procfs_thread leader;
	return !procfs_read_thread(process->pid, &leader) && procfs_process_is_alive(&leader) &&
	       start_of(&leader) == process->started;
}

static void follow(struct growing_file *file, int fd, ino_t inode)
{
	cleanup_close(&file->fd);
	*file = (struct growing_file){.fd = fd, .inode = inode};
}

void jit_process_add_dump(struct jit_process *process, const struct capture_mapper *mapper,
			  const struct perf_mapping *mapping)
{
	if (process->dump_file.fd >= 0 && process->dump_file.inode == mapping->inode)
		return;
	int fd = process_view_open(mapper, mapping);
	if (fd >= 0)
		follow(&process->dump_file, fd, mapping->inode);
}

static bool is_trusted(struct jit_process *process, const struct stat *map)
{
	if (!S_ISREG(map->st_mode) ||
	    file_stamp_by(map, CLOCK_BOOTTIME) + STAMP_SLACK < process->started)
		return false;
	if (!map->st_uid || map->st_uid == geteuid() || map->st_uid == process->user)
		return true;
	read_ids(process); /* it may have changed its user since */
	return map->st_uid == process->user;
}

static void look_for_map(struct jit_process *process)
{
	char path[48];
	(void)snprintf(path, sizeof(path), "%sperf-%" PRIu32 ".map",
		       process->tmp == AT_FDCWD ? "/tmp/" : "", process->own_pid);
	AUTO_CLOSE int handle = openat(process->tmp, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (handle < 0 || fstat(handle, &status) ||
	    (process->map_file.fd >= 0 && status.st_ino == process->map_file.inode) ||
	    !is_trusted(process, &status))
		return;
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	int fd = file_open_regular(path);
	if (fd >= 0)
		follow(&process->map_file, fd, status.st_ino);
}

static uint64_t hash_tail(const struct growing_file *file)
{
	uint8_t bytes[TAIL_SIZE];
	size_t size = MIN(file->offset, sizeof(bytes));
	ssize_t got = pread(file->fd, bytes, size, (off_t)(file->offset - size));
	return hash_bytes(bytes, got < 0 ? 0 : (size_t)got);
}

/*
 * Whether the file has changed since it was last read. If it was rewritten rather than extended, as
 * the JVM's map is, the next read starts from its beginning.
 */
static bool has_changed(struct growing_file *file, struct stat *status)
{
	if (file->fd < 0 || fstat(file->fd, status) ||
	    ((uint64_t)status->st_size == file->seen_size &&
	     file_stamp(status) == file->seen_stamp))
		return false;
	if (file->offset && hash_tail(file) != file->tail)
		file->offset = 0;
	return true;
}

/* Parses up to about `limit` new bytes. `at_end` says whether no whole entry is left to parse. */
static int read_appended(struct jit_process *process, struct growing_file *file,
			 const struct stat *status, uint64_t limit, bool *at_end)
{
	uint8_t piece[PIECE_SIZE];
	uint64_t end = (uint64_t)status->st_size;
	uint64_t first = file->offset;
	size_t taken = 1;
	while (taken && file->offset < end && file->offset - first < limit) {
		ssize_t got = pread(file->fd, piece, MIN(sizeof(piece), end - file->offset),
				    (off_t)file->offset);
		size_t size = got < 0 ? 0 : (size_t)got;
		if (file == &process->map_file)
			TRY(jit_map_parse(&process->map, &process->table, piece, size, &taken));
		else
			TRY(jit_dump_parse(&process->dump, &process->table, piece, size, &taken));
		file->offset += taken;
	}
	file->tail = hash_tail(file);
	*at_end = !taken || file->offset >= end;
	if (!*at_end)
		return 0;
	file->seen_size = end;
	file->seen_stamp = file_stamp(status);
	return 0;
}

static int read_map(struct jit_process *process, uint64_t limit)
{
	uint64_t now = clock_now();
	struct stat status;
	bool at_end = true;
	if (has_changed(&process->map_file, &status)) {
		/*
		 * The names found by the first read apply from the start. Later ones were added
		 * between the last check and the file's last write, unless a jitdump gives exact
		 * times.
		 */
		bool timed = process->checked && process->dump_file.fd < 0;
		uint64_t written = file_stamp_by(&status, CLOCK_MONOTONIC);
		process->map.since = timed ? process->checked : 0;
		process->map.until = timed ? written : 0;
		process->map.in_long_line &= process->map_file.offset != 0;
		TRY(read_appended(process, &process->map_file, &status, limit, &at_end));
	}
	if (at_end && process->map_file.offset)
		process->checked = now;
	return 0;
}

int jit_process_read(struct jit_process *process, uint64_t limit)
{
	look_for_map(process);
	TRY(read_map(process, limit));
	struct stat status;
	if (!has_changed(&process->dump_file, &status))
		return 0;
	if (!process->dump_file.offset)
		process->dump = (struct jit_dump){0};
	bool at_end;
	return read_appended(process, &process->dump_file, &status, limit, &at_end);
}

int jit_process_finish_map(struct jit_process *process)
{
	struct growing_file *file = &process->map_file;
	char line[JIT_PIECE_MIN];
	/* A process that was killed with a buffer unwritten has left only part of a name. */
	if (file->offset >= file->seen_size || file->seen_size - file->offset >= sizeof(line) ||
	    file->seen_size % BUFFER_UNIT == 0 || jit_process_is_alive(process))
		return 0;
	size_t size = file->seen_size - file->offset, taken;
	if (pread(file->fd, line, size, (off_t)file->offset) != (ssize_t)size)
		return 0;
	line[size] = '\n';
	file->offset = file->seen_size;
	return jit_map_parse(&process->map, &process->table, line, size + 1, &taken);
}

void jit_process_deinit(struct jit_process *process)
{
	cleanup_close(&process->tmp);
	cleanup_close(&process->map_file.fd);
	cleanup_close(&process->dump_file.fd);
	jit_table_deinit(&process->table);
}
