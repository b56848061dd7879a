#include "perf/decoder.h"

#include "base/cursor.h"

/* Newer than the oldest kernel headers that we build with. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)
#define MISC_MMAP_BUILD_ID (1U << 14)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define WORD sizeof(uint64_t)
#define BUILD_ID_ROOM 20

/* The fields at the end of a record that is not a sample, in their order. */
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define AFTER_TIME (PERF_SAMPLE_ID | AFTER_ID)
#define TRAILER (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | AFTER_TIME)
/* The fields at the start of a sample. */
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)

static uint8_t count_bits(uint64_t bits)
{
	return (uint8_t)__builtin_popcountll(bits);
}

static struct perf_field field_between(const struct perf_event_attr *attr, uint64_t before,
				       uint64_t after)
{
	return (struct perf_field){
		.in_sample = 1 + count_bits(attr->sample_type & before),
		.from_end = attr->sample_id_all ? 1 + count_bits(attr->sample_type & after) : 0,
	};
}

int perf_decoder_add_event(struct perf_decoder *decoder, const struct perf_event_attr *attr,
			   uint32_t *event)
{
	struct perf_layout layout = {
		.sample_type = attr->sample_type,
		.read_format = attr->read_format,
		.branch_type = attr->branch_sample_type,
		.register_mask = attr->sample_regs_user,
		.period = attr->freq ? 0 : attr->sample_period,
		.trailer_words = attr->sample_id_all ? count_bits(attr->sample_type & TRAILER) : 0,
	};
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		layout.id = field_between(attr, 0, 0);
	else if (attr->sample_type & PERF_SAMPLE_ID)
		layout.id = field_between(attr, BEFORE_ID, AFTER_ID);
	if (attr->sample_type & PERF_SAMPLE_TIME)
		layout.time = field_between(attr, BEFORE_TIME, AFTER_TIME);

	*event = (uint32_t)decoder->layouts.count;
	TRY(vector_append(&decoder->layouts, layout));
	if (layout.id.in_sample && !decoder->layouts.items[decoder->first_with_id].id.in_sample)
		decoder->first_with_id = *event;
	return 0;
}

int perf_decoder_add_id(struct perf_decoder *decoder, uint32_t event, uint64_t id)
{
	return id_map_set(&decoder->events, id, event);
}

void perf_decoder_deinit(struct perf_decoder *decoder)
{
	vector_deinit(&decoder->layouts);
	id_map_deinit(&decoder->events);
}

uint32_t perf_decoder_find(const struct perf_decoder *decoder, uint64_t id)
{
	if (decoder->layouts.count == 1)
		return 0;
	const uint32_t *event = id_map_find(&decoder->events, id);
	if (event)
		return *event;
	/* perf gives id 0 to the records that it makes up itself. */
	return id ? PERF_ANY_EVENT : decoder->first_with_id;
}

static struct perf_words take_words(struct cursor *body, uint64_t count)
{
	const uint8_t *bytes = cursor_array(body, count, WORD);
	return (struct perf_words){bytes, body->failed ? 0 : count};
}

static uint64_t take_if(struct cursor *body, uint64_t present)
{
	return present ? cursor_u64(body) : 0;
}

static void take_task(struct cursor *body, struct perf_record *record)
{
	record->pid = cursor_u32(body);
	record->tid = cursor_u32(body);
}

/* ID, STREAM_ID and CPU follow each other in a sample and in a trailer alike. */
static void take_origin(struct cursor *body, uint64_t type, struct perf_record *record)
{
	if (type & PERF_SAMPLE_ID)
		record->stream = cursor_u64(body);
	if (type & PERF_SAMPLE_STREAM_ID)
		record->stream = cursor_u64(body);
	if (type & PERF_SAMPLE_CPU)
		record->cpu = (uint32_t)cursor_u64(body);
}

