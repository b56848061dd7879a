#include "record/names/process_view.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "base/hash.h"
#include "base/text_line.h"
#include "object/object.h"
#include "record/names/file_stamp.h"
#include "record/procfs.h"

#define DELETED " (deleted)"

enum {
	DESCRIPTORS_MAX = 1024, /* of a process, that are searched for a file with no name */
	VDSO_SIZE_MAX = 1 << 20,
	PAGE_MIN = 4096,
	STACK_PAGES_MAX = 32,
};

struct attempt {
	const struct capture_mapper *mapper;
	const struct perf_mapping *mapping;
	struct object **object; /* NULL if a descriptor is wanted */
	int result;		/* -ENOENT until some path gives an answer */
};

/*
 * Identifies a root folder. The mount is part of that, since a container may have the same root
 * folder as ours with other things mounted under it.
 */
static uint64_t root_id(const char *path)
{
	struct statx status = {0};
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status))
		return 0;
	uint64_t device = (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor;
	return hash_pair(hash_pair(device, status.stx_ino), status.stx_mnt_id) | 1;
}

static void close_root(struct process_root *root)
{
	if (root->id) {
		close(root->fd);
		cleanup_close(&root->mounts);
	}
	*root = (struct process_root){0};
}

uint64_t process_roots_add(struct process_roots *roots, uint32_t tid)
{
	char path[32];
	(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root", tid);
	if (!roots->own_id)
		roots->own_id = root_id("/");
	uint64_t id = root_id(path);
	if (!id || id == roots->own_id)
		return 0;
	struct process_root *place = roots->roots;
	for (size_t i = 1; i < PROCESS_ROOTS_MAX && place->id != id; i++)
		if (roots->roots[i].id == id || roots->roots[i].last_use < place->last_use)
			place = &roots->roots[i];
	if (place->id != id) {
		int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (fd < 0)
			return 0;
		close_root(place);
		*place = (struct process_root){.id = id, .fd = fd, .mounts = -1};
		(void)snprintf(place->path, sizeof(place->path), "/proc/self/fd/%d", fd);
	}
	if (place->mounts < 0) {
		(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/ns/mnt", tid);
		place->mounts = open(path, O_RDONLY | O_CLOEXEC);
	}
	place->last_use = clock_now();
	return id;
}

const char *process_roots_path(const struct process_roots *roots, uint64_t id)
{
	for (size_t i = 0; id && i < PROCESS_ROOTS_MAX; i++)
		if (roots->roots[i].id == id)
			return roots->roots[i].path;
	return NULL;
}

void process_roots_forget(struct process_roots *roots, uint64_t before)
{
	for (size_t i = 0; i < PROCESS_ROOTS_MAX; i++)
		if (roots->roots[i].last_use < before)
			close_root(&roots->roots[i]);
}

size_t process_view_path_length(const struct perf_mapping *mapping)
{
	struct cursor path = cursor_over(mapping->path, strlen(mapping->path));
	return path.left - (text_line_ends_with(path, DELETED) ? strlen(DELETED) : 0);
}

/*
 * Checks a file against a mapping that has no build id. Overlay file systems and btrfs show another
 * device than the kernel recorded, and may use the inode number's high bits, so neither is
 * compared.
 */
static bool is_mapped_file(const struct attempt *attempt, int fd)
{
	const struct perf_mapping *mapping = attempt->mapping;
	struct stat status;
	if (fstat(fd, &status) || (uint32_t)status.st_ino != (uint32_t)mapping->inode)
		return false;
	/* A new file often gets the number of one that was just deleted. */
	long generation = 0;
	if (mapping->generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) && generation &&
	    (uint32_t)generation != (uint32_t)mapping->generation)
		return false;
	char magic[SELFMAG];
	bool is_elf = pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
	return !is_elf || !attempt->mapper->time ||
	       file_stamp_by(&status, CLOCK_MONOTONIC) <= attempt->mapper->time;
}

static bool has_mapped_build_id(const struct perf_mapping *mapping, const struct object *object)
{
	const uint8_t *build_id;
	return object_build_id(object, &build_id) == mapping->build_id_size &&
	       !memcmp(build_id, mapping->build_id, mapping->build_id_size);
}

static int open_if_right(const struct attempt *attempt, const char *path)
{
	AUTO_CLOSE int fd = object_open_descriptor(path);
	if (fd < 0)
		return fd == -EMFILE || fd == -ENFILE ? -EMFILE : -ENOENT;
	bool by_build_id = attempt->mapping->build_id_size;
	if (!by_build_id && !is_mapped_file(attempt, fd))
		return -ENOENT;
	if (!attempt->object)
		return take_fd(&fd);

	CLEANUP(object_destroyp) struct object *object = NULL;
	struct error ignored;
	int result = object_open_fd_at(take_fd(&fd), path, &object, &ignored);
	if (result == -ENOMEM || result == -EMFILE || (result == -ENOEXEC && !by_build_id))
		return result;
	if (result < 0 || (by_build_id && !has_mapped_build_id(attempt->mapping, object)))
		return -ENOENT;
	*attempt->object = TAKE(object);
	return 0;
}

PRINTF_LIKE(2, 3) static void try_path(struct attempt *attempt, const char *format, ...)
{
	if (attempt->result != -ENOENT)
		return;
	char path[PATH_MAX + 64];
	va_list arguments;
	va_start(arguments, format);
	(void)vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	attempt->result = open_if_right(attempt, path);
}

/* Without privileges, a memfd or a deleted library can be reached only while it is open. */
static void try_descriptors(struct attempt *attempt, size_t path_length)
{
	char folder[32];
	(void)snprintf(folder, sizeof(folder), "/proc/%" PRIu32 "/fd", attempt->mapper->tid);
	DIR *descriptors = attempt->result == -ENOENT ? opendir(folder) : NULL;
	if (!descriptors)
		return;
	const struct dirent *entry;
	for (int i = 0; i < DESCRIPTORS_MAX && (entry = readdir(descriptors)); i++) {
		char target[PATH_MAX];
		ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, target, PATH_MAX);
		if (length >= (ssize_t)path_length &&
		    !memcmp(target, attempt->mapping->path, path_length))
			try_path(attempt, "%s/%s", folder, entry->d_name);
	}
	closedir(descriptors);
}

