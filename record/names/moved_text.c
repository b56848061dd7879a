#include "record/names/moved_text.h"

#include <inttypes.h>

#include "jit/paths.h"
#include "object/object.h"
#include "record/procfs.h"

enum {
	/* The code may be a hundred megabytes, so only evenly spaced spots of it are compared. */
	SPOTS = 8,
	SPOT_SIZE = 256,
	BREAKPOINT_BYTES_MAX = 4, /* that may differ in a spot, for a debugger or a uprobe */
	HUGE_PAGE = 2 << 20,
};

static bool is_uniform(const uint8_t *bytes, size_t size)
{
	return !memcmp(bytes, bytes + 1, size - 1);
}

static bool is_nearly_equal(const uint8_t *a, const uint8_t *b, size_t size)
{
	size_t differences = 0;
	for (size_t i = 0; i < size; i++)
		differences += a[i] != b[i];
	return differences <= MIN(size / 16, BREAKPOINT_BYTES_MAX);
}

static enum capture_likeness compare_spot(const struct capture_code *code, uint64_t address)
{
	uint8_t in_file[SPOT_SIZE], in_memory[SPOT_SIZE];
	size_t size = object_read(code->module->object, address - code->bias, in_file,
				  MIN(SPOT_SIZE, code->end - address));
	/* Padding proves nothing. */
	if (!size || is_uniform(in_file, size) ||
	    process_view_read_memory(NULL, code->tid, address, in_memory, size) != size)
		return LIKENESS_UNKNOWN;
	if (!*in_memory && is_uniform(in_memory, size))
		return LIKENESS_BLANK;
	return is_nearly_equal(in_file, in_memory, size) ? LIKENESS_SAME : LIKENESS_DIFFERENT;
}

static enum capture_likeness compare_bytes(const struct capture_code *code)
{
	struct object_extent extent = object_code_extent(code->module->object);
	uint64_t start = MAX(code->start, extent.start + code->bias);
	uint64_t end = MIN(code->end, extent.end + code->bias);
	enum capture_likeness worst =
		code->in_use ? compare_spot(code, code->in_use) : LIKENESS_UNKNOWN;
	for (int i = 0; start < end && i < SPOTS && worst != LIKENESS_DIFFERENT; i++) {
		enum capture_likeness spot = compare_spot(code, start + (end - start) / SPOTS * i);
		worst = MAX(worst, spot);
	}
	return worst;
}

void moved_text_maps_deinit(struct moved_text_maps *maps)
{
	buffer_deinit(&maps->text);
	vector_deinit(&maps->lines);
	*maps = (struct moved_text_maps){0};
}

/* Gives 0 or -ENOMEM. A process that cannot be read has no lines. */
static int read_maps(struct moved_text_maps *maps, uint32_t tid)
{
	maps->lines.count = 0;
	int result = procfs_read(&maps->text, "/proc/%" PRIu32 "/maps", tid);
	if (result)
		return result == -ENOMEM ? result : 0;
	char *rest;
	for (char *line = strtok_r((char *)maps->text.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct perf_mapping mapping;
		if (procfs_parse_mapping(line, &mapping))
			TRY(vector_append(&maps->lines, mapping));
	}
	return 0;
}

static const struct perf_mapping *line_at(const struct moved_text_maps *maps, uint64_t address)
{
	vector_for_each(line, &maps->lines)
		if (address - line->start < line->size)
			return line;
	return NULL;
}

static bool is_deleted(const struct perf_mapping *mapping)
{
	return mapping->path[process_view_path_length(mapping)] != '\0';
}

static bool has_path(const struct perf_mapping *mapping, const char *path)
{
	size_t length = process_view_path_length(mapping);
	return !strncmp(mapping->path, path, length) && !path[length];
}

enum capture_likeness moved_text_compare(void *context UNUSED, const struct capture_code *code)
{
	enum capture_likeness likeness = compare_bytes(code);
	if (likeness != LIKENESS_SAME)
		return likeness;
	/*
	 * We look some time after the mapping was made. If the library has been loaded there again
	 * meanwhile, then the bytes were its own, and say nothing about what was there before.
	 */
	CLEANUP(moved_text_maps_deinit) struct moved_text_maps maps = {0};
	const struct perf_mapping *line =
		read_maps(&maps, code->tid) < 0 ? NULL : line_at(&maps, code->start);
	if (!line || has_path(line, code->module->identity.path))
		return LIKENESS_UNKNOWN;
	return compare_bytes(code);
}

/* Whether the memory holds the module's code, and beyond that only the rest of a huge page. */
static bool is_whole_copy(const struct capture_code *code)
{
	struct object_extent extent = object_code_extent(code->module->object);
	return code->start + HUGE_PAGE > extent.start + code->bias &&
	       code->end < extent.end + code->bias + HUGE_PAGE &&
	       compare_bytes(code) == LIKENESS_SAME;
}

/*
 * Sets the bias at which the module of `neighbour` has its code in `code`, if there is one.
 * Segments can share a page of the file, so the neighbour's offset may fit several.
 */
static bool find_bias(struct capture_code *code, const struct perf_mapping *neighbour)
{
	const struct object_segment *segments;
	size_t count = code->module->object ? object_segments(code->module->object, &segments) : 0;
	for (size_t i = 0; i < count; i++) {
		const struct object_segment *segment = &segments[i];
		code->bias =
			neighbour->start - neighbour->offset - (segment->address - segment->offset);
		if (segment->offset < neighbour->offset + neighbour->size &&
		    neighbour->offset < segment->offset + segment->file_size && is_whole_copy(code))
			return true;
	}
	return false;
}

static int try_neighbour(struct file_modules *files, const struct capture_mapper *mapper,
			 const struct perf_mapping *neighbour, struct capture_code *code)
{
	if (!neighbour->inode || jit_is_code_path(neighbour->path))
		return 0;
	TRY(file_modules_map(files, mapper, neighbour, &code->module, &code->bias));
	if (code->module && !find_bias(code, neighbour))
		file_modules_unmap(files, TAKE(code->module));
	return 0;
}

int moved_text_map(struct moved_text_maps *maps, struct file_modules *files,
		   const struct capture_mapper *mapper, const struct perf_mapping *mapping,
		   struct capture_module **module, uint64_t *bias)
{
	/* Files on hugetlbfs that are made for this purpose are deleted, and so is any memfd. */
	if (!jit_is_code_path(mapping->path) && !is_deleted(mapping))
		return 0;
	if (!maps->lines.count || maps->image != mapper->image)
		TRY(read_maps(maps, mapper->tid));
	maps->image = mapper->image;
	const struct perf_mapping *line = line_at(maps, mapping->start);
	if (!line)
		return 0;
	struct capture_code code = {
		.tid = mapper->tid,
		.start = mapping->start,
		.end = mapping->start + mapping->size,
	};
	if (line > maps->lines.items && line[-1].inode != line->inode)
		TRY(try_neighbour(files, mapper, line - 1, &code));
	if (!code.module && line < vector_last(&maps->lines) && line[1].inode != line->inode)
		TRY(try_neighbour(files, mapper, line + 1, &code));
	if (code.module) {
		*module = code.module;
		*bias = code.bias;
	}
	return 0;
}
