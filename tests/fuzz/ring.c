/*
 * Records through the rings, the merge, the capture and the unwinder, to a file that must read back
 * with no damage. The input is a list of steps: a byte, and for a record its length in words and
 * those words. Every mapped file is the seeds' workload. The input is also the live process's
 * memory, once at each multiple of MEMORY_STRIDE.
 */
#include <fcntl.h>

#include "capture/probe.h"
#include "format/reader.h"
#include "format/writer.h"
#include "object/object.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/fake_kernel.h"

#define KERNEL_TEXT 0xffffffff81000000ULL
#define CHAIN_TYPE (FAKE_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN)
#define STACK_TYPE (CHAIN_TYPE | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define SCHED_FORMAT(name, fields)                                             \
	"name: " name "\nID: 1\nformat:\n"                                     \
	"\tfield:unsigned char common_flags;\toffset:0;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n" fields "\nprint fmt: \"\"\n"
#define SCHED_FIELD(name, offset) "\tfield:int " name ";\toffset:" #offset ";\tsize:4;\tsigned:1;\n"

enum {
	RING_SIZE = 4096,
	STEP_NS = 1000,
	MEMORY_STRIDE = 0x1000,
	MEMORY_END = 0x20000,
	PC_REGISTER = 8, /* in a sample on x86-64 */
};

enum step {
	STEP_LIGHT_RECORD,
	STEP_HEAVY_RECORD,
	STEP_DRAIN,
	STEP_SEGMENT,
	STEP_SUBSAMPLE,
	STEP_COUNT,
};

enum event_id {
	ID_TRACKING,
	ID_SAMPLES,
	ID_GROUP,
	ID_SWITCHES,
	ID_SUBSAMPLED,
	ID_WAKINGS,
};

static const struct {
	enum capture_role role;
	uint64_t sample_type;
	const char *format;
} events[] = {
	[ID_TRACKING] = {CAPTURE_TRACKING, FAKE_SAMPLE_TYPE, NULL},
	[ID_SAMPLES] = {CAPTURE_SAMPLES, STACK_TYPE, NULL},
	[ID_GROUP] = {CAPTURE_SAMPLES, FAKE_SAMPLE_TYPE | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ,
		      NULL},
	[ID_SWITCHES] = {CAPTURE_SWITCHES, CHAIN_TYPE | PERF_SAMPLE_RAW,
			 SCHED_FORMAT("sched_switch",
				      SCHED_FIELD("prev_pid", 8) SCHED_FIELD("prev_state", 12))},
	[ID_SUBSAMPLED] = {CAPTURE_SUBSAMPLED, CHAIN_TYPE, NULL},
	[ID_WAKINGS] = {CAPTURE_ALL_WAKINGS, CHAIN_TYPE | PERF_SAMPLE_RAW,
			SCHED_FORMAT("sched_waking", SCHED_FIELD("pid", 8))},
};

struct machine {
	struct capture *capture;
	struct fake_ring rings[2];
	struct capture_module kernel;
	struct error error;
	struct cursor memory;
	uint64_t now;
};

static const struct machine *running;

static uint64_t read_clock(void)
{
	return running->now;
}

static size_t read_memory(void *context UNUSED, uint32_t tid UNUSED, uint64_t address, void *bytes,
			  size_t size)
{
	struct cursor memory = running->memory;
	size_t offset = address % MEMORY_STRIDE;
	if (address >= MEMORY_END || offset >= memory.left)
		return 0;
	size = MIN(size, memory.left - offset);
	memcpy(bytes, memory.at + offset, size);
	return size;
}

static struct object *workload(void)
{
	static struct object *object;
	struct error error;
	if (!object)
		REQUIRE(object_open_fd(open("workload", O_RDONLY | O_CLOEXEC), &object, &error) ==
			0);
	return object;
}

static int map(void *context UNUSED, const struct capture_mapper *mapper UNUSED,
	       const struct perf_mapping *mapping, struct capture_module **module, uint64_t *bias,
	       struct error *error UNUSED)
{
	bool jit = strcmp(mapping->path, "//anon") == 0;
	*module = calloc(1, sizeof(**module));
	REQUIRE(*module);
	(*module)->identity =
		(struct event_module){.kind = jit ? MODULE_JIT : MODULE_PROGRAM, .path = "/app"};
	(*module)->object = jit ? NULL : workload();
	*bias = mapping->start - mapping->offset;
	return 0;
}

static void unmap(void *context UNUSED, struct capture_module *module)
{
	capture_module_deinit(module);
	free(module);
}

static int locate_kernel(void *context, uint64_t address, struct capture_kernel_place *place,
			 struct error *error UNUSED)
{
	if (address >= KERNEL_TEXT)
		*place = (struct capture_kernel_place){&((struct machine *)context)->kernel,
						       address - KERNEL_TEXT};
	return 0;
}