static void try_process(struct attempt *attempt)
{
	const struct perf_mapping *mapping = attempt->mapping;
	uint32_t tid = attempt->mapper->tid;
	int length = (int)process_view_path_length(mapping);
	try_path(attempt, "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
		 mapping->start + mapping->size);
	try_path(attempt, "/proc/%" PRIu32 "/root%.*s", tid, length, mapping->path);
	try_path(attempt, "/proc/%" PRIu32 "/root%.*s", attempt->mapper->pid, length,
		 mapping->path);
	try_path(attempt, "%.*s", length, mapping->path);
	try_path(attempt, "/proc/%" PRIu32 "/exe", tid);
	try_descriptors(attempt, (size_t)length);
}

int process_view_open_object(const struct process_roots *roots, const struct capture_mapper *mapper,
			     const struct perf_mapping *mapping, struct object **object)
{
	struct attempt attempt = {mapper, mapping, object, -ENOENT};
	try_process(&attempt);
	for (size_t i = 0; i < PROCESS_ROOTS_MAX; i++)
		if (roots->roots[i].id)
			try_path(&attempt, "%s%.*s", roots->roots[i].path,
				 (int)process_view_path_length(mapping), mapping->path);
	return attempt.result;
}

int process_view_open(const struct capture_mapper *mapper, const struct perf_mapping *mapping)
{
	struct attempt attempt = {mapper, mapping, NULL, -ENOENT};
	try_process(&attempt);
	return attempt.result;
}

int process_view_open_vdso(const struct capture_mapper *mapper, const struct perf_mapping *mapping,
			   struct object **object)
{
	struct error ignored;
	if (process_view_shares_vdso(mapping)) {
		const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
		if (!own)
			return -ENOENT;
		return object_open_memory(own,
					  own->e_shoff + (size_t)own->e_shnum * own->e_shentsize,
					  object, &ignored);
	}
	char path[32];
	(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", mapper->tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t size = MIN(mapping->size, VDSO_SIZE_MAX);
	AUTO_FREE void *image = malloc(size);
	if (!image)
		return -ENOMEM;
	ssize_t got = fd < 0 ? -1 : pread(fd, image, size, (off_t)mapping->start);
	return got <= 0 ? -ENOENT : object_open_memory(image, (size_t)got, object, &ignored);
}

void process_view_map_stack(void *context UNUSED, uint32_t tid, uint64_t from, uint64_t to)
{
	struct iovec theirs[STACK_PAGES_MAX];
	char discarded[STACK_PAGES_MAX];
	size_t count = MIN((MAX(from, to) - MIN(from, to)) / PAGE_MIN + 1, STACK_PAGES_MAX);
	for (size_t i = 0; i < count; i++) {
		uint64_t address = to < from ? from - i * PAGE_MIN : from + i * PAGE_MIN;
		theirs[i] = (struct iovec){(void *)address, 1}; // NOLINT(performance-no-int-to-ptr)
	}
	/* The call stops at the first address that is outside the stack. */
	(void)process_vm_readv((pid_t)tid, &(struct iovec){discarded, count}, 1, theirs, count, 0);
}

ssize_t process_view_read_ranges(void *context UNUSED, uint32_t tid,
				 const struct remote_range *ranges, size_t count, void *bytes)
{
	struct iovec theirs[REMOTE_RANGES_MAX], ours = {bytes, 0};
	count = MIN(count, REMOTE_RANGES_MAX);
	for (size_t i = 0; i < count; i++) {
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		theirs[i] = (struct iovec){(void *)ranges[i].address, ranges[i].size};
		ours.iov_len += ranges[i].size;
	}
	ssize_t size = process_vm_readv((pid_t)tid, &ours, 1, theirs, count, 0);
	return size < 0 ? error_negative(errno) : size;
}

size_t process_view_read_memory(void *context, uint32_t tid, uint64_t address, void *bytes,
				size_t size)
{
	ssize_t got = process_view_read_ranges(context, tid, &(struct remote_range){address, size},
					       1, bytes);
	return (size_t)MAX(got, 0);
}

bool process_view_list_code(void *context UNUSED, uint32_t pid, uint32_t tid,
			    struct capture_ranges *list)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (!procfs_is_ours() ||
	    procfs_read(&text, "/proc/%" PRIu32 "/task/%" PRIu32 "/maps", pid, tid) || !text.size)
		return false;
	char *rest;
	for (char *line = strtok_r((char *)text.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct perf_mapping mapping;
		if (!procfs_parse_mapping(line, &mapping))
			return false;
		struct capture_range range = {mapping.start, mapping.start + mapping.size};
		if (mapping.executable && vector_append(&list->ranges, range) < 0)
			return false;
	}
	return true;
}
