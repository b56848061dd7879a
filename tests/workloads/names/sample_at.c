/*
 * sample_at program|kernel FILE ADDRESS...: writes a recording to standard output, with one sample
 * at each hexadecimal address of FILE, which may be for any machine. It links with the project's
 * library.
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>

#include "format/writer.h"
#include "object/object.h"

static struct error error;

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", error_message(&error, result));
}

static void emit(struct format_writer *writer, struct event event)
{
	check(event_send(format_writer_sink(writer), &event, &error));
}

int main(int count, char **arguments)
{
	CLEANUP(object_destroyp) struct object *object = NULL;
	if (count < 4 || object_open_fd(open(arguments[2], O_RDONLY), &object, &error) < 0)
		errx(2, "usage: sample_at program|kernel FILE ADDRESS...");
	AUTO_FREE char *path = realpath(arguments[2], NULL);
	bool is_kernel = !strcmp(arguments[1], "kernel");
	struct event_module module = {.id = 1,
				      .kind = is_kernel ? MODULE_KERNEL : MODULE_PROGRAM,
				      .path = is_kernel ? "[kernel]" : path};
	module.build_id_size = (uint32_t)object_build_id(object, &module.build_id);

	CLEANUP(format_writer_destroyp) struct format_writer *writer = format_writer_create(stdout);
	check(writer ? 0 : -ENOMEM);
	emit(writer, (struct event){EVENT_SEGMENT, .time = 1, .segment.recording = 1});
	emit(writer, (struct event){EVENT_SOURCE, .source = {.name = "cpu-clock",
							     .unit = UNIT_NANOSECONDS,
							     .period = 1000}});
	emit(writer, (struct event){EVENT_MODULE, .module = module});
	emit(writer, (struct event){EVENT_TASK, 1, .time = 1, .task = {.pid = 1, .comm = "app"}});
	for (uint32_t id = 1; id + 2 < (uint32_t)count; id++) {
		uint64_t address = strtoull(arguments[id + 2], NULL, 16);
		emit(writer, (struct event){EVENT_FRAME, .frame = {id, 1, .address = address}});
		emit(writer, (struct event){EVENT_STACK, .stack = {id, .frame = id}});
		emit(writer, (struct event){EVENT_SAMPLE, 1, .time = id + 1,
					    .sample = {0, id, 1, .period = 1000}});
	}
	emit(writer, (struct event){EVENT_END, .cpu = EVENT_NO_CPU, .time = (uint64_t)count});
	check(format_writer_flush(writer, &error));
	return 0;
}
