#include "lib/import/perf_data/replay.h"

#include "base/units.h"
#include "lib/import/perf_data/describe.h"

#define MISC_LOST_TO_FILTER (1U << 15)

enum {
	CHECKSUM_BYTES_MAX = 1 << 30,
	SUMS_BYTES_MAX = 256 << 20,
};

static int set_up(struct replay *replay, struct error *error)
{
	const struct perf_header *header = replay->header;
	const struct import_options *options = replay->options;
	replay->modules.finder = (struct finder){
		.header = header,
		.search = {options->symfs, options->debug_dirs, options->debug_dir_count,
			   CHECKSUM_BYTES_MAX},
		.sink = replay->sink,
	};
	const struct perf_event_attr *first = &header->events.items[0].attr;
	vector_for_each(event, &header->events)
		replay->has_off_cpu |= header_event_is_off_cpu(event);
	replay->deferred.decoder = &header->decoder;
	struct capture_settings settings = {
		.sink = replay->sink,
		.host = modules_host(&replay->modules),
		.machine = describe_machine(header),
		.chain_max = first->sample_max_stack,
		.keeps_exited = replay->has_off_cpu,
	};
	replay->untimed = !(first->sample_type & PERF_SAMPLE_TIME);
	TRY(capture_create(&settings, &replay->capture, error));
	TRY(describe_header(replay->capture, header, error));
	return describe_events(replay->capture, header, error);
}

static int start(struct replay *replay, uint64_t time, struct error *error)
{
	return capture_started(replay->capture)
		       ? 0
		       : capture_start_segment(replay->capture, time, error);
}

/*
 * The kernel reports a loss only when it ends, so it is taken to start at the previous record of
 * the same ring. A ring is identified by its CPU, or else by an event that writes to it.
 */
static int date_loss(struct replay *replay, struct perf_record *record)
{
	uint64_t ring = record->cpu == PERF_NO_CPU ? ~record->stream : record->cpu;
	const uint32_t *known = id_map_find(&replay->rings, ring);
	uint32_t index = known ? *known : (uint32_t)replay->last_seen.count;
	if (!known) {
		TRY(vector_append(&replay->last_seen, replay->latest));
		TRY(id_map_set(&replay->rings, ring, index));
	}
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES) {
		record->loss.until = record->time;
		record->loss.since = MIN(replay->last_seen.items[index], record->time);
		replay->lost_told += record->loss.count;
	}
	replay->last_seen.items[index] = record->time;
	return 0;
}

/* Gives 1 for a record that capture must not see. Records that perf synthesized have no time. */
static int intercept(struct replay *replay, const struct perf_record *record)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (mode == PERF_RECORD_MISC_KERNEL)
			TRY(recorded_kernel_map(&replay->modules.kernel, &replay->modules.finder,
						&record->mapping));
		return mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_RECORD_FORK:
		/* The thread was there already. Its name and its mappings follow. */
		return !record->time;
	case PERF_RECORD_LOST_SAMPLES:
		if (record->misc & MISC_LOST_TO_FILTER)
			return 1;
		replay->lost_counted += record->time ? 0 : record->loss.count;
		return !record->time;
	default:
		return 0;
	}
}

static bool is_off_cpu(const struct replay *replay, const struct perf_record *record)
{
	return replay->has_off_cpu && record->type == PERF_RECORD_SAMPLE &&
	       header_event_is_off_cpu(&replay->header->events.items[record->event]);
}

/*
 * Newer versions of perf put a wait's thread and stack in the raw field. Their BPF program, which
 * writes the long waits, has the pid and the tid in the opposite order to perf itself. Only the
 * known threads can tell the two orders apart.
 */
static bool decode_raw_wait(const struct replay *replay, struct perf_record *record)
{
	if (!perf_decode_off_cpu(record))
		return false;
	uint32_t first = record->pid, second = record->tid;
	if (capture_has_thread(replay->capture, second, first)) {
		record->pid = second;
		record->tid = first;
	}
	return true;
}

