#include "lib/python/runtime.h"

#include <ctype.h>
#include <gelf.h>
#include <stdio.h>

#include "lib/python/evaluator.h"

enum {
	CONSTANTS_SIZE_MAX = 256 << 20,
	BLOCK_SIZE = 64 << 10,
	/* An evaluator that is smaller than this has its opcodes in functions of their own. */
	TAIL_CALLER_SIZE_MAX = 8 << 10,
};

/* CPython puts _PyRuntime in a section of its own, for tools like this one. Stripping leaves it. */
static const char state_section[] = ".PyRuntime";

bool python_is_in(const struct object *object)
{
	return object_section(object, state_section) != NULL;
}

/* Older versions state their number only in text, as in sys.implementation.cache_tag. 0 if not. */
static unsigned find_minor_version(const struct object *object)
{
	static const char prefix[] = "cpython-3";
	const size_t prefix_size = sizeof(prefix) - 1, tag_size = sizeof("cpython-3NN");
	GElf_Shdr header;
	if (!gelf_getshdr(object_section(object, ".rodata"), &header))
		return 0;
	char block[BLOCK_SIZE];
	uint64_t size = MIN(header.sh_size, CONSTANTS_SIZE_MAX);
	for (uint64_t offset = 0; offset < size; offset += sizeof(block) - tag_size) {
		const char *end = block + object_read_at(object, header.sh_offset + offset, block,
							 sizeof(block));
		for (const char *at = block;
		     (at = memmem(at, (size_t)(end - at), prefix, prefix_size)) &&
		     (size_t)(end - at) >= tag_size;
		     at++) {
			const unsigned char *minor = (const unsigned char *)at + prefix_size;
			if (isdigit(minor[0]) && isdigit(minor[1]) && !minor[2])
				return (minor[0] - '0') * 10U + (minor[1] - '0');
		}
	}
	return 0;
}

static void refuse(struct python_runtime *runtime, const char *reason)
{
	(void)snprintf(
		runtime->refusal, sizeof(runtime->refusal),
		"%s, so it shows only its C frames; flamerec reads 64-bit CPython 3.%d to 3.%d",
		reason, LAYOUT_MINOR_MIN, LAYOUT_MINOR_MAX);
}

static bool find_layout(struct python_runtime *runtime, const struct object *object)
{
	uint8_t offsets[LAYOUT_OFFSETS_SIZE];
	uint32_t version;
	size_t size = object_read(object, runtime->state, offsets, sizeof(offsets));
	if (layout_from_debug_offsets(offsets, size, &version, &runtime->layout))
		return true;
	unsigned minor = version ? version >> 16 & 0xff : find_minor_version(object);
	if (!version && layout_of_version(minor, &runtime->layout))
		return true;
	char reason[80] = "a Python does not say which version it is";
	if (minor > LAYOUT_MINOR_MAX)
		(void)snprintf(reason, sizeof(reason), "Python 3.%u is not a known version", minor);
	else if (minor)
		(void)snprintf(reason, sizeof(reason), "this build of Python 3.%u is not a release",
			       minor);
	refuse(runtime, reason);
	return false;
}

struct python_runtime *python_runtime_create(struct object *object)
{
	AUTO_FREE struct python_runtime *runtime = calloc(1, sizeof(*runtime));
	GElf_Shdr header;
	if (!runtime)
		return NULL;
	if (!object_info(object)->is_64_bit) {
		refuse(runtime, "a Python is a 32-bit program");
		return TAKE(runtime);
	}
	if (gelf_getshdr(object_section(object, state_section), &header))
		runtime->state = header.sh_addr;
	if (!find_layout(runtime, object))
		return TAKE(runtime);
	int count = evaluator_find(object, runtime->evaluator, EVALUATOR_PARTS_MAX);
	if (count < 0)
		return NULL;
	runtime->part_count = (uint32_t)count;
	if (!count)
		refuse(runtime, "the evaluator of a Python cannot be found in its file");
	return TAKE(runtime);
}

void python_runtime_destroy(struct python_runtime *runtime)
{
	if (runtime)
		polls_deinit(&runtime->polls);
	free(runtime);
}

const char *python_runtime_refusal(const struct python_runtime *runtime)
{
	return *runtime->refusal ? runtime->refusal : NULL;
}

bool python_runtime_evaluates(const struct python_runtime *runtime, uint64_t address)
{
	for (uint32_t i = 0; i < runtime->part_count; i++)
		if (address >= runtime->evaluator[i].start && address < runtime->evaluator[i].end)
			return true;
	return false;
}

uint64_t python_runtime_evaluator(const struct python_runtime *runtime)
{
	return runtime->evaluator[0].start;
}

bool python_runtime_uses_tail_calls(const struct python_runtime *runtime)
{
	return runtime->evaluator[0].end - runtime->evaluator[0].start < TAIL_CALLER_SIZE_MAX;
}

bool python_runtime_may_compile(const struct python_runtime *runtime)
{
	return runtime->layout.style == STYLE_ENTRY_FRAMES && !runtime->layout.has_cframe;
}
