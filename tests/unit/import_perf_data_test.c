/* The perf.data importer, on files that the test writes as perf would. */
#include <inttypes.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "event/name.h"
#include "lib/import/perf_data/perf_data.h"
#include "perf/record.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/unit.h"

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

static const char switch_format[] =
	"name: sched_switch\nID: 316\nformat:\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:int prev_state;\toffset:8;\tsize:4;\tsigned:1;\n"
	"\tfield:pid_t next_pid;\toffset:12;\tsize:4;\tsigned:1;\n\n"
	"print fmt: \"%s\", __print_flags(REC->prev_state, \"|\", { 1, \"S\" }, { 2, \"D\" }, "
	"{ 16, \"X\" })\n";

struct reading {
	int result;
	struct error error;
	struct import_outcome outcome;
	struct buffer log;
	struct buffer facts;
};

static void reading_deinit(struct reading *reading)
{
	buffer_deinit(&reading->log);
	buffer_deinit(&reading->facts);
}

static int take(void *context, const struct event *event, struct error *error UNUSED)
{
	struct buffer *log = &((struct reading *)context)->log;
	struct buffer *facts = &((struct reading *)context)->facts;
	if (event->type == EVENT_NOTE)
		buffer_printf(facts, "%s\n", event->note.text);
	if (event->type == EVENT_SOURCE)
		buffer_printf(facts, "source %s\n", event->source.name);
	if (event->type == EVENT_FRAME)
		buffer_printf(facts, "frame %" PRIx64 "\n", event->frame.address);
	if (event->type == EVENT_TASK)
		buffer_printf(facts, "task %u %s\n", event->tid, event->task.comm);
	if (event->type == EVENT_SAMPLE)
		buffer_printf(facts, "sample of %" PRIu64 " in stack %u\n", event->sample.period,
			      event->sample.stack);
	if (event->type == EVENT_SYMBOL)
		buffer_printf(facts, "symbol %s\n", event->symbol.name);
	if (event->type == EVENT_LOSS)
		buffer_printf(log, "%" PRIu64 "-%" PRIu64 " lost %" PRIu64 "\n", event->loss.since,
			      event->loss.until, event->loss.count);
	if (event->type >= EVENT_EXIT && event->type <= EVENT_WAKE)
		buffer_printf(log, "%" PRIu64 " %s %u\n", event->time,
			      event->type == EVENT_SWITCH_OUT ? task_state_name(event->wait.state)
							      : event_type_name(event->type),
			      event->tid);
	return 0;
}

/* From a copy of the exact size, so that a sanitizer sees any read beyond it. */
static struct reading read_bytes(const void *bytes, size_t size)
{
	struct reading reading = {0};
	AUTO_FREE void *copy = malloc(MAX(size, 1));
	assert_non_null(copy);
	memcpy(copy, bytes, size);
	CLEANUP(byte_stream_deinit) struct byte_stream stream = byte_stream_from_memory(copy, size);
	reading.result = perf_data_read(&stream, &(struct import_options){0},
					&(struct event_sink){.take = take, .context = &reading},
					&reading.outcome, &reading.error);
	return reading;
}

#define FILE_BYTES(name, ...) CLEANUP(buffer_deinit) struct buffer name = __VA_ARGS__
#define READING(name, file) \
	CLEANUP(reading_deinit) struct reading name = read_bytes((file).bytes, (file).size)

static void add_own(struct buffer *file, uint32_t type, uint16_t misc, struct buffer body)
{
	struct perf_event_header head = {type, misc, (uint16_t)(sizeof(head) + body.size)};
	buffer_add(file, &head, sizeof(head));
	buffer_add(file, body.bytes, body.size);
	buffer_deinit(&body);
}

static void add_side(struct buffer *file, uint32_t type, uint16_t misc, uint64_t time, uint32_t tid,
		     struct buffer body)
{
	const uint64_t trailer[] = {fake_pair(tid, tid), time, 0, CLOCK_ID};
	buffer_add(&body, trailer, sizeof(trailer));
	add_own(file, type, misc, body);
}