static void take_values(struct cursor *body, uint64_t format, struct perf_values *values)
{
	bool group = format & PERF_FORMAT_GROUP;
	uint8_t extras = count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST));
	struct perf_words first = take_words(body, 1);
	take_words(body, count_bits(format & FORMAT_TIMES));
	if (body->failed)
		return;
	uint64_t count = group ? perf_word(first, 0) : 1;
	if (count > UINT16_MAX) {
		cursor_fail(body);
		return;
	}
	values->count = (uint32_t)count;
	values->entry_words = group ? 1 + extras : 1;
	values->words = group ? take_words(body, count * values->entry_words) : first;
	if (!group)
		take_words(body, extras);
}

/* A chain has a part for the kernel and one for the user, each after a PERF_CONTEXT_ marker. */
static void split_chain(struct perf_words chain, uint16_t misc, struct perf_sample *sample)
{
	bool in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	struct perf_words *part = in_kernel ? &sample->kernel_chain : &sample->user_chain;
	for (uint64_t at = 0; at < chain.count; at++) {
		uint64_t word = perf_word(chain, at);
		if (word >= (uint64_t)PERF_CONTEXT_MAX) {
			part = NULL;
			if (word == CONTEXT_USER_DEFERRED && at + 1 < chain.count) {
				sample->is_deferred = true;
				sample->cookie = perf_word(chain, ++at);
			}
			if (word == (uint64_t)PERF_CONTEXT_KERNEL)
				part = &sample->kernel_chain;
			else if (word == (uint64_t)PERF_CONTEXT_USER)
				part = &sample->user_chain;
			if (part && part->count)
				part = NULL;
		} else if (part && part->count++ == 0) {
			part->bytes = chain.bytes + at * WORD;
		}
	}
}

static void skip_branches(struct cursor *body, uint64_t branch_type)
{
	uint64_t count = cursor_u64(body);
	take_if(body, branch_type & BRANCH_HW_INDEX);
	cursor_array(body, count, (branch_type & BRANCH_COUNTERS ? 4 : 3) * WORD);
}

static void take_user_state(struct cursor *body, const struct perf_layout *layout,
			    struct perf_sample *sample)
{
	sample->abi = (uint32_t)take_if(body, layout->sample_type & PERF_SAMPLE_REGS_USER);
	if (sample->abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->register_mask = layout->register_mask;
		sample->registers = take_words(body, count_bits(layout->register_mask));
	}
	uint64_t room = take_if(body, layout->sample_type & PERF_SAMPLE_STACK_USER);
	if (room) {
		sample->stack = cursor_bytes(body, room);
		sample->stack_size = cursor_u64(body);
		if (sample->stack_size > room)
			cursor_fail(body);
	}
}

