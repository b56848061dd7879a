#include "tests/support/perf_data_file.h"

#include <inttypes.h>
#include <zstd.h>

#include "tests/support/unit.h"

static const char switch_format[] =
	"name: sched_switch\nID: 316\nformat:\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:int prev_state;\toffset:8;\tsize:4;\tsigned:1;\n"
	"\tfield:pid_t next_pid;\toffset:12;\tsize:4;\tsigned:1;\n\n"
	"print fmt: \"%s\", __print_flags(REC->prev_state, \"|\", { 1, \"S\" }, { 2, \"D\" }, "
	"{ 16, \"X\" })\n";

void reading_deinit(struct reading *reading)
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

struct reading read_bytes(const void *bytes, size_t size)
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

void add_own(struct buffer *file, uint32_t type, uint16_t misc, struct buffer body)
{
	struct perf_event_header head = {type, misc, (uint16_t)(sizeof(head) + body.size)};
	buffer_add(file, &head, sizeof(head));
	buffer_add(file, body.bytes, body.size);
	buffer_deinit(&body);
}

void add_side(struct buffer *file, uint32_t type, uint16_t misc, uint64_t time, uint32_t tid,
	      struct buffer body)
{
	const uint64_t trailer[] = {fake_pair(tid, tid), time, 0, CLOCK_ID};
	buffer_add(&body, trailer, sizeof(trailer));
	add_own(file, type, misc, body);
}

struct perf_event_attr attr_of(uint64_t id)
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

void add_attr(struct buffer *file, uint64_t id, struct perf_event_attr attr)
{
	struct buffer body = {0};
	buffer_add(&body, &attr, sizeof(attr));
	buffer_add_u64(&body, id);
	add_own(file, 64, 0, body);
}

struct buffer start_pipe(void)
{
	struct buffer file = {0};
	buffer_add_text(&file, "PERFILE2");
	buffer_add_u64(&file, 16);
	add_attr(&file, CLOCK_ID, attr_of(CLOCK_ID));
	return file;
}

void add_sample(struct buffer *file, uint64_t time, uint64_t address)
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

struct buffer write_switches(uint64_t target)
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

struct buffer write_file_form(bool in_tail)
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

struct buffer write_compressed(void)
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

void add_deferred_sample(struct buffer *file, uint64_t time, uint32_t tid, uint64_t cookie)
{
	add_own(file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
		FAKE_WORDS(CLOCK_ID, fake_pair(tid, tid), time, 0, 4, PERF_CONTEXT_KERNEL,
			   KERNEL_TEXT, USER_DEFERRED, cookie));
}

struct buffer write_deferred(void)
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

void add_off_cpu_sample(struct buffer *file, bool is_raw, uint64_t ids, uint64_t time, uint64_t ns)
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

struct buffer start_off_cpu(bool is_raw)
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

struct buffer write_off_cpu(bool is_raw)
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
