#include "base/cleanup.h"
#include "base/hash.h"
#include "lib/format/varint.h"
#include "lib/format/width_code.h"
#include "tests/support/unit.h"

TEST(packs_the_bits_below_the_top_one_low_first)
{
	CLEANUP(buffer_deinit) struct buffer widths = {0}, packed = {0};
	struct width_code_bits bits = {0};
	const uint64_t values[] = {0, 1, 0x6, 0x1a5};
	for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
		width_code_write(&widths, &packed, &bits, values[i]);
	width_code_finish(&packed, &bits);
	assert_int_equal(widths.size, 4);
	assert_memory_equal(widths.bytes, "\0\1\3\11", 4);
	assert_int_equal(packed.size, 2);
	assert_memory_equal(packed.bytes, "\x96\x02", 2);
}

TEST(every_width_survives_at_every_place_in_a_byte)
{
	for (unsigned lead = 0; lead < 8; lead++) {
		CLEANUP(buffer_deinit) struct buffer widths = {0}, packed = {0};
		struct width_code_bits bits = {0};
		width_code_write(&widths, &packed, &bits, 1U << lead);
		for (unsigned shift = 0; shift < 64; shift++)
			width_code_write(&widths, &packed, &bits, 0xfedcba9876543211 >> shift);
		width_code_finish(&packed, &bits);

		struct cursor in = cursor_over(widths.bytes, widths.size);
		struct cursor rest = cursor_over(packed.bytes, packed.size);
		assert_int_equal(width_code_read(&in, &rest, &bits), 1U << lead);
		for (unsigned shift = 0; shift < 64; shift++)
			assert_int_equal(width_code_read(&in, &rest, &bits),
					 0xfedcba9876543211 >> shift);
		assert_false(in.failed || in.left || rest.left);
	}
}

static bool is_refused(uint8_t width, size_t packed_size)
{
	const uint8_t packed[16] = {0};
	struct cursor in = cursor_over(&width, 1), rest = cursor_over(packed, packed_size);
	return !width_code_read(&in, &rest, &(struct width_code_bits){0}) && in.failed;
}

TEST(refuses_a_number_that_is_too_wide_or_cut_short)
{
	assert_false(is_refused(64, 8));
	assert_true(is_refused(64, 7));
	assert_true(is_refused(65, 16));
	assert_true(is_refused(2, 0));
}

TEST(the_fast_path_for_varints_reads_any_bytes_as_the_cursor_does)
{
	for (uint64_t seed = 0; seed < 100000; seed++) {
		const uint64_t bytes[] = {hash_u64(seed), hash_u64(~seed)};
		struct cursor plain = cursor_over(bytes, seed % sizeof(bytes)), fast = plain;
		while (!plain.failed) {
			assert_int_equal(varint_read_unpredictable(&fast), cursor_varint(&plain));
			assert_int_equal(fast.left, plain.left);
			assert_int_equal(fast.failed, plain.failed);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_fast_path_for_varints_reads_any_bytes_as_the_cursor_does),
		cmocka_unit_test(packs_the_bits_below_the_top_one_low_first),
		cmocka_unit_test(every_width_survives_at_every_place_in_a_byte),
		cmocka_unit_test(refuses_a_number_that_is_too_wide_or_cut_short),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
