#include "lib/python/evaluator.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "object/exports.h"

enum {
	/* The evaluator takes 30 to 80 KiB, and few other functions come near that. */
	EVALUATOR_SIZE_MIN = 16 << 10,
	EVALUATOR_SIZE_MAX = 1 << 20,
	CODE_SIZE_MAX = 1 << 30,
	DISPATCHES_MIN = 64,
	JUMPS_MIN = 8,
	TARGETS_MAX = 64,
};

/* Gives NULL for a function that is too large or cannot be read, and when memory runs out. */
static uint8_t *read_function(const struct object *object, struct object_extent function)
{
	size_t size = function.end - function.start;
	AUTO_FREE uint8_t *code = size && size <= EVALUATOR_SIZE_MAX ? malloc(size) : NULL;
	return code && object_read(object, function.start, code, size) == size ? TAKE(code) : NULL;
}

/* Counts what look like jumps through a register or a table. */
static uint32_t count_dispatches(const struct object *object, struct object_extent function)
{
	AUTO_FREE uint8_t *code = read_function(object, function);
	size_t size = code ? function.end - function.start : 0;
	uint32_t count = 0;
	if (object_info(object)->machine == EM_AARCH64) {
		for (struct cursor words = cursor_over(code, size); words.left >= 4;)
			count += (cursor_u32(&words) & 0xfffffc1f) == 0xd61f0000; /* br */
		return count;
	}
	for (size_t at = 0; at + 1 < size; at++)
		count +=
			code[at] == 0xff && ((code[at + 1] & 0xf8) == 0xe0 || code[at + 1] == 0x24);
	return count;
}

/*
 * A static program exports nothing. Its evaluator is the large function with the most indirect
 * jumps, since the code of each opcode ends in one.
 */
static bool find_by_shape(struct object *object, struct object_extent *evaluator)
{
	struct object_extent code = object_code_extent(object), function;
	uint64_t size = MIN(code.end - code.start, CODE_SIZE_MAX);
	uint32_t best = 0;
	for (uint64_t at = 0; at < size; at += EVALUATOR_SIZE_MIN) {
		if (!object_function(object, code.start + at, &function) ||
		    function.end - function.start < EVALUATOR_SIZE_MIN)
			continue;
		uint32_t count = count_dispatches(object, function);
		if (count > best)
			*evaluator = function;
		best = MAX(best, count);
		at = MAX(at, MIN(function.end - code.start - 1, size));
	}
	return best >= DISPATCHES_MIN;
}

/* Whether an x86 jump with a 32-bit distance may lie at offset `at`, and the offset it leads to. */
static bool long_jump_at(const uint8_t *code, size_t size, size_t at, uint64_t *target)
{
	struct cursor cursor = cursor_over(code + at, size - at);
	uint8_t opcode = cursor_u8(&cursor);
	if (opcode != 0xe9 && (opcode != 0x0f || (cursor_u8(&cursor) & 0xf0) != 0x80))
		return false;
	int32_t distance = (int32_t)cursor_u32(&cursor);
	*target = size - cursor.left + (uint64_t)(int64_t)distance;
	return !cursor.failed;
}

static bool covers(struct object_extent extent, uint64_t address)
{
	return address >= extent.start && address < extent.end;
}

/*
 * A cold part has an unwind entry of its own, and in a stripped file no name. It is told by the
 * many jumps into its middle, whereas a tail call goes to the start of a function.
 */
static int add_cold_parts(struct object *object, struct object_extent *parts, uint32_t capacity)
{
	struct {
		struct object_extent function;
		uint32_t jumps;
	} targets[TARGETS_MAX];
	uint32_t target_count = 0, count = 1;
	struct object_extent all = object_code_extent(object);
	size_t size = parts[0].end - parts[0].start;
	AUTO_FREE uint8_t *code = read_function(object, parts[0]);
	if (!code)
		return errno == ENOMEM ? -ENOMEM : 1;
	for (size_t at = 0; at < size && count < capacity; at++) {
		uint64_t target;
		if (!long_jump_at(code, size, at, &target) || target < size ||
		    !covers(all, target += parts[0].start))
			continue;
		uint32_t i = 0;
		while (i < target_count && !covers(targets[i].function, target))
			i++;
		if (i == target_count) {
			if (i == TARGETS_MAX ||
			    !object_function(object, target, &targets[i].function) ||
			    target == targets[i].function.start)
				continue;
			targets[target_count++].jumps = 0;
		}
		if (target != targets[i].function.start && ++targets[i].jumps == JUMPS_MIN)
			parts[count++] = targets[i].function;
	}
	return (int)count;
}

int evaluator_find(struct object *object, struct object_extent *parts, uint32_t capacity)
{
	static const char *const name = "_PyEval_EvalFrameDefault";
	uint64_t address;
	bool is_found = object_find_exports(object, &name, 1, &address)
				? object_function(object, address, parts)
				: find_by_shape(object, parts);
	if (!is_found || object_info(object)->machine != EM_X86_64)
		return is_found;
	errno = 0;
	return add_cold_parts(object, parts, capacity);
}