static struct perf_event_attr attr_of(uint64_t id)
{
	return (struct perf_event_attr){
		.type = id == SWITCH_ID ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = id == SWITCH_ID ? TRACEPOINT : PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1,
		.sample_type = FAKE_SAMPLE_TYPE | PERF_SAMPLE_CPU |
			       (id == SWITCH_ID ? PERF_SAMPLE_RAW : PERF_SAMPLE_CALLCHAIN),
		.sample_id_all = 1,
	};
}

static void add_attr(struct buffer *file, uint64_t id, struct perf_event_attr attr)
{
	struct buffer body = {0};
	buffer_add(&body, &attr, sizeof(attr));
	buffer_add_u64(&body, id);
	add_own(file, 64, 0, body);
}

static struct buffer start_pipe(void)
{
	struct buffer file = {0};
	buffer_add_text(&file, "PERFILE2");
	buffer_add_u64(&file, 16);
	add_attr(&file, CLOCK_ID, attr_of(CLOCK_ID));
	return file;
}

static void add_sample(struct buffer *file, uint64_t time, uint64_t address)
{
	uint64_t side = address > INT64_MAX ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	add_own(file, PERF_RECORD_SAMPLE, 0,
		FAKE_WORDS(CLOCK_ID, fake_pair(10, 10), time, 0, 2, side, address));
}

static void add_switch(struct buffer *file, uint64_t time, uint32_t tid, uint32_t state,
		       uint32_t next)
{
	add_own(file, PERF_RECORD_SAMPLE, 0,
		FAKE_WORDS(SWITCH_ID, fake_pair(tid, tid), time, 0, fake_pair(20, 0),
			   fake_pair(tid, state), fake_pair(next, 0)));
}

/* As `perf sched record` writes it, or with another `target`, `perf record -p`. */
static struct buffer write_switches(uint64_t target)
{
	static const char start[] = "\027\010\104tracing0.6\0\0\010\0\020\0\0"
				    "header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0\0"
				    "\0\0\0\0\001\0\0\0sched\0\001\0\0";
	struct buffer file = start_pipe();
	add_attr(&file, SWITCH_ID, attr_of(SWITCH_ID));
	add_own(&file, 66, 0, FAKE_WORDS(sizeof(start) + 8 + strlen(switch_format)));
	buffer_add(&file, start, sizeof(start));
	buffer_add_u64(&file, strlen(switch_format));
	buffer_add_text(&file, switch_format);
	add_own(&file, 73, 0, FAKE_WORDS(1, target, 0, 0));
	for (uint32_t tid = 10; tid <= 11; tid++)
		add_side(&file, PERF_RECORD_COMM, 0, 0, 0,
			 fake_with_text(FAKE_WORDS(fake_pair(tid, tid)), "app"));
	add_switch(&file, 10, 10, 1, 11);
	add_switch(&file, 20, 11, 2, 0);
	add_switch(&file, 30, 0, 0, 10);
	add_switch(&file, 40, 10, PREEMPTED, 11);
	add_side(&file, PERF_RECORD_EXIT, 0, 50, 11,
		 FAKE_WORDS(fake_pair(11, 1), fake_pair(11, 1), 50));
	add_switch(&file, 60, 11, 16, 10);
	return file;
}

static void add_descriptions(struct buffer *records)
{
	add_side(records, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 0, 0,
		 fake_with_text(FAKE_WORDS(UINT32_MAX, KERNEL_TEXT, 1 << 24, KERNEL_TEXT),
				"[kernel.kallsyms]_text"));
	add_side(records, PERF_RECORD_COMM, 0, 0, 0,
		 fake_with_text(FAKE_WORDS(fake_pair(10, 10)), "app"));
}

