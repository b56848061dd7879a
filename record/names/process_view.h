/*
 * Opens a mapped file as its process sees it. The path in a record may mean another file to us, or
 * none: the process may be in a container, and the file deleted, replaced or never named. So every
 * way to the file is tried, and each result is checked against what the kernel said of the mapping.
 * Only regular files are opened.
 */
#pragma once

#include "capture/host.h"

enum {
	PROCESS_ROOTS_MAX = 16
};

struct process_root {
	uint64_t id; /* 0 for a free place */
	uint64_t last_use;
	int fd;
	char path[32]; /* by which we can reach it, through `fd` */
	/*
	 * Its mount namespace, or -1. Holding it keeps the mounts alive after the container's last
	 * process ends.
	 */
	int mounts;
};

/* The roots of recent containers, for their processes that end before we hear of them. */
struct process_roots {
	struct process_root roots[PROCESS_ROOTS_MAX];
	uint64_t own_id;
};

/* Remembers the process's root. Gives its id, or 0 if it is ours or cannot be seen. */
uint64_t process_roots_add(struct process_roots *roots, uint32_t tid);
/* Gives a path to the root with that id, or NULL. It is good while the root is remembered. */
const char *process_roots_path(const struct process_roots *roots, uint64_t id);

/* Closes the roots that were last added before that time. */
void process_roots_forget(struct process_roots *roots, uint64_t before);

/* The path less the kernel's " (deleted)". */
size_t process_view_path_length(const struct perf_mapping *mapping);

/* Gives 0, -ENOMEM, -ENOEXEC if the file is no ELF file, -EMFILE, or -ENOENT. */
MUST_CHECK int process_view_open_object(const struct process_roots *roots,
					const struct capture_mapper *mapper,
					const struct perf_mapping *mapping, struct object **object);

/* For a file that is still being written. Gives the descriptor or a negative errno. */
MUST_CHECK int process_view_open(const struct capture_mapper *mapper,
				 const struct perf_mapping *mapping);

/* The kernel's own code in the process. Gives 0, -ENOMEM or another negative errno. */
MUST_CHECK int process_view_open_vdso(const struct capture_mapper *mapper,
				      const struct perf_mapping *mapping, struct object **object);

/*
 * The `map_stack` of capture/host.h. It reads a byte from each page of a thread's stack, which maps
 * those that were never touched. A failure only leaves the pages as they were.
 */
void process_view_map_stack(void *context, uint32_t tid, uint64_t from, uint64_t to);

/* The `read_memory` of capture/host.h. */
size_t process_view_read_memory(void *context, uint32_t tid, uint64_t address, void *bytes,
				size_t size);

/* Its `read_ranges`. */
remote_read_fn process_view_read_ranges;

/* The `list_code` of capture/host.h. */
bool process_view_list_code(void *context, uint32_t pid, uint32_t tid, struct capture_ranges *list);

/* Whether the vdso is the one that we have too. */
static inline bool process_view_shares_vdso(const struct perf_mapping *mapping)
{
	return mapping->start > UINT32_MAX;
}
