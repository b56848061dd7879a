/*
 * Our stacks from a DWARF perf.data, beside perf's own, address by address. It records itself, or
 * takes the name of a perf.data as its argument, and prints the samples that differ.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>
#include <time.h>

#include "base/file.h"
#include "base/id_map.h"
#include "base/sorted.h"
#include "event/stack_table.h"
#include "lib/import/perf_data/perf_data.h"
#include "object/object.h"
#include "tests/support/unit.h"

enum {
	ENTRY_SIZE = 64, /* bytes of a program's first function */
	DEPTH_MAX = 1024,
};

static const char *given_path;

struct known_file {
	const char *path;
	struct object *object;
};

struct place {
	const char *path; /* in `paths`; NULL for the kernel and for markers */
	uint64_t address;
};

struct comparison {
	struct string_pool paths;
	VECTOR(const char *) modules;
	VECTOR(struct place) frames;
	VECTOR(struct table_stack) stacks;
	struct id_map stack_at; /* by time and tid */
	VECTOR(struct known_file) files;
	uint64_t ours;
	uint64_t theirs;
	uint64_t complete;
	uint64_t agreed;
	uint64_t agreed_in_part; /* as far as perf got */
	bool at_entry;		 /* perf's latest frame */
};

static int take(void *context, const struct event *event, struct error *error UNUSED)
{
	struct comparison *all = context;
	switch (event->type) {
	case EVENT_MODULE:
		return vector_append(&all->modules,
				     event->module.kind == MODULE_KERNEL
					     ? NULL
					     : string_pool_copy(&all->paths, event->module.path));
	case EVENT_FRAME:
		return vector_append(
			&all->frames,
			(struct place){event->frame.module
					       ? all->modules.items[event->frame.module - 1]
					       : NULL,
				       event->frame.address});
	case EVENT_STACK:
		return vector_append(&all->stacks,
				     (struct table_stack){event->stack.parent, event->stack.frame});
	case EVENT_SAMPLE:
		all->ours++;
		return id_map_set(&all->stack_at, hash_pair(event->time, event->tid),
				  event->sample.stack);
	default:
		return 0;
	}
}

static struct object *object_at(struct comparison *all, const char *path)
{
	vector_for_each(file, &all->files)
		if (file->path == path)
			return file->object;
	struct known_file file = {path, NULL};
	struct error ignored;
	int fd = file_open_regular(path);
	if (fd >= 0)
		(void)object_open_fd(fd, &file.object, &ignored);
	assert_int_equal(vector_append(&all->files, file), 0);
	return file.object;
}

/* "   27249 __libc_start_call_main (/usr/lib/libc.so.6)", with an offset in the file. */
static bool parse_frame(struct comparison *all, char *line, struct place *place)
{
	char *rest;
	place->address = strtoull(line, &rest, 16);
	if (place->address > INT64_MAX)
		return false;
	*strrchr(rest, ')') = '\0';
	place->path = string_pool_copy(&all->paths, strstr(rest, " (") + strlen(" ("));
	struct object *object = object_at(all, place->path);
	if (object)
		object_address_of(object, place->address, &place->address);
	/* perf often stops at main's caller, two frames short of _start. */
	all->at_entry = !strncmp(rest, " __libc_start", strlen(" __libc_start")) ||
			(object && place->address - object_entry(object) <= ENTRY_SIZE);
	return true;
}

/* Whether our stack starts with perf's frames, which are innermost first. */
static bool agrees(const struct comparison *all, uint32_t stack, const struct place *theirs,
		   size_t count)
{
	size_t same = 0;
	struct place ours = {"nothing", 0};
	for (; stack && same < count; stack = all->stacks.items[stack - 1].parent) {
		struct place place = all->frames.items[all->stacks.items[stack - 1].frame - 1];
		if (!place.path)
			continue;
		if (place.path != theirs[same].path || place.address != theirs[same].address) {
			ours = place;
			break;
		}
		same++;
	}
	if (same < count && all->at_entry)
		print_message("frame %zu of %zu is %s+%#" PRIx64 ", and for perf %s+%#" PRIx64 "\n",
			      same, count, ours.path, ours.address, theirs[same].path,
			      theirs[same].address);
	return same == count;
}