static int pass_frame(void *context UNUSED, struct capture_module *module UNUSED,
		      uint64_t address UNUSED, struct error *error UNUSED)
{
	return 0;
}

static int pass_segment(void *context UNUSED, struct error *error UNUSED)
{
	return 0;
}

static int pass_event(void *context UNUSED, const struct event *event UNUSED,
		      struct error *error UNUSED)
{
	return 0;
}

static int set_up(struct machine *machine, const struct event_sink *sink, bool pid_namespace)
{
	struct error *error = &machine->error;
	struct capture_settings settings = {
		.sink = sink,
		.host = {map, unmap, locate_kernel, pass_frame, pass_segment,
			 .read_memory = read_memory, .now = read_clock, .context = machine},
		.machine = EM_X86_64,
		.pid_namespace = pid_namespace,
	};
	machine->kernel.identity = (struct event_module){.kind = MODULE_KERNEL, .path = "kernel"};
	TRY(capture_create(&settings, &machine->capture, error));
	uint32_t number;
	for (size_t id = 0; id < ARRAY_LENGTH(events); id++) {
		struct perf_event_attr attr = {.sample_type = events[id].sample_type,
					       .read_format = PERF_FORMAT_GROUP,
					       .sample_regs_user = unwind_perf_mask(EM_X86_64),
					       .sample_id_all = 1,
					       .context_switch = id == ID_TRACKING};
		struct capture_event event = {&attr, events[id].role, 0, events[id].format};
		TRY(capture_add_event(machine->capture, &event, &number, error));
		TRY(capture_add_id(machine->capture, number, id + 1, error));
	}
	for (int heavy = 0; heavy < 2; heavy++) {
		struct fake_ring *fake = &machine->rings[heavy];
		fake_ring_init(fake, RING_SIZE);
		struct capture_ring ring = {fake->control, fake->mapped, 0, PERF_ANY_EVENT,
					    heavy ? LOSS_STACKS : LOSS_TIMING};
		TRY(capture_add_ring(machine->capture, &ring, &number, error));
	}
	struct event source = {.type = EVENT_SOURCE, .source.name = "cpu-clock"};
	TRY(capture_declare(machine->capture, &source, error));
	return capture_start_segment(machine->capture, 1, error);
}

static int take_step(struct machine *machine, struct cursor *in)
{
	uint8_t byte = cursor_u8(in);
	enum step step = byte % STEP_COUNT;
	if (step <= STEP_HEAVY_RECORD) {
		struct cursor record = cursor_slice(in, cursor_u8(in) * sizeof(uint64_t));
		fake_ring_put(&machine->rings[step], record.at, record.left);
		return 0;
	}
	machine->now += STEP_NS;
	TRY(capture_drain(machine->capture, machine->now, &machine->error));
	if (step == STEP_SUBSAMPLE)
		capture_set_subsampling(machine->capture, byte & 1, machine->now);
	return step == STEP_SEGMENT
		       ? capture_start_segment(machine->capture, machine->now, &machine->error)
		       : capture_mark(machine->capture, machine->now, &machine->error);
}

static void read_back(const char *bytes, size_t size)
{
	static const struct event_sink sink = {.take = pass_event, .context = NULL};
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(&sink);
	struct format_outcome outcome;
	struct error error;
	REQUIRE(format_reader_feed(reader, bytes, size, &error) == 0);
	REQUIRE(format_reader_finish(reader, &outcome, &error) == 0);
	REQUIRE(!outcome.cut && !outcome.damaged_spans);
}

void fuzz_ring(struct cursor in)
{
	AUTO_FREE char *bytes = NULL;
	size_t size;
	AUTO_FCLOSE FILE *file = open_memstream(&bytes, &size);
	CLEANUP(format_writer_destroyp) struct format_writer *writer = format_writer_create(file);
	struct machine machine = {.memory = in};
	running = &machine;
	REQUIRE(set_up(&machine, format_writer_sink(writer), cursor_u8(&in) & 1) == 0);
	while (in.left)
		REQUIRE(take_step(&machine, &in) == 0);
	REQUIRE(capture_settle_ring(machine.capture, 1, 3, &machine.error) == 0);
	REQUIRE(capture_finish(machine.capture, machine.now + 1, &machine.error) == 0);
	REQUIRE(format_writer_flush(writer, &machine.error) == 0);
	capture_destroy(machine.capture);
	fake_ring_deinit(&machine.rings[0]);
	fake_ring_deinit(&machine.rings[1]);
	read_back(bytes, size);
}