static void take_sample(struct cursor *body, const struct perf_layout *layout,
			struct perf_record *record)
{
	uint64_t type = layout->sample_type;
	struct perf_sample *sample = &record->sample;
	*sample = (struct perf_sample){0};
	record->stream = take_if(body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(body, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		take_task(body, record);
	record->time = take_if(body, type & PERF_SAMPLE_TIME);
	take_if(body, type & PERF_SAMPLE_ADDR);
	take_origin(body, type, record);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(body) : layout->period;
	if (type & PERF_SAMPLE_READ)
		take_values(body, layout->read_format, &sample->values);
	if (type & PERF_SAMPLE_CALLCHAIN)
		split_chain(take_words(body, cursor_u64(body)), record->misc, sample);
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(body);
		sample->raw = cursor_bytes(body, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(body, layout->branch_type);
	take_user_state(body, layout, sample);
}

static void take_mapping(struct cursor *body, struct perf_record *record)
{
	struct perf_mapping *mapping = &record->mapping;
	*mapping = (struct perf_mapping){
		.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
	};
	take_task(body, record);
	mapping->start = cursor_u64(body);
	mapping->size = cursor_u64(body);
	mapping->offset = cursor_u64(body);
	if (record->type == PERF_RECORD_MMAP2) {
		if (record->misc & MISC_MMAP_BUILD_ID) {
			uint8_t size = (uint8_t)cursor_u32(body);
			mapping->build_id_size = MIN(size, BUILD_ID_ROOM);
			mapping->build_id = cursor_bytes(body, BUILD_ID_ROOM);
		} else {
			mapping->major = cursor_u32(body);
			mapping->minor = cursor_u32(body);
			mapping->inode = cursor_u64(body);
			mapping->generation = cursor_u64(body);
		}
		cursor_u64(body); /* protection and flags */
	}
	mapping->path = cursor_string(body);
}

static void take_family(struct cursor *body, struct perf_record *record)
{
	record->pid = cursor_u32(body);
	record->family.parent_pid = cursor_u32(body);
	record->tid = cursor_u32(body);
	record->family.parent_tid = cursor_u32(body);
	uint64_t time = cursor_u64(body);
	if (!record->time)
		record->time = time;
}

static void take_trailer(struct cursor *trailer, uint64_t type, struct perf_record *record)
{
	if (type & PERF_SAMPLE_TID)
		take_task(trailer, record);
	record->time = take_if(trailer, type & PERF_SAMPLE_TIME);
	take_origin(trailer, type, record);
	uint64_t id = take_if(trailer, type & PERF_SAMPLE_IDENTIFIER);
	if (!record->stream)
		record->stream = id;
}

static void take_other(struct cursor *body, struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		take_mapping(body, record);
		break;
	case PERF_RECORD_COMM:
		take_task(body, record);
		record->comm = cursor_string(body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_family(body, record);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		take_if(body, record->type == PERF_RECORD_LOST); /* an id */
		record->loss = (struct perf_loss){
			.count = cursor_u64(body), .since = record->time, .until = record->time};
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->time = cursor_u64(body);
		cursor_u64(body); /* the id of the event that it was inherited from */
		record->stream = cursor_u64(body);
		break;
	case PERF_RECORD_DEFERRED_CHAIN:
		record->sample = (struct perf_sample){.cookie = cursor_u64(body)};
		split_chain(take_words(body, cursor_u64(body)), PERF_RECORD_MISC_USER,
			    &record->sample);
		break;
	default:
		break;
	}
}

static uint32_t find_writer(const struct perf_decoder *decoder, struct perf_words words,
			    uint32_t type)
{
	if (!decoder->layouts.count)
		return PERF_ANY_EVENT;
	struct perf_field field = decoder->layouts.items[decoder->first_with_id].id;
	uint64_t at = perf_field_index(field, type, words.count);
	return perf_decoder_find(decoder, at ? perf_word(words, at) : 0);
}

bool perf_decode(const struct perf_decoder *decoder, uint32_t event, const void *bytes, size_t size,
		 struct perf_record *record)
{
	struct cursor body = cursor_over(bytes, size);
	record->type = cursor_u32(&body);
	record->misc = cursor_u16(&body);
	if (cursor_u16(&body) != size || body.failed)
		return false;
	if (event == PERF_ANY_EVENT)
		event = find_writer(decoder, (struct perf_words){bytes, size / WORD}, record->type);
	if (event >= decoder->layouts.count)
		return false;
	const struct perf_layout *layout = &decoder->layouts.items[event];
	record->event = event;
	record->pid = record->tid = PERF_NO_TASK;
	record->cpu = PERF_NO_CPU;
	record->time = record->stream = 0;

	if (record->type == PERF_RECORD_SAMPLE) {
		take_sample(&body, layout, record);
		return !body.failed;
	}
	if (layout->trailer_words * WORD > body.left)
		return false;
	struct cursor fields = cursor_slice(&body, body.left - layout->trailer_words * WORD);
	if (layout->trailer_words)
		take_trailer(&body, layout->sample_type, record);
	take_other(&fields, record);
	return !fields.failed;
}

bool perf_decode_off_cpu(struct perf_record *record)
{
	struct cursor raw = cursor_over(record->sample.raw, record->sample.raw_size);
	take_task(&raw, record);
	record->misc = PERF_RECORD_MISC_USER;
	record->sample = (struct perf_sample){.period = cursor_u64(&raw)};
	split_chain(take_words(&raw, cursor_u64(&raw)), record->misc, &record->sample);
	return !raw.failed;
}
