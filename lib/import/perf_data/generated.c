#include "lib/import/perf_data/generated.h"

#include <time.h>

#include "base/file.h"
#include "import/stream.h"
#include "jit/files.h"
#include "jit/paths.h"

struct generated_code {
	struct capture_module shared; /* must be first: pointers to it are cast to this struct */
	struct jit_table table;
	char *dump_path;
};

int generated_map(struct generated *generated, const struct capture_mapper *mapper,
		  const struct perf_mapping *mapping, struct capture_module **module)
{
	const uint32_t *known = id_map_find(&generated->by_image, mapper->image);
	uint32_t index = known ? *known : (uint32_t)generated->all.count;
	if (!known) {
		struct generated_code *added = calloc(1, sizeof(*added));
		if (!added || vector_append(&generated->all, added) < 0) {
			free(added);
			return -ENOMEM;
		}
		added->shared.identity = (struct event_module){
			.kind = MODULE_JIT,
			.path = "[jit]",
			.pid = mapper->pid,
			.instance = hash_pair(mapper->image, mapper->time),
		};
		TRY(id_map_set(&generated->by_image, mapper->image, index));
	}
	struct generated_code *code = generated->all.items[index];
	*module = &code->shared;
	if (code->dump_path || !jit_is_dump_path(mapping->path))
		return 0;
	code->dump_path = strdup(mapping->path);
	return code->dump_path ? 0 : -ENOMEM;
}

int generated_record(struct capture_module *module, uint64_t address)
{
	return jit_table_record(&((struct generated_code *)module)->table, address);
}

/*
 * The recorded path is tried only under --symfs or on the machine that was recorded. On any other,
 * a file of that name would belong to an unrelated process with the same pid.
 */
static int open_file(const struct finder *finder, const char *recorded)
{
	const struct debug_search *search = &finder->search;
	char path[PATH_MAX];
	int fd = -ENOENT;
	if (search->root || finder_is_local(finder)) {
		(void)snprintf(path, sizeof(path), "%s%s", search->root ? search->root : "",
			       recorded);
		fd = file_open_regular(path);
	}
	for (size_t i = 0; fd < 0 && i < search->folder_count; i++) {
		(void)snprintf(path, sizeof(path), "%s/%s", search->folders[i], basename(recorded));
		fd = file_open_regular(path);
	}
	return fd;
}

/* Gives 1 if the file is there. */
static int read_names(const struct finder *finder, const char *path, bool is_dump,
		      struct jit_table *table)
{
	AUTO_CLOSE int fd = open_file(finder, path);
	CLEANUP(byte_stream_deinit) struct byte_stream stream = byte_stream_from_fd(fd);
	struct jit_map map = {0};
	struct jit_dump dump = {0};
	for (size_t taken = fd >= 0; taken;) {
		struct error ignored;
		int filled = byte_stream_fill(&stream, JIT_PIECE_MIN, &ignored);
		if (filled < 0 || !stream.window.left)
			return filled == -ENOMEM ? filled : 1;
		struct cursor piece = stream.window;
		TRY(is_dump ? jit_dump_parse(&dump, table, piece.at, piece.left, &taken)
			    : jit_map_parse(&map, table, piece.at, piece.left, &taken));
		byte_stream_consume(&stream, taken);
	}
	return fd >= 0;
}

int generated_name(struct generated *generated, const struct finder *finder, struct error *error)
{
	/* A jitdump uses CLOCK_MONOTONIC, which the samples share only after `perf record -k 1`. */
	const struct perf_event_attr *attr = &finder->header->events.items[0].attr;
	bool same_clock = attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
	vector_for_each(each, &generated->all) {
		struct generated_code *code = *each;
		const struct event_module *identity = &code->shared.identity;
		if (!code->table.addresses.count)
			continue;
		char map_path[32];
		(void)snprintf(map_path, sizeof(map_path), "/tmp/perf-%u.map", identity->pid);
		int found = 0;
		if (code->dump_path && same_clock)
			found = read_names(finder, code->dump_path, true, &code->table);
		TRY(found ? found : read_names(finder, map_path, false, &code->table));
		TRY(jit_table_send(&code->table, identity->id, finder->sink, error));
		jit_table_deinit(&code->table);
		code->table = (struct jit_table){0};
	}
	return 0;
}

void generated_deinit(struct generated *generated)
{
	vector_for_each(code, &generated->all) {
		jit_table_deinit(&(*code)->table);
		free((*code)->dump_path);
		free(*code);
	}
	vector_deinit(&generated->all);
	id_map_deinit(&generated->by_image);
}