static void add_record(struct buffer *seed, uint32_t type, uint16_t misc, enum event_id id,
		       struct buffer fields)
{
	struct fake_ring ring;
	fake_ring_init(&ring, RING_SIZE);
	fake_ring_write(&ring, type, misc, (struct fake_origin){id + 1, 10, 10, seed->size},
			fields);
	buffer_add_u8(seed, id == ID_TRACKING ? STEP_LIGHT_RECORD : STEP_HEAVY_RECORD);
	buffer_add_u8(seed, (uint8_t)(ring.control->data_head / sizeof(uint64_t)));
	buffer_add(seed, (char *)ring.control + ring.control->data_offset, ring.control->data_head);
	fake_ring_deinit(&ring);
}

static struct buffer sample_with_stack(void)
{
	struct buffer fields = FAKE_WORDS(4, PERF_CONTEXT_KERNEL, KERNEL_TEXT + 9,
					  PERF_CONTEXT_USER, 0x1100, PERF_SAMPLE_REGS_ABI_64);
	for (int i = __builtin_popcountll(unwind_perf_mask(EM_X86_64)); i; i--)
		buffer_add_u64(&fields, 0x1100);
	static const uint64_t stack[] = {32, 0x1110, 0x1120, 0x9000, 0x1060, 32};
	buffer_add(&fields, stack, sizeof(stack));
	return fields;
}

/* Two frames of generated code, with frame pointers, under the entry. `size` bytes are copied. */
static struct buffer sample_in_jit(uint64_t sp, uint64_t size)
{
	const uint64_t entry_return = object_entry(workload()) + 33; /* in glibc's _start */
	struct buffer fields = FAKE_WORDS(0, PERF_SAMPLE_REGS_ABI_64);
	for (int i = 0; i < __builtin_popcountll(unwind_perf_mask(EM_X86_64)); i++)
		buffer_add_u64(&fields, i == PC_REGISTER ? 0x9020 : sp);
	const uint64_t stack[] = {32, sp + 16, 0x9040, 0, entry_return, size};
	buffer_add(&fields, stack, sizeof(stack));
	return fields;
}

/* Cut and whole stacks in turn. Their sp is where the live memory has the second one's bytes. */
static void add_deep_samples(struct buffer *seed)
{
	size_t start = seed->size;
	add_record(seed, PERF_RECORD_SAMPLE, 0, ID_SAMPLES, sample_in_jit(MEMORY_END, 16));
	size_t to_stack = seed->size - start - 5 * sizeof(uint64_t);
	while ((seed->size + to_stack) % sizeof(uint64_t))
		buffer_add_u8(seed, STEP_DRAIN);
	uint64_t sp = MEMORY_END / 2 + seed->size + to_stack;
	for (int i = 0; i < 4; i++)
		add_record(seed, PERF_RECORD_SAMPLE, 0, ID_SAMPLES,
			   sample_in_jit(sp, i == 2 ? 32 : 16));
}

void seed_ring(struct cursor ignored UNUSED, struct buffer *seed)
{
	const uint64_t task = fake_pair(10, 10), child = fake_pair(11, 10);
	buffer_add_u8(seed, 0);
	add_record(seed, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, ID_TRACKING,
		   fake_with_text(FAKE_WORDS(task), "app"));
	add_record(seed, PERF_RECORD_MMAP2, 0, ID_TRACKING,
		   fake_with_text(FAKE_WORDS(task, 0x1000, 0x2000, 0x1000, 0, 0, 0, 5), "/app"));
	add_record(seed, PERF_RECORD_MMAP, 0, ID_TRACKING,
		   fake_with_text(FAKE_WORDS(task, 0x9000, 0x1000, 0), "//anon"));
	add_record(seed, PERF_RECORD_FORK, 0, ID_TRACKING, FAKE_WORDS(child, child, 1));
	add_record(seed, PERF_RECORD_SAMPLE, 0, ID_SAMPLES, sample_with_stack());
	add_deep_samples(seed);
	add_record(seed, PERF_RECORD_SAMPLE, 0, ID_GROUP, FAKE_WORDS(1000, 2, 7, 8));
	buffer_add_u8(seed, STEP_DRAIN);
	for (enum event_id id = ID_SWITCHES; id <= ID_WAKINGS; id++)
		add_record(seed, PERF_RECORD_SAMPLE, 0, id,
			   FAKE_WORDS(2, PERF_CONTEXT_USER, 0x1100, 20, task, 1));
	add_record(seed, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, ID_TRACKING,
		   FAKE_NOTHING);
	buffer_add_u8(seed, STEP_SEGMENT);
	add_record(seed, PERF_RECORD_SWITCH, 0, ID_TRACKING, FAKE_NOTHING);
	add_record(seed, PERF_RECORD_THROTTLE, 0, ID_SAMPLES, FAKE_WORDS(1, 2, 2));
	add_record(seed, PERF_RECORD_LOST, 0, ID_SAMPLES, FAKE_WORDS(2, 5));
	add_record(seed, PERF_RECORD_EXIT, 0, ID_TRACKING, FAKE_WORDS(task, task, 1));
	buffer_add_u8(seed, STEP_SUBSAMPLE);
}
