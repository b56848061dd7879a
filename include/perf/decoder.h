/*
 * Decodes records of any sample_type, given the attr of the event that wrote them. Events that
 * share a ring or a file are told apart by id, which must be at the same place in all of their
 * records: PERF_SAMPLE_IDENTIFIER sees to that. Fields after the user stack are not decoded.
 * A zeroed one is empty.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "perf/record.h"

/*
 * Where a field is in a record, in words. In a sample it is counted from the start, and in any
 * other record back from the end.
 */
struct perf_field {
	uint8_t in_sample; /* 0 if it is absent */
	uint8_t from_end;
};

/* The field's index in a record of `words` words, or 0 if the record does not have it. */
static inline uint64_t perf_field_index(struct perf_field field, uint32_t type, uint64_t words)
{
	uint64_t at = type == PERF_RECORD_SAMPLE ? field.in_sample : words - field.from_end;
	return at < words ? at : 0;
}

/* What the decoder needs from an event's attr. */
struct perf_layout {
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_type;
	uint64_t register_mask;
	uint64_t period;
	uint8_t trailer_words;
	struct perf_field id;
	struct perf_field time;
};

struct perf_decoder {
	VECTOR(struct perf_layout) layouts;
	struct id_map events; /* by id */
	uint32_t first_with_id;
};

/* Events are numbered from 0 in order of addition. Both return 0 or -ENOMEM. */
int perf_decoder_add_event(struct perf_decoder *decoder, const struct perf_event_attr *attr,
			   uint32_t *event);
int perf_decoder_add_id(struct perf_decoder *decoder, uint32_t event, uint64_t id);
void perf_decoder_deinit(struct perf_decoder *decoder);

/* The event with this id, or PERF_ANY_EVENT. */
uint32_t perf_decoder_find(const struct perf_decoder *decoder, uint64_t id);

/*
 * Decodes one whole record, header included. `event` is the event that wrote it, or PERF_ANY_EVENT
 * to find that by the record's id. For a record of an unknown type, only the common fields are
 * filled in. Returns false if the record is malformed or its id is unknown.
 */
bool perf_decode(const struct perf_decoder *decoder, uint32_t event, const void *bytes, size_t size,
		 struct perf_record *record);

/*
 * In newer versions of perf, the samples of `perf record --off-cpu` come from a BPF program, which
 * puts the thread, the time waited and the call chain in the RAW field. This moves them to their
 * usual places in a decoded sample. Returns false if the field is malformed.
 */
bool perf_decode_off_cpu(struct perf_record *record);
