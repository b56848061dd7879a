/*
 * kernel_frame FOLDER MODULE FILE SYMBOL OFFSET: prints the levels of a frame in the kernel module
 * MODULE, which has FILE's build id and is said to have SYMBOL there, with FOLDER as --debug-dir.
 * It links with the project's library.
 */
#include <err.h>
#include <fcntl.h>

#include "object/object.h"
#include "symbol/symbolizer.h"

int main(int count, char **arguments)
{
	struct error error;
	CLEANUP(object_destroyp) struct object *object = NULL;
	if (count != 6 || object_open_fd(open(arguments[3], O_RDONLY), &object, &error) < 0)
		errx(2, "usage: kernel_frame FOLDER MODULE FILE SYMBOL OFFSET");
	const char *folder = arguments[1];
	struct symbolizer_options options = {.debug_dirs = &folder, .debug_dir_count = 1};
	struct event_module module = {.id = 1, .kind = MODULE_KERNEL, .path = arguments[2]};
	module.build_id_size = (uint32_t)object_build_id(object, &module.build_id);
	struct event_frame frame = {.module = 1, .address = strtoull(arguments[5], NULL, 0)};
	struct event_symbol symbol = {1, frame.address, 1, arguments[4], 0, 0};

	CLEANUP(symbolizer_destroyp) struct symbolizer *symbolizer = symbolizer_create(&options);
	struct symbol_resolution name;
	if (symbolizer_add_module(symbolizer, &module) < 0 ||
	    symbolizer_add_symbol(symbolizer, &symbol) < 0 ||
	    symbolizer_resolve(symbolizer, &frame, 0, &name) < 0)
		errx(1, "out of memory");
	for (uint32_t i = 0; i < name.count; i++)
		printf("%s%c", name.levels[i].name, i + 1 < name.count ? ';' : '\n');
	return 0;
}