/* With a kernel whose build id is nobody's. */
static struct buffer write_file_form(bool in_tail)
{
	FILE_BYTES(records, {0});
	if (!in_tail)
		add_descriptions(&records);
	add_sample(&records, 10, KERNEL_TEXT + 0x1234);
	add_sample(&records, 20, 0x1000);
	for (int i = 0; in_tail && i < 3; i++)
		add_own(&records, ROUND, 0, FAKE_NOTHING);
	if (in_tail)
		add_descriptions(&records);
	struct buffer id = FAKE_WORDS(0x1122334455667788, 1, 2);
	buffer_add_u32(&id, 0);
	FILE_BYTES(ids, {0});
	add_own(&ids, 0, PERF_RECORD_MISC_KERNEL, fake_with_text(id, "[kernel.kallsyms]"));

	struct perf_event_attr attr = attr_of(CLOCK_ID);
	uint64_t entry = sizeof(attr) + 16;
	uint64_t start = 112 + entry;
	struct buffer file = FAKE_WORDS(0, 104, entry, 112, entry, start, records.size, 0, 0, 4, 0,
					0, 0, CLOCK_ID);
	memcpy(file.bytes, (const char[]){'P', 'E', 'R', 'F', 'I', 'L', 'E', '2'}, 8);
	buffer_add(&file, &attr, sizeof(attr));
	buffer_add(&file, (const uint64_t[]){104, 8}, 16);
	buffer_add(&file, records.bytes, records.size);
	buffer_add(&file, (const uint64_t[]){start + records.size + 16, ids.size}, 16);
	buffer_add(&file, ids.bytes, ids.size);
	return file;
}

/* One zstd stream, cut into records wherever they fall. */
static struct buffer write_compressed(void)
{
	FILE_BYTES(plain, {0});
	for (uint64_t time = 1; time <= 3; time++)
		add_sample(&plain, time, 0x1000);
	uint8_t packed[512];
	size_t size = ZSTD_compress(packed, sizeof(packed), plain.bytes, plain.size, 1);
	struct buffer file = start_pipe();
	struct buffer first = {0};
	struct buffer second = FAKE_WORDS(size - 20);
	buffer_add(&first, packed, 20);
	buffer_add(&second, packed + 20, size - 20);
	add_own(&file, 81, 0, first);
	add_own(&file, 83, 0, fake_with_text(second, ""));
	return file;
}

static void add_deferred_sample(struct buffer *file, uint64_t time, uint32_t tid, uint64_t cookie)
{
	add_own(file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
		FAKE_WORDS(CLOCK_ID, fake_pair(tid, tid), time, 0, 4, PERF_CONTEXT_KERNEL,
			   KERNEL_TEXT, USER_DEFERRED, cookie));
}

/* Two threads use one cookie. The first sleeps long, the second calls exec, and the chain of a
 * third is lost. */
static struct buffer write_deferred(void)
{
	struct buffer file = start_pipe();
	add_deferred_sample(&file, 1, 10, 7);
	add_deferred_sample(&file, 2, 11, 7);
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 3, 11, FAKE_WORDS(7, 1, 0x2000));
	add_deferred_sample(&file, 4, 12, 8);
	for (int i = 0; i < 3; i++)
		add_own(&file, ROUND, 0, FAKE_NOTHING);
	add_deferred_sample(&file, 5, 10, 7);
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 6, 10, FAKE_WORDS(7, 1, 0x1000));
	add_deferred_sample(&file, 7, 11, 9);
	add_side(&file, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, 8, 11,
		 fake_with_text(FAKE_WORDS(fake_pair(11, 11)), "new"));
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 9, 11, FAKE_WORDS(9, 1, 0x3000));
	return file;
}

