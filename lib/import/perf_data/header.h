/*
 * What a perf.data says about itself: its events, its machine and its files' build ids. The file
 * form has these in sections, and the pipe form in records. Zeroed is empty.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/id_map.h"
#include "base/string_pool.h"
#include "perf/decoder.h"

#define HEADER_KERNEL_PATH "[kernel.kallsyms]"

enum {
	HEADER_BUILD_ID_MAX = 20,
	HEADER_SECTION_MAX = 256 << 20, /* bytes */
};

enum header_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNTS = 7,
	FEATURE_CPU_MODEL = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_AUX_TRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK = 29,
};

struct header_event {
	struct perf_event_attr attr;
	const char *name; /* or NULL */
};

struct header_tracepoint {
	uint64_t id;
	const char *name; /* "sched:sched_switch" */
	const char *format;
};

struct header_build_id {
	uint8_t bytes[HEADER_BUILD_ID_MAX];
	uint32_t size;
};

/* Texts are in `texts`, and NULL where the file has none. */
struct perf_header {
	VECTOR(struct header_event) events;
	struct perf_decoder decoder;
	VECTOR(struct header_tracepoint) tracepoints;
	VECTOR(struct header_build_id) build_ids;
	struct id_map build_id_of_path;
	VECTOR(const char *) words; /* of perf's command line */
	const char *host;
	const char *release;
	const char *arch;
	const char *cpu_model;
	uint32_t cpus;	       /* 0 unless all were online */
	uint64_t anchor_clock; /* one instant, on the samples' clock and on the wall clock */
	uint64_t anchor_wall;
	bool has_parts;	 /* it is the file "data" of a folder; see folder.h */
	bool whole_cpus; /* the events watched every task */
	time_t written;	 /* when the file last changed, or 0 */
	uint64_t unread; /* records and sections that were malformed */
	struct string_pool texts;
};

void header_deinit(struct perf_header *header);

/* `ids` is an array of 64-bit ids. */
int header_add_event(struct perf_header *header, struct cursor attr, struct cursor ids,
		     struct error *error);

/* Fails for a feature that marks a kind of file that we cannot read. */
int header_check_feature(uint64_t feature, struct error *error);
bool header_wants_feature(uint64_t feature);

/* These count what is malformed in `unread`, and give 0 or -ENOMEM. */
int header_take_feature(struct perf_header *header, uint64_t feature, struct cursor section);
int header_take_tracing_data(struct perf_header *header, struct cursor section);
int header_take_build_id(struct perf_header *header, uint16_t misc, struct cursor body);

/* Whether it is the event of `perf record --off-cpu`. */
bool header_event_is_off_cpu(const struct header_event *event);

/* Each returns NULL if the file does not have it. */
const struct header_build_id *header_build_id(const struct perf_header *header, const char *path);
const struct header_tracepoint *header_tracepoint(const struct perf_header *header,
						  const struct perf_event_attr *attr);