static int take_record(void *context, struct perf_record *record, struct error *error)
{
	struct replay *replay = context;
	int intercepted = intercept(replay, record);
	if (intercepted)
		return MIN(intercepted, 0);
	bool is_wait = is_off_cpu(replay, record);
	if (is_wait && record->sample.raw && !decode_raw_wait(replay, record)) {
		replay->header->unread++;
		return 0;
	}
	bool is_sum = is_wait && record->time > INT64_MAX;
	if (replay->untimed || !record->time || record->time > INT64_MAX)
		record->time = replay->latest;
	if (record->time || record->type == PERF_RECORD_SAMPLE)
		TRY(start(replay, record->time, error));
	if (is_sum) {
		record->cpu = PERF_NO_CPU;
		return capture_take_late_sample(replay->capture, record, error);
	}
	TRY(date_loss(replay, record));
	replay->latest = MAX(replay->latest, record->time);
	return capture_take(replay->capture, record, error);
}

int replay_take(void *context, struct cursor bytes, struct error *error)
{
	struct replay *replay = context;
	struct perf_record record;
	if (!replay->capture)
		TRY(set_up(replay, error));
	if (!perf_decode(&replay->header->decoder, PERF_ANY_EVENT, bytes.at, bytes.left, &record)) {
		replay->header->unread++;
		return 0;
	}
	if (record.time > INT64_MAX && is_off_cpu(replay, &record) &&
	    replay->sums.size < SUMS_BYTES_MAX) {
		buffer_add(&replay->sums, bytes.at, bytes.left);
		return buffer_status(&replay->sums);
	}
	if (likely(!deferred_must_queue(&replay->deferred, &record)))
		return take_record(replay, &record, error);
	TRY(deferred_add(&replay->deferred, &record, bytes));
	return deferred_drain(&replay->deferred, false, take_record, replay, error);
}

/* They are taken last, when every thread and mapping that they may refer to is known. */
static int take_sums(struct replay *replay, struct error *error)
{
	struct perf_event_header head;
	for (size_t at = 0; at < replay->sums.size; at += head.size) {
		struct perf_record record;
		memcpy(&head, replay->sums.bytes + at, sizeof(head));
		if (perf_decode(&replay->header->decoder, PERF_ANY_EVENT, replay->sums.bytes + at,
				head.size, &record))
			TRY(take_record(replay, &record, error));
	}
	return 0;
}

static int note_count(struct replay *replay, uint64_t count, const char *rest, struct error *error)
{
	char text[160];
	(void)snprintf(text, sizeof(text), "%s of the perf.data's %s", units_count(count).text,
		       rest);
	return count ? capture_note(replay->capture, text, error) : 0;
}

/* The kernel writes no record for a loss at the very end, so only the events' counts show it. */
static int report_last_loss(struct replay *replay, struct error *error)
{
	if (replay->lost_counted <= replay->lost_told)
		return 0;
	struct perf_record record = {
		.type = PERF_RECORD_LOST_SAMPLES,
		.cpu = PERF_NO_CPU,
		.time = replay->latest,
		.loss = {.count = replay->lost_counted - replay->lost_told,
			 .since = replay->latest,
			 .until = replay->latest},
	};
	return capture_take(replay->capture, &record, error);
}

int replay_finish(struct replay *replay, struct import_outcome *outcome, bool disordered,
		  struct error *error)
{
	if (!replay->capture)
		TRY(set_up(replay, error));
	struct capture *capture = replay->capture;
	TRY(deferred_drain(&replay->deferred, true, take_record, replay, error));
	TRY(take_sums(replay, error));
	TRY(start(replay, replay->latest, error));
	TRY(report_last_loss(replay, error));
	TRY(generated_name(&replay->modules.generated, &replay->modules.finder, error));
	if (disordered)
		TRY(capture_note(
			capture,
			"The perf.data has rounds too large to sort, so some records were taken out of order; record with a smaller -m.",
			error));
	outcome->unread = replay->header->unread;
	TRY(note_count(replay, outcome->unread, "records could not be read.", error));
	TRY(note_count(replay, replay->deferred.missing,
		       "samples never got their deferred call chains, and are truncated.", error));
	return outcome->cut ? capture_mark(capture, replay->latest, error)
			    : capture_finish(capture, replay->latest, error);
}

void replay_deinit(struct replay *replay)
{
	capture_destroy(replay->capture);
	deferred_deinit(&replay->deferred);
	buffer_deinit(&replay->sums);
	modules_deinit(&replay->modules);
	id_map_deinit(&replay->rings);
	vector_deinit(&replay->last_seen);
}
