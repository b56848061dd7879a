/* One record from the kernel, decoded. Its pointers are into the record's bytes, and unaligned. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PERF_NO_CPU UINT32_MAX
#define PERF_NO_TASK UINT32_MAX /* also the kernel's id for a task that has been reaped */
#define PERF_ANY_EVENT UINT32_MAX
/* The kernel's PERF_RECORD_CALLCHAIN_DEFERRED. It fills in `cookie` and `user_chain` of `sample`.
 */
#define PERF_RECORD_DEFERRED_CHAIN 22

struct perf_words {
	const uint8_t *bytes;
	uint64_t count;
};

static inline uint64_t perf_word(struct perf_words words, uint64_t index)
{
	uint64_t word;
	memcpy(&word, words.bytes + index * sizeof(word), sizeof(word));
	return word;
}

/* Counter values: `count` entries of `entry_words` words, each starting with its value. */
struct perf_values {
	struct perf_words words;
	uint32_t count;
	uint32_t entry_words;
};

/* A field that the event did not ask for is zero. */
struct perf_sample {
	uint64_t ip;
	uint64_t period; /* The sample's period, or else the event's if that is fixed. */
	struct perf_values values;
	struct perf_words kernel_chain; /* innermost first, without the context markers */
	struct perf_words user_chain;
	bool is_deferred; /* the user chain is missing, and in a later record with this cookie */
	uint64_t cookie;
	const uint8_t *raw;
	uint32_t raw_size;
	uint32_t abi; /* PERF_SAMPLE_REGS_ABI_*; NONE when the task has no user registers */
	uint64_t register_mask;
	struct perf_words registers; /* one for each bit of the mask */
	const uint8_t *stack;
	uint64_t stack_size;	/* how many bytes the kernel could copy */
	struct perf_loan *loan; /* if set, `stack` may be overwritten; see perf/loan.h */
};

/* MMAP and MMAP2. It has a build id or a device and inode, never both. */
struct perf_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	const char *path;
	const uint8_t *build_id;
	uint32_t build_id_size;
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t generation;
	bool executable;
	bool preexisting; /* it is from /proc/PID/maps, so what it replaced is not known */
};

/* FORK and EXIT. */
struct perf_family {
	uint32_t parent_pid;
	uint32_t parent_tid;
};

/* LOST and LOST_SAMPLES: `count` records were lost between `since` and `until`. */
struct perf_loss {
	uint64_t count;
	uint64_t since;
	uint64_t until;
	bool lower_bound;
};

struct perf_record {
	uint32_t type; /* PERF_RECORD_* */
	uint16_t misc;
	uint32_t event; /* as numbered by the decoder */
	uint32_t pid;	/* of the task that the record is about */
	uint32_t tid;
	uint32_t cpu;
	uint64_t time;
	uint64_t stream; /* PERF_SAMPLE_STREAM_ID, or else the event's id, or 0 */
	union {
		struct perf_sample sample;
		struct perf_mapping mapping;
		const char *comm;
		struct perf_family family;
		struct perf_loss loss;
	};
};
