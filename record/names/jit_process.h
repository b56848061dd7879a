/*
 * Follows the files in which one process names its generated code: /tmp/perf-PID.map, in the
 * process's own /tmp and by the id that it has in its own namespace, and any jitdump that it maps.
 * They may appear at any time, grow, be rewritten and be deleted. A map is used only if it is a
 * regular file, no symlink, of the process's user or root's or ours, and newer than the process.
 */
#pragma once

#include <sys/types.h>

#include "capture/host.h"
#include "jit/files.h"

struct growing_file {
	int fd;
	ino_t inode;
	uint64_t offset;
	uint64_t seen_size; /* with `seen_stamp`, tells when there is nothing new */
	uint64_t seen_stamp;
	uint64_t tail; /* a hash of the last bytes before `offset` */
};

struct jit_process {
	uint32_t pid;
	uint32_t own_pid;
	uint32_t forked_from; /* its parent, unless it has executed a program since; else 0 */
	uid_t user;
	uint64_t started; /* by CLOCK_BOOTTIME */
	int tmp;	  /* its /tmp, or AT_FDCWD if that is ours */
	uint64_t checked; /* when the map was last read to its end */
	struct growing_file map_file;
	struct growing_file dump_file;
	struct jit_map map;
	struct jit_dump dump;
	struct jit_table table;
};

/* Call it as early as possible: it reads /proc, which only works while the process lives. */
void jit_process_init(struct jit_process *process, const struct capture_mapper *mapper);
void jit_process_add_dump(struct jit_process *process, const struct capture_mapper *mapper,
			  const struct perf_mapping *mapping);

/* Reads up to about `limit` new bytes of each file into the table. Gives 0 or -ENOMEM. */
MUST_CHECK int jit_process_read(struct jit_process *process, uint64_t limit);
/* After the last read: if the process has ended, takes a last line of the map that has no newline.
 */
MUST_CHECK int jit_process_finish_map(struct jit_process *process);
bool jit_process_is_alive(const struct jit_process *process);
void jit_process_deinit(struct jit_process *process);
