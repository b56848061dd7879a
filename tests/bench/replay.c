/*
 * Usage: replay TAPE CPUS PASSES same|fresh
 *
 * Plays the kernel of a large machine. Each CPU runs a copy of the tape's busiest process, from a
 * different point of the tape, and fills a ring of the size that the recorder would choose. The
 * recorder's own code drains, unwinds, names, encodes and compresses.
 *
 * In a pass, the CPUs together play each sample once. With "same", later passes find their stacks
 * known, as when all CPUs do one job. With "fresh", each pass begins a segment, and so has to
 * intern and name everything again. Prints the figures as JSON.
 */
#include <sys/mman.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/units.h"
#include "capture/capture.h"
#include "record/events/rings.h"
#include "record/names/names.h"
#include "record/output/stream.h"
#include "tests/bench/tape.h"
#include "unwind/registers.h"

#define MACHINE_MEMORY (256ULL << 30)

enum {
	RATE = 999,
	FIRST_PID = 1 << 23, /* above any real one */
	CONTROL_SIZE = 4096,
	WAKE_DIVISOR = 4,
	/* In a sample, after the header and the event's id. */
	TASK_WORD = 2,
	TIME_WORD = 3,
};

struct replay {
	struct buffer tape;
	VECTOR(const struct tape_entry *) samples;
	VECTOR(struct perf_record) mappings;
	uint32_t event;

	uint32_t cpus;
	struct ring_sizes sizes;
	VECTOR(struct perf_event_mmap_page *) rings;
	uint64_t now;
	uint64_t cut_at;

	struct output *output;
	struct stream stream;
	struct names *names;
	struct capture *capture;
	uint64_t draining; /* CPU time */
};

static int discard(void *context UNUSED, const struct output_chunk *chunk UNUSED,
		   struct error *error UNUSED)
{
	return 0;
}

static int create_pipeline(struct replay *replay, struct error *error)
{
	TRY(output_create(&replay->output, (struct output_stage){.take = discard}, error));
	TRY(stream_init(&replay->stream, replay->output, (struct stream_limits){0}, error));
	replay->names = names_create(&replay->stream.sink);
	if (!replay->names)
		return error_no_memory(error);
	struct capture_settings settings = {
		.sink = &replay->stream.sink,
		.host = names_host(replay->names),
		.machine = UNWIND_HOST_MACHINE,
	};
	TRY(capture_create(&settings, &replay->capture, error));
	struct event source = {
		.type = EVENT_SOURCE,
		.source = {.name = "cpu-clock",
			   .unit = UNIT_NANOSECONDS,
			   .period = NS_PER_S / RATE},
	};
	return capture_declare(replay->capture, &source, error);
}

static const struct perf_event_header *header_of(const struct tape_entry *entry)
{
	return (const struct perf_event_header *)(entry + 1);
}

static uint32_t pid_of(const struct tape_entry *sample)
{
	return (uint32_t)((const uint64_t *)header_of(sample))[TASK_WORD];
}

static int compare_times(const void *left, const void *right)
{
	const struct tape_entry *const *a = left, *const *b = right;
	return COMPARE(((const uint64_t *)header_of(*a))[TIME_WORD],
		       ((const uint64_t *)header_of(*b))[TIME_WORD]);
}

static int load_tape(struct replay *replay, const char *path, struct error *error)
{
	if (file_read(path, UINT32_MAX, &replay->tape) < 0)
		return error_set(error, EIO, "cannot read %s", path);
	struct cursor tape = cursor_over(replay->tape.bytes, replay->tape.size);
	const struct tape_header *header = cursor_bytes(&tape, sizeof(*header));
	if (!header)
		return error_set(error, EINVAL, "%s is empty", path);
	CLEANUP(perf_decoder_deinit) struct perf_decoder decoder = {0};
	uint32_t tracking;
	TRY(perf_decoder_add_event(&decoder, &header->tracking, &tracking));
	TRY(capture_add_event(replay->capture, &(struct capture_event){.attr = &header->tracking},
			      &tracking, error));
	struct capture_event samples = {.attr = &header->samples, .role = CAPTURE_SAMPLES};
	TRY(capture_add_event(replay->capture, &samples, &replay->event, error));

	for (const struct tape_entry *entry;
	     (entry = cursor_bytes(&tape, sizeof(*entry))) && cursor_bytes(&tape, entry->kept);) {
		struct perf_record record;
		if (header_of(entry)->type == PERF_RECORD_SAMPLE)
			TRY(vector_append(&replay->samples, entry));
		else if (perf_decode(&decoder, tracking, header_of(entry), entry->kept, &record))
			TRY(vector_append(&replay->mappings, record));
	}
	if (replay->samples.count < replay->cpus)
		return error_set(error, EINVAL, "%s has too few samples", path);
	vector_sort(&replay->samples, compare_times);
	return 0;
}

/* The busiest is taken to be the one that has the middle sample. */
static uint32_t keep_busiest_process(struct replay *replay)
{
	uint32_t pid = pid_of(replay->samples.items[replay->samples.count / 2]);
	size_t kept = 0;
	vector_for_each(sample, &replay->samples)
		if (pid_of(*sample) == pid)
			replay->samples.items[kept++] = *sample;
	replay->samples.count = kept;
	return pid;
}

