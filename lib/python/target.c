#include "lib/python/target.h"

#include <errno.h>

enum {
	HEAP_TYPE = 1 << 9, /* in a type's flags: it was made by a class statement */
	/* The cost is reckoned, since a clock would also count the time that we were preempted. */
	NS_PER_READ = 800,
	NS_PER_RANGE = 200,
	BYTES_PER_NS = 4,
};

size_t target_read_ranges(struct python_target *target, const struct remote_range *ranges,
			  size_t count, void *bytes)
{
	ssize_t size =
		target->reader.read(target->reader.context, target->tid, ranges, count, bytes);
	target->is_forbidden |= size == -EPERM;
	target->is_gone = size == -ESRCH;
	size_t got = size < 0 ? 0 : (size_t)size;
	target->cost += NS_PER_READ + count * NS_PER_RANGE + got / BYTES_PER_NS;
	return got;
}

bool target_read(struct python_target *target, uint64_t address, void *bytes, size_t size)
{
	return !size ||
	       target_read_ranges(target, &(struct remote_range){address, size}, 1, bytes) == size;
}

uint64_t target_read_word(struct python_target *target, uint64_t address)
{
	uint64_t word;
	return target_read(target, address, &word, sizeof(word)) ? word : 0;
}

/*
 * A freed object keeps its type, and its pointers then lead to whatever has taken the place of its
 * parts. Its count is 0, or the allocator has put a pointer there, which has bits that no count
 * has.
 */
static bool is_alive(const struct python_layout *layout, const uint8_t *object)
{
	if (layout->is_free_threaded)
		return field_u32(object, LAYOUT_LOCAL_COUNT) ||
		       field_u64(object, LAYOUT_SHARED_COUNT) >> 2;
	return field_u32(object, 0) && !(field_u32(object, 4) & 0xffff);
}

/* A type is told by its name, since a static program has no symbol for it. */
static bool is_built_in_type(struct python_target *target, uint64_t type, const char *name)
{
	char text[sizeof("bytes")];
	uint64_t fields = type + target->layout.object_size;
	return target_may_be_pointer(type) &&
	       target_read(target, target_read_word(target, fields + LAYOUT_TYPE_NAME), text,
			   strlen(name) + 1) &&
	       !memcmp(text, name, strlen(name) + 1) &&
	       !(target_read_word(target, fields + LAYOUT_TYPE_FLAGS) & HEAP_TYPE);
}

bool target_object_is(struct python_target *target, const uint8_t *object, enum object_kind kind)
{
	static const char *const names[OBJECT_KIND_COUNT] = {"code", "str", "bytes"};
	uint64_t type = field_u64(object, target->layout.object_type);
	if (!target->types[kind] && is_built_in_type(target, type, names[kind]))
		target->types[kind] = type;
	return type && type == target->types[kind] && is_alive(&target->layout, object);
}