static void compare(struct comparison *all, uint64_t time, uint32_t tid, const struct place *theirs,
		    size_t count)
{
	const uint32_t *stack = id_map_find(&all->stack_at, hash_pair(time, tid));
	bool agreed = stack && agrees(all, *stack, theirs, count);
	all->theirs++;
	all->complete += all->at_entry;
	all->agreed += agreed && all->at_entry;
	all->agreed_in_part += agreed && !all->at_entry;
	all->at_entry = false;
}

static void compare_with_script(struct comparison *all, FILE *script)
{
	static struct place theirs[DEPTH_MAX];
	size_t count = 0;
	uint64_t time = 0;
	uint32_t tid = 0;
	for (char line[16 * PATH_MAX], *rest; fgets(line, sizeof(line), script);) {
		if (*line == '\t') {
			count += count < DEPTH_MAX && parse_frame(all, line, &theirs[count]);
		} else if (*line != '\n') {
			tid = (uint32_t)strtoul(line, &rest, 10);
			time = strtoull(rest, &rest, 10) * 1000000000;
			time += strtoull(rest + 1, NULL, 10);
			count = 0;
		} else {
			compare(all, time, tid, theirs, count);
		}
	}
}

static void comparison_deinit(struct comparison *all)
{
	vector_for_each(file, &all->files)
		object_destroy(file->object);
	vector_deinit(&all->files);
	vector_deinit(&all->modules);
	vector_deinit(&all->frames);
	vector_deinit(&all->stacks);
	id_map_deinit(&all->stack_at);
	string_pool_deinit(&all->paths);
}

static int work(void)
{
	static uint64_t numbers[4096];
	while (clock() < CLOCKS_PER_SEC / 2) {
		for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
			numbers[i] = hash_u64(i);
		qsort(numbers, ARRAY_LENGTH(numbers), sizeof(*numbers), sorted_compare_u64);
	}
	return 0;
}

static FILE *run_shell(const char *command)
{
	FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c) */
	assert_non_null(output);
	return output;
}

TEST(samples_and_frames_agree_with_perf)
{
	char made[] = "/tmp/flamerec-perf-XXXXXX";
	AUTO_CLOSE int fd = given_path ? open(given_path, O_RDONLY) : mkstemp(made);
	assert_true(fd >= 0);
	char command[256];
	(void)snprintf(command, sizeof(command),
		       "exec perf record -q -N --no-bpf-event -m 8M -e cpu-clock -F 999 "
		       "--call-graph dwarf -o - -- "
		       "/proc/%d/exe --work >/dev/fd/%d",
		       getpid(), fd);
	if (!given_path && (unlink(made) < 0 || pclose(run_shell(command)) != 0)) {
		print_message("# needs a perf that may record\n");
		skip();
	}
	CLEANUP(comparison_deinit) struct comparison all = {0};
	CLEANUP(byte_stream_deinit) struct byte_stream stream = byte_stream_from_fd(fd);
	struct import_outcome outcome;
	struct error error;
	assert_ok(perf_data_read(&stream, &(struct import_options){0},
				 &(struct event_sink){.take = take, .context = &all}, &outcome,
				 &error),
		  &error);
	(void)snprintf(
		command, sizeof(command),
		"exec perf script --no-inline --no-demangle --ns -F tid,time,ip,sym,dso -i /dev/fd/%d",
		fd);
	FILE *script = run_shell(command);
	compare_with_script(&all, script);
	assert_int_equal(pclose(script), 0);
	print_message("%" PRIu64 " samples, and %" PRIu64
		      " for perf; it reaches the entry in %" PRIu64 ", and %" PRIu64
		      " of those agree, with %" PRIu64 " of the rest as far as it gets\n",
		      all.ours, all.theirs, all.complete, all.agreed, all.agreed_in_part);
	assert_true(all.ours > 0);
	assert_int_equal(all.ours, all.theirs);
	if (all.complete < 200) {
		print_message("# needs a perf that unwinds enough stacks to compare with\n");
		skip();
	}
	assert_true(1000 * all.agreed >= 995 * all.complete);
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--work"))
		return work();
	/* perf mounts tracefs unasked. Whoever may not leave this namespace may not mount either.
	 */
	if (unshare(CLONE_NEWNS) == 0 && mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return 1;
	given_path = argc > 1 ? argv[1] : NULL;
	const struct CMUnitTest tests[] = {cmocka_unit_test(samples_and_frames_agree_with_perf)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