static void add_off_cpu_sample(struct buffer *file, bool is_raw, uint64_t ids, uint64_t time,
			       uint64_t ns)
{
	FILE_BYTES(wait, FAKE_WORDS(ids, ns, 2, PERF_CONTEXT_USER, 0x5000, 0));
	struct buffer body = FAKE_WORDS(OFF_CPU_ID, is_raw ? 0 : ids, time, 0);
	if (is_raw) {
		buffer_add_u64(&body, 1);
		buffer_add_u32(&body, (uint32_t)wait.size + 4);
		buffer_add(&body, wait.bytes, wait.size);
		buffer_add_u32(&body, 0);
	} else {
		buffer_add(&body, wait.bytes + 8, wait.size - 16);
	}
	add_own(file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, body);
}

static struct buffer start_off_cpu(bool is_raw)
{
	struct buffer file = start_pipe();
	struct perf_event_attr attr = attr_of(is_raw ? SWITCH_ID : CLOCK_ID);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	attr.sample_type |= PERF_SAMPLE_PERIOD;
	add_attr(&file, OFF_CPU_ID, attr);
	struct buffer names = FAKE_WORDS(12, fake_pair(2, 0), fake_pair(0, 0), fake_pair(0, 16));
	add_own(&file, 80, 0, fake_with_text(names, "offcpu-time"));
	add_side(&file, PERF_RECORD_COMM, 0, 0, 0,
		 fake_with_text(FAKE_WORDS(fake_pair(10, 10)), "app"));
	return file;
}

/* The thread that waited exits long before perf writes its sums. */
static struct buffer write_off_cpu(bool is_raw)
{
	struct buffer file = start_off_cpu(is_raw);
	add_sample(&file, 10, 0x1000);
	add_side(&file, PERF_RECORD_COMM, 0, 15, 11,
		 fake_with_text(FAKE_WORDS(fake_pair(11, 11)), "other"));
	if (is_raw)
		add_off_cpu_sample(&file, true, fake_pair(10, 10), 20, 600);
	add_side(&file, PERF_RECORD_EXIT, 0, 30, 10,
		 FAKE_WORDS(fake_pair(10, 1), fake_pair(10, 1), 30));
	add_side(&file, PERF_RECORD_EXIT, 0, 5000000000, 11,
		 FAKE_WORDS(fake_pair(11, 1), fake_pair(11, 1), 5000000000));
	add_off_cpu_sample(&file, is_raw, fake_pair(10, 10), OFF_CPU_SUM_TIME, 900);
	return file;
}

TEST(a_sample_waits_for_its_deferred_chain_and_keeps_its_place)
{
	FILE_BYTES(file, write_deferred());
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_string_equal(buffer_text(&reading.log),
			    "1 sample 10\n2 sample 11\n4 sample 12\n5 sample 10\n7 sample 11\n");
	const char *facts = buffer_text(&reading.facts);
	/* Each stack is [truncated], its user frames and [kernel], and stacks count from 1. */
	assert_contains(facts, "frame 1000\nframe 1\nsample of 1 in stack 3\ntask 11");
	assert_contains(facts, "frame 2000\nsample of 1 in stack 5\ntask 12");
	assert_contains(facts, "in stack 6\nsample of 1 in stack 3\nsample of 1 in stack 6\n");
	assert_contains(facts, "1 of the perf.data's samples never got");
}

TEST(a_sample_may_follow_its_deferred_chain)
{
	FILE_BYTES(file, start_pipe());
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 1, 11, FAKE_WORDS(7, 1, 0x2000));
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 2, 10, FAKE_WORDS(7, 1, 0x1000));
	add_side(&file, PERF_RECORD_EXIT, 0, 3, 11,
		 FAKE_WORDS(fake_pair(11, 1), fake_pair(11, 1), 3));
	add_deferred_sample(&file, 4, 10, 7);
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_contains(buffer_text(&reading.facts), "frame 1000\n");
	assert_null(strstr(buffer_text(&reading.facts), "never got"));
}

