/*
 * frame_dump RECORDING: prints a line for each frame of a recording of one segment. Its fields,
 * between tabs, are the module, the address, and "FUNCTION LINE" for each level, innermost first.
 * It links with the project's library.
 */
#include <err.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/string_pool.h"
#include "format/reader.h"
#include "symbol/symbolizer.h"

struct dump {
	struct symbolizer *symbolizer;
	struct string_pool strings;
	VECTOR(const char *) paths;
	VECTOR(struct event_frame) frames;
};

static int take(void *context, const struct event *event, struct error *error UNUSED)
{
	struct dump *dump = context;
	if (event->type == EVENT_MODULE) {
		TRY(vector_append(&dump->paths,
				  string_pool_copy(&dump->strings, event->module.path)));
		return symbolizer_add_module(dump->symbolizer, &event->module);
	}
	if (event->type == EVENT_FRAME && event->frame.module && !*event->frame.name)
		return vector_append(&dump->frames,
				     (struct event_frame){.module = event->frame.module,
							  .address = event->frame.address});
	return event->type == EVENT_SYMBOL ? symbolizer_add_symbol(dump->symbolizer, &event->symbol)
					   : 0;
}

int main(int count, char **arguments)
{
	static struct dump dump;
	static struct buffer file;
	static struct error error;
	dump.symbolizer =
		symbolizer_create(&(struct symbolizer_options){.lines = true, .no_demangle = true});
	struct event_sink sink = {.take = take, .context = &dump};
	CLEANUP(format_reader_destroyp) struct format_reader *reader = format_reader_create(&sink);
	if (count != 2 || file_read(arguments[1], SIZE_MAX, &file) < 0 ||
	    format_reader_feed(reader, file.bytes, file.size, &error) < 0)
		errx(1, "cannot read the recording: %s", error.message);

	vector_for_each(frame, &dump.frames) {
		struct symbol_resolution name;
		if (symbolizer_resolve(dump.symbolizer, frame, UINT64_MAX, &name) < 0)
			errx(1, "out of memory");
		printf("%s\t0x%" PRIx64, dump.paths.items[frame->module - 1], frame->address);
		for (uint32_t i = name.count; i-- > 0;)
			printf("\t%s %" PRIu32, name.levels[i].name, name.levels[i].line);
		putchar('\n');
	}
	return 0;
}
