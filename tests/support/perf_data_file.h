/* Writes perf.data files as perf would, and gives what the importer makes of them as text. */
#pragma once

#include "base/cleanup.h"
#include "lib/import/perf_data/perf_data.h"
#include "perf/record.h"
#include "tests/support/fake_kernel.h"

#define KERNEL_TEXT 0xffffffff9a000000
#define USER_DEFERRED ((uint64_t)-640)
#define OFF_CPU_SUM_TIME (UINT64_MAX << 32)

enum {
	CLOCK_ID = 1,
	SWITCH_ID = 2,
	TRACEPOINT = 316,
	PREEMPTED = 0x100,
	OFF_CPU_ID = 3,
	ROUND = 68,
};

struct reading {
	int result;
	struct error error;
	struct import_outcome outcome;
	struct buffer log;
	struct buffer facts;
};

#define FILE_BYTES(name, ...) CLEANUP(buffer_deinit) struct buffer name = __VA_ARGS__
#define READING(name, file) \
	CLEANUP(reading_deinit) struct reading name = read_bytes((file).bytes, (file).size)

void reading_deinit(struct reading *reading);
/* From a copy of the exact size, so that a sanitizer sees any read beyond it. */
struct reading read_bytes(const void *bytes, size_t size);
void add_own(struct buffer *file, uint32_t type, uint16_t misc, struct buffer body);
void add_side(struct buffer *file, uint32_t type, uint16_t misc, uint64_t time, uint32_t tid,
	      struct buffer body);
struct perf_event_attr attr_of(uint64_t id);
void add_attr(struct buffer *file, uint64_t id, struct perf_event_attr attr);
struct buffer start_pipe(void);
void add_sample(struct buffer *file, uint64_t time, uint64_t address);
/* As `perf sched record` writes it, or with another `target`, `perf record -p`. */
struct buffer write_switches(uint64_t target);
/* With a kernel whose build id is nobody's. */
struct buffer write_file_form(bool in_tail);
/* One zstd stream, cut into records wherever they fall. */
struct buffer write_compressed(void);
void add_deferred_sample(struct buffer *file, uint64_t time, uint32_t tid, uint64_t cookie);
/* Two threads use one cookie. The first sleeps long, the second calls exec, and the chain of a
 * third is lost. */
struct buffer write_deferred(void);
void add_off_cpu_sample(struct buffer *file, bool is_raw, uint64_t ids, uint64_t time, uint64_t ns);
struct buffer start_off_cpu(bool is_raw);
/* The thread that waited exits long before perf writes its sums. */
struct buffer write_off_cpu(bool is_raw);