/* The sleeping parent's sample keeps both of the child's execs in the queue. */
TEST(a_sample_before_the_first_of_two_execs_gets_no_chain_of_the_new_program)
{
	FILE_BYTES(file, start_pipe());
	add_deferred_sample(&file, 1, 10, 7);
	for (uint64_t time = 10; time <= 20; time += 10) {
		add_deferred_sample(&file, time, 11, time);
		add_side(&file, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, time + 1, 11,
			 fake_with_text(FAKE_WORDS(fake_pair(11, 11)), "new"));
		add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, time + 2, 11,
			 FAKE_WORDS(time, 1, 0x3000));
	}
	add_side(&file, PERF_RECORD_DEFERRED_CHAIN, 0, 30, 10, FAKE_WORDS(7, 1, 0x1000));
	READING(reading, file);
	assert_string_equal(buffer_text(&reading.log), "1 sample 10\n10 sample 11\n20 sample 11\n");
	assert_null(strstr(buffer_text(&reading.facts), "frame 3000"));
}

TEST(a_long_off_cpu_wait_goes_to_its_thread_with_the_ids_in_either_order)
{
	FILE_BYTES(file, start_off_cpu(true));
	add_side(&file, PERF_RECORD_COMM, 0, 0, 0,
		 fake_with_text(FAKE_WORDS(fake_pair(10, 12)), "worker"));
	add_off_cpu_sample(&file, true, fake_pair(12, 10), 20, 600);
	add_off_cpu_sample(&file, true, fake_pair(10, 12), 30, 600);
	READING(reading, file);
	assert_string_equal(buffer_text(&reading.log), "20 sample 12\n30 sample 12\n");
}

TEST(off_cpu_samples_have_their_thread_and_time_in_both_layouts)
{
	for (int is_raw = 0; is_raw < 2; is_raw++) {
		FILE_BYTES(file, write_off_cpu(is_raw));
		READING(reading, file);
		assert_ok(reading.result, &reading.error);
		assert_int_equal(reading.outcome.unread, 0);
		assert_contains(buffer_text(&reading.log),
				"30 exit 10\n5000000000 exit 11\n30 sample 10\n");
		assert_contains(buffer_text(&reading.facts), "sample of 900 in stack");
		assert_true(!is_raw || strstr(buffer_text(&reading.log), "20 sample 10\n"));
		assert_true(!is_raw || strstr(buffer_text(&reading.facts), "sample of 600 in"));
	}
}

TEST(descriptions_in_the_tail_apply_from_the_start)
{
	FILE_BYTES(usual, write_file_form(false));
	FILE_BYTES(with_tail, write_file_form(true));
	READING(expected, usual);
	READING(reading, with_tail);
	assert_contains(buffer_text(&reading.facts), "task 10 app\n");
	assert_string_equal(buffer_text(&reading.facts), buffer_text(&expected.facts));
	assert_string_equal(buffer_text(&reading.log), buffer_text(&expected.log));
}

/* Were it parsed, samples would reach the sink at the end of the first compressed record. */
TEST(a_bomb_in_compressed_records_is_refused_before_it_is_parsed)
{
	FILE_BYTES(plain, {0});
	while (plain.size < 8 << 20)
		add_sample(&plain, 1, 0x1000);
	add_own(&plain, ROUND, 0, FAKE_NOTHING);
	add_own(&plain, ROUND, 0, FAKE_NOTHING);
	uint8_t packed[4096];
	size_t size = ZSTD_compress(packed, sizeof(packed), plain.bytes, plain.size, 1);
	assert_false(ZSTD_isError(size));
	FILE_BYTES(file, start_pipe());
	for (int i = 0; i < 100; i++) {
		struct buffer body = {0};
		buffer_add(&body, packed, size);
		add_own(&file, 81, 0, body);
	}
	READING(reading, file);
	assert_int_equal(reading.result, -E2BIG);
	assert_int_equal(reading.log.size, 0);
}

