#include "perf/decoder.h"
#include "tests/support/fake_kernel.h"
#include "tests/support/unit.h"

#define GUARDED_DECODER CLEANUP(perf_decoder_deinit) struct perf_decoder

static void add(struct perf_decoder *decoder, struct perf_event_attr attr, uint64_t id)
{
	uint32_t event;
	assert_int_equal(perf_decoder_add_event(decoder, &attr, &event), 0);
	assert_int_equal(perf_decoder_add_id(decoder, event, id), 0);
}

/* Fills in the first word as the header. */
static bool decode(const struct perf_decoder *decoder, uint32_t type, uint16_t misc,
		   uint64_t *words, size_t size, struct perf_record *record)
{
	struct perf_event_header header = {type, misc, (uint16_t)size};
	memcpy(words, &header, sizeof(header));
	return perf_decode(decoder, PERF_ANY_EVENT, words, size, record);
}

TEST(a_sample_with_every_field_is_decoded_and_a_cut_one_refused)
{
	GUARDED_DECODER decoder = {0};
	add(&decoder,
	    (struct perf_event_attr){
		    .sample_type = (PERF_SAMPLE_WEIGHT - 1) | PERF_SAMPLE_IDENTIFIER,
		    .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
				   PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		    .sample_regs_user = 0x180},
	    9);
	/* clang-format off */
	uint64_t words[] = {
		0, 9, 0x401000, fake_pair(4000000, 4000001), 123, 0xdead, 9, 10, 17, 1000,
		2, 50, 40, 111, 9, 222, 11,				      /* group values */
		5, PERF_CONTEXT_KERNEL, 0xffff1, 0xffff2, PERF_CONTEXT_USER, 0x401000,
		fake_pair(4, 0xabcd),					      /* raw */
		1, 1, 2, 3,						      /* a branch */
		PERF_SAMPLE_REGS_ABI_64, 0x7000, 0x401000,
		16, 77, 0, 8,						      /* the stack */
	};
	/* clang-format on */
	struct perf_record record;
	assert_true(decode(&decoder, PERF_RECORD_SAMPLE, 0, words, sizeof(words), &record));
	const struct perf_sample *sample = &record.sample;
	assert_int_equal(record.tid, 4000001);
	assert_int_equal(record.time, 123);
	assert_int_equal(record.stream, 10);
	assert_int_equal(record.cpu, 17);
	assert_int_equal(sample->period, 1000);
	assert_int_equal(sample->values.count, 2);
	assert_int_equal(perf_word(sample->values.words, sample->values.entry_words), 222);
	assert_int_equal(sample->kernel_chain.count, 2);
	assert_int_equal(perf_word(sample->kernel_chain, 1), 0xffff2);
	assert_int_equal(sample->user_chain.count, 1);
	assert_int_equal(sample->raw_size, 4);
	assert_int_equal(perf_word(sample->registers, 0), 0x7000);
	assert_int_equal(sample->stack_size, 8);
	assert_int_equal(sample->stack[0], 77);

	for (size_t size = 8; size < sizeof(words); size += 8)
		assert_false(decode(&decoder, PERF_RECORD_SAMPLE, 0, words, size, &record));
	words[ARRAY_LENGTH(words) - 1] = 24; /* more copied than there was room for */
	assert_false(decode(&decoder, PERF_RECORD_SAMPLE, 0, words, sizeof(words), &record));
}

TEST(a_kernel_thread_has_no_user_state)
{
	GUARDED_DECODER decoder = {0};
	add(&decoder,
	    (struct perf_event_attr){.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
				     .sample_regs_user = 0xff,
				     .sample_period = 500},
	    1);
	uint64_t words[] = {0, PERF_SAMPLE_REGS_ABI_NONE, 0};
	struct perf_record record;
	assert_true(decode(&decoder, PERF_RECORD_SAMPLE, 0, words, sizeof(words), &record));
	assert_int_equal(record.sample.registers.count, 0);
	assert_int_equal(record.sample.stack_size, 0);
	assert_int_equal(record.sample.period, 500);
	assert_int_equal(record.cpu, PERF_NO_CPU);
}

TEST(events_are_told_apart_by_a_plain_id)
{
	GUARDED_DECODER decoder = {0};
	struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME |
						      PERF_SAMPLE_ID | PERF_SAMPLE_CPU,
				       .sample_id_all = 1};
	add(&decoder, attr, 5);
	attr.sample_type |= PERF_SAMPLE_PERIOD;
	add(&decoder, attr, 6);
	struct perf_record record;
	uint64_t sample[] = {0, 0x1000, 99, 6, 3, 42};
	assert_true(decode(&decoder, PERF_RECORD_SAMPLE, 0, sample, sizeof(sample), &record));
	assert_int_equal(record.event, 1);
	assert_int_equal(record.sample.period, 42);
	uint64_t fork[] = {0, fake_pair(10, 11), fake_pair(12, 13), 98, 99, 6, 3};
	assert_true(decode(&decoder, PERF_RECORD_FORK, 0, fork, sizeof(fork), &record));
	assert_int_equal(record.event, 1);
	assert_int_equal(record.tid, 12);
	assert_int_equal(record.family.parent_pid, 11);
	sample[3] = 7;
	assert_false(decode(&decoder, PERF_RECORD_SAMPLE, 0, sample, sizeof(sample), &record));
}

TEST(a_mapping_has_an_inode_or_a_build_id)
{
	GUARDED_DECODER decoder = {0};
	add(&decoder, (struct perf_event_attr){0}, 1);
	uint64_t words[] = {
		0, fake_pair(1, 2), 0x1000, 0x2000, 0x3000, fake_pair(20, 0xab), 55, 66, 5, '/'};
	struct perf_record record;
	assert_true(decode(&decoder, PERF_RECORD_MMAP2, 0, words, sizeof(words), &record));
	assert_int_equal(record.mapping.inode, 55);
	assert_int_equal(record.mapping.build_id_size, 0);
	assert_string_equal(record.mapping.path, "/");
	assert_true(decode(&decoder, PERF_RECORD_MMAP2, 1 << 14, words, sizeof(words), &record));
	assert_int_equal(record.mapping.inode, 0);
	assert_int_equal(record.mapping.build_id_size, 20);
	assert_int_equal(record.mapping.build_id[0], 0xab);
	words[ARRAY_LENGTH(words) - 1] = UINT64_MAX; /* a path with no end */
	assert_false(decode(&decoder, PERF_RECORD_MMAP2, 0, words, sizeof(words), &record));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_with_every_field_is_decoded_and_a_cut_one_refused),
		cmocka_unit_test(a_kernel_thread_has_no_user_state),
		cmocka_unit_test(events_are_told_apart_by_a_plain_id),
		cmocka_unit_test(a_mapping_has_an_inode_or_a_build_id),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