static int add_cpu(struct replay *replay, uint32_t cpu, uint32_t taped_pid, struct error *error)
{
	struct capture_ring ring = {
		.size = CONTROL_SIZE + replay->sizes.heavy,
		.cpu = cpu,
		.event = replay->event,
		.loss = LOSS_STACKS,
	};
	ring.memory = mmap(NULL, ring.size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (ring.memory == MAP_FAILED)
		return error_no_memory(error);
	struct perf_event_mmap_page *control = ring.memory;
	control->data_offset = CONTROL_SIZE;
	control->data_size = replay->sizes.heavy;
	TRY(vector_append(&replay->rings, control));
	uint32_t number, pid = FIRST_PID + cpu;
	TRY(capture_add_ring(replay->capture, &ring, &number, error));

	struct capture_seed seed = {pid, pid, "replayed", TASK_UNKNOWN, replay->now};
	TRY(capture_seed_thread(replay->capture, &seed, error));
	vector_for_each(record, &replay->mappings)
		if (record->pid == taped_pid)
			TRY(capture_seed_mapping(replay->capture, pid, &record->mapping, error));
	return 0;
}

static void write_bytes(struct perf_event_mmap_page *ring, uint64_t offset, const void *bytes,
			size_t size)
{
	uint8_t *data = (uint8_t *)ring + ring->data_offset;
	uint64_t at = (ring->data_head + offset) % ring->data_size;
	size_t first = MIN(size, ring->data_size - at);
	memcpy(data + at, bytes, first);
	memcpy(data, (const uint8_t *)bytes + first, size - first);
}

static void write_sample(struct perf_event_mmap_page *ring, const struct tape_entry *sample,
			 uint64_t pid, uint64_t time)
{
	const size_t word = sizeof(uint64_t), size = header_of(sample)->size;
	write_bytes(ring, 0, header_of(sample), sample->kept);
	write_bytes(ring, TASK_WORD * word, &(uint64_t){pid << 32 | pid}, word);
	write_bytes(ring, TIME_WORD * word, &time, word);
	write_bytes(ring, size - word, &sample->last_word, word);
	ring->data_head += size;
}

/* What the recorder's loop does when a ring wakes it. */
static int drain(struct replay *replay, bool ends_segment, struct error *error)
{
	uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
	TRY(capture_drain(replay->capture, replay->now, error));
	TRY(names_poll(replay->names, replay->now, error));
	if (ends_segment || replay->now - replay->cut_at >= NS_PER_S ||
	    stream_chunk_is_large(&replay->stream)) {
		TRY(capture_mark(replay->capture, replay->now, error));
		TRY(stream_cut(&replay->stream, error));
		replay->cut_at = replay->now;
	}
	if (ends_segment)
		TRY(capture_start_segment(replay->capture, replay->now, error));
	replay->draining += clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
	return 0;
}

static int play(struct replay *replay, uint64_t passes, bool fresh, struct error *error)
{
	const uint64_t period = NS_PER_S / RATE, ticks = replay->samples.count / replay->cpus;
	for (uint64_t tick = 0; tick < passes * ticks; tick++) {
		for (uint32_t cpu = 0; cpu < replay->cpus; cpu++)
			write_sample(
				replay->rings.items[cpu],
				replay->samples.items[(cpu * ticks + tick) % replay->samples.count],
				FIRST_PID + cpu, replay->now + cpu * period / replay->cpus);
		replay->now += period;
		const struct perf_event_mmap_page *ring = replay->rings.items[0];
		bool ends_pass = (tick + 1) % ticks == 0;
		if (ends_pass ||
		    ring->data_head - ring->data_tail >= ring->data_size / WAKE_DIVISOR)
			TRY(drain(replay, ends_pass && fresh, error));
	}
	return 0;
}

/* `others` is the CPU time of the threads that compress and that read the kernel's names. */
static int report(struct replay *replay, struct error *error)
{
	TRY(names_finish(replay->names, error));
	TRY(capture_finish(replay->capture, replay->now, error));
	TRY(stream_cut(&replay->stream, error));
	output_close(replay->output);
	struct output_status status = {0};
	for (; !status.ended; usleep(1000))
		TRY(output_check(replay->output, &status, error));
	uint64_t others =
		clock_read(CLOCK_PROCESS_CPUTIME_ID) - clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct capture_counts counts = capture_counts(replay->capture);
	printf("{\"samples\": %llu, \"complete\": %llu, \"bytes\": %llu, \"ring_bytes\": %llu, "
	       "\"draining\": %f, \"others\": %f}\n",
	       (unsigned long long)counts.samples, (unsigned long long)counts.complete_stacks,
	       (unsigned long long)status.written,
	       (unsigned long long)(replay->sizes.heavy + replay->sizes.light) * replay->cpus,
	       (double)replay->draining / NS_PER_S, (double)others / NS_PER_S);
	return 0;
}

static int run(struct replay *replay, char **arguments, struct error *error)
{
	replay->cpus = (uint32_t)MAX(strtoul(arguments[1], NULL, 10), 1);
	replay->sizes = rings_choose_sizes(replay->cpus, RATE, MACHINE_MEMORY);
	replay->now = replay->cut_at = clock_now();
	TRY(create_pipeline(replay, error));
	TRY(load_tape(replay, arguments[0], error));
	TRY(capture_start_segment(replay->capture, replay->now, error));
	uint32_t pid = keep_busiest_process(replay);
	for (uint32_t cpu = 0; cpu < replay->cpus; cpu++)
		TRY(add_cpu(replay, cpu, pid, error));
	TRY(play(replay, strtoull(arguments[2], NULL, 10), !strcmp(arguments[3], "fresh"), error));
	return report(replay, error);
}

int main(int argc, char **argv)
{
	static struct replay replay;
	if (argc != 5)
		errx(2, "usage: replay TAPE CPUS PASSES same|fresh");
	struct error error = {0};
	return tape_exit_status(run(&replay, argv + 1, &error), &error);
}