TEST(records_are_sorted_across_rounds)
{
	FILE_BYTES(file, start_pipe());
	static const uint64_t times[] = {3, 1, 0, 5, 2, 0, 6, 4};
	for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
		if (times[i])
			add_sample(&file, times[i], 0x1000);
		else
			add_own(&file, ROUND, 0, FAKE_NOTHING);
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_false(reading.outcome.cut);
	assert_string_equal(buffer_text(&reading.log), "1 sample 10\n2 sample 10\n3 sample 10\n"
						       "4 sample 10\n5 sample 10\n6 sample 10\n");
	assert_contains(buffer_text(&reading.facts), "source cpu-clock\n");
}

TEST(a_switch_in_is_the_next_pid_of_another_switch)
{
	FILE_BYTES(file, write_switches(UINT64_MAX));
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_string_equal(buffer_text(&reading.log),
			    "10 sleeping 10\n10 switch-in 11\n20 uninterruptible 11\n"
			    "30 switch-in 10\n40 runnable 10\n40 switch-in 11\n"
			    "60 exit 11\n60 switch-in 10\n");
}

TEST(one_process_s_switches_do_not_time_its_waits)
{
	FILE_BYTES(file, write_switches(10));
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_null(strstr(buffer_text(&reading.log), "switch-in"));
	assert_contains(buffer_text(&reading.facts), "source sched:sched_switch\n");
	assert_contains(buffer_text(&reading.facts), "--switch-events");
}

TEST(a_loss_that_perf_tells_twice_counts_once)
{
	FILE_BYTES(file, start_pipe());
	add_sample(&file, 10, 0x1000);
	add_side(&file, PERF_RECORD_LOST, 0, 30, 10, FAKE_WORDS(CLOCK_ID, 5));
	add_side(&file, PERF_RECORD_LOST_SAMPLES, 0, 0, 0, FAKE_WORDS(7));
	READING(reading, file);
	assert_string_equal(buffer_text(&reading.log),
			    "10 sample 10\n10-30 lost 5\n30-30 lost 2\n");
}

TEST(another_kernel_gets_offsets_and_no_names)
{
	FILE_BYTES(file, write_file_form(false));
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_false(reading.outcome.cut);
	const char *facts = buffer_text(&reading.facts);
	assert_contains(facts, "frame 1234\n");
	assert_contains(facts, "Kernel functions have no names");
	assert_null(strstr(facts, "symbol"));
	assert_null(strstr(facts, "ffff"));
}

TEST(an_unfinished_file_gives_its_records)
{
	FILE_BYTES(file, write_file_form(false));
	uint64_t span[2];
	memcpy(span, file.bytes + 40, sizeof(span));
	memset(file.bytes + 48, 0, 8);
	file.size = span[0] + span[1] - 1;
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_true(reading.outcome.cut);
	assert_string_equal(buffer_text(&reading.log), "10 sample 10\n");
}

TEST(events_without_names_still_show_their_types_of_core)
{
	FILE_BYTES(file, start_pipe());
	struct perf_event_attr attr = attr_of(CLOCK_ID);
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = 8ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS;
	add_attr(&file, OFF_CPU_ID, attr);
	READING(reading, file);
	assert_contains(buffer_text(&reading.facts), "source core_pmu8/instructions/\n");
	assert_int_equal(event_name_split("core_pmu8/instructions/").core_type.left,
			 strlen("core_pmu8"));
}

TEST(an_empty_cpu_model_is_not_damage)
{
	FILE_BYTES(file, start_pipe());
	add_own(&file, 80, 0, FAKE_WORDS(8));
	READING(reading, file);
	assert_ok(reading.result, &reading.error);
	assert_int_equal(reading.outcome.unread, 0);
}

TEST(compressed_records_are_one_stream)
{
	FILE_BYTES(file, write_compressed());
	READING(reading, file);
	assert_false(reading.outcome.cut);
	assert_string_equal(buffer_text(&reading.log), "1 sample 10\n2 sample 10\n3 sample 10\n");
}

static void assert_refused(const struct buffer *file, const char *name)
{
	assert_true(perf_data_recognize(file->bytes, file->size));
	READING(reading, *file);
	assert_int_equal(reading.result, -ENOTSUP);
	assert_contains(reading.error.message, name);
}

TEST(what_is_not_supported_is_refused_by_name)
{
	FILE_BYTES(pipe_form, start_pipe());
	add_own(&pipe_form, 70, 0, FAKE_WORDS(1));
	assert_refused(&pipe_form, "AUX trace");
	FILE_BYTES(file, write_file_form(false));
	file.bytes[72 + 18 / 8] |= 1 << 18 % 8;
	assert_refused(&file, "AUX trace");
	FILE_BYTES(one_of_many, write_file_form(false));
	one_of_many.bytes[72 + 24 / 8] |= 1;
	assert_refused(&one_of_many, "name the directory");
	FILE_BYTES(late, start_pipe());
	late.size = 16;
	add_sample(&late, 10, 0x1000);
	add_attr(&late, CLOCK_ID, attr_of(CLOCK_ID));
	assert_refused(&late, "--tail-synthesize");
	FILE_BYTES(swapped, fake_with_text(FAKE_NOTHING, "2ELIFREP"));
	assert_refused(&swapped, "big-endian");
}

static void assert_survives(const struct buffer *file, size_t size)
{
	CLEANUP(reading_deinit) struct reading reading = read_bytes(file->bytes, size);
	assert_int_not_equal(reading.result, -ENOMEM);
	assert_true(reading.result == 0 || *reading.error.message);
}

TEST(every_cut_and_every_changed_byte_gives_a_result_or_a_reason)
{
	struct buffer files[] = {write_file_form(true), write_switches(UINT64_MAX),
				 write_compressed(), write_deferred(), write_off_cpu(true)};
	static const uint8_t changes[] = {0x01, 0x08, 0x80, 0xff};
	for (struct buffer *file = files; file < files + ARRAY_LENGTH(files); file++) {
		for (size_t at = 0; at < file->size; at++) {
			assert_survives(file, at);
			for (size_t i = 0; i < ARRAY_LENGTH(changes); i++) {
				file->bytes[at] ^= changes[i];
				assert_survives(file, file->size);
				file->bytes[at] ^= changes[i];
			}
		}
		buffer_deinit(file);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_waits_for_its_deferred_chain_and_keeps_its_place),
		cmocka_unit_test(a_sample_may_follow_its_deferred_chain),
		cmocka_unit_test(
			a_sample_before_the_first_of_two_execs_gets_no_chain_of_the_new_program),
		cmocka_unit_test(
			a_long_off_cpu_wait_goes_to_its_thread_with_the_ids_in_either_order),
		cmocka_unit_test(off_cpu_samples_have_their_thread_and_time_in_both_layouts),
		cmocka_unit_test(descriptions_in_the_tail_apply_from_the_start),
		cmocka_unit_test(a_bomb_in_compressed_records_is_refused_before_it_is_parsed),
		cmocka_unit_test(records_are_sorted_across_rounds),
		cmocka_unit_test(a_switch_in_is_the_next_pid_of_another_switch),
		cmocka_unit_test(one_process_s_switches_do_not_time_its_waits),
		cmocka_unit_test(a_loss_that_perf_tells_twice_counts_once),
		cmocka_unit_test(another_kernel_gets_offsets_and_no_names),
		cmocka_unit_test(an_unfinished_file_gives_its_records),
		cmocka_unit_test(events_without_names_still_show_their_types_of_core),
		cmocka_unit_test(an_empty_cpu_model_is_not_damage),
		cmocka_unit_test(compressed_records_are_one_stream),
		cmocka_unit_test(what_is_not_supported_is_refused_by_name),
		cmocka_unit_test(every_cut_and_every_changed_byte_gives_a_result_or_a_reason),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
