#include "record/names/kernel_modules.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "base/file.h"
#include "event/texts.h"
#include "object/kernel_layout.h"

#define SCAN_INTERVAL NS_PER_S
#define LISTING_INTERVAL (20 * NS_PER_MS)
/* On x86-64 the image may end right below the modules and BPF, which start here. */
#define X86_64_MODULES_START 0xffffffffc0000000

enum {
	IMAGE_SIZE_MAX = 96 << 20,
	FUNCTION_SIZE_MAX = 256 << 10,
	BLOCK_BYTES = 512,
	MODULE_LIST_SIZE_MAX = 1 << 20,
};

struct kernel_module {
	struct capture_module shared; /* first, so that capture's pointer is ours */
	struct kernel_part part;
	bool loaded;
	uint64_t first_scan;  /* the first scan of kallsyms that includes its names */
	struct id_map sent;   /* from the start of each function sent to its size */
	struct id_map blocks; /* from a block of addresses to the start of its latest function */
	uint8_t build_id[EVENT_BUILD_ID_MAX];
	char path[sizeof(((struct kernel_part *)0)->name) + 2];
};

void kernel_modules_deinit(struct kernel_modules *kernel)
{
	if (kernel->scan.running)
		pthread_join(kernel->scan.thread, NULL);
	kallsyms_deinit(&kernel->scan.table);
	kallsyms_deinit(&kernel->table);
	vector_for_each(module, &kernel->all) {
		id_map_deinit(&(*module)->sent);
		id_map_deinit(&(*module)->blocks);
		free(*module);
	}
	vector_deinit(&kernel->all);
	kernel_query_deinit(&kernel->query);
	bpf_programs_deinit(&kernel->programs);
	vector_deinit(&kernel->unnamed);
}

/* The number of the first scan that has not begun yet. */
static uint64_t next_scan(const struct kernel_modules *kernel)
{
	return kernel->scans + kernel->scan.running + 1;
}

static struct kernel_module *add_module(struct kernel_modules *kernel, struct kernel_part part)
{
	AUTO_FREE struct kernel_module *module = calloc(1, sizeof(*module));
	if (!module || vector_append(&kernel->all, module) < 0)
		return NULL;
	module->part = part;
	module->first_scan = next_scan(kernel);
	(void)snprintf(module->path, sizeof(module->path), "[%s]", part.name);
	uint32_t size = kernel_layout_build_id(kernel->image ? part.name : NULL, module->build_id);
	module->shared.identity = (struct event_module){
		.kind = MODULE_KERNEL,
		.path = module->path,
		.build_id = module->build_id,
		.build_id_size = size,
		/* With no build id, its addresses mean nothing in another recording. */
		.instance = size ? 0 : clock_read(CLOCK_REALTIME),
	};
	return TAKE(module);
}

static int list_modules(struct kernel_modules *kernel)
{
	CLEANUP(buffer_deinit) struct buffer list = {0};
	int result = file_read("/proc/modules", MODULE_LIST_SIZE_MAX, &list);
	if (result < 0)
		return result == -ENOMEM ? result : 0;
	vector_for_each(module, &kernel->all)
		(*module)->loaded = false;
	struct cursor text = cursor_over(list.bytes, list.size);
	for (struct kernel_part part; kernel_layout_next_module(&text, &part);) {
		struct kernel_module *known = NULL;
		vector_for_each(module, &kernel->all)
			if ((*module)->part.start == part.start &&
			    !strcmp((*module)->part.name, part.name))
				known = *module;
		if (!known && !(known = add_module(kernel, part)))
			return -ENOMEM;
		known->loaded = true;
	}
	return 0;
}

static int list_loaded_code(struct kernel_modules *kernel)
{
	TRY(list_modules(kernel));
	TRY(bpf_programs_list(&kernel->programs));
	kernel->listed = clock_now();
	return 0;
}

static int find_kernel_code(struct kernel_modules *kernel)
{
	kernel->searched = true;
	struct kernel_part image = {"kernel", kernel_layout_text_start(), IMAGE_SIZE_MAX};
	if (!image.start)
		return 0;
	if (image.start < X86_64_MODULES_START)
		image.size = MIN(image.size, X86_64_MODULES_START - image.start);
	kernel->image = add_module(kernel, image);
	if (kernel->image)
		kernel->generated = add_module(kernel, (struct kernel_part){.name = "kernel.jit"});
	return kernel->generated ? list_loaded_code(kernel) : -ENOMEM;
}

static bool holds(const struct kernel_module *module, uint64_t address)
{
	return address - module->part.start < module->part.size;
}

/* A module's size includes data that may be elsewhere, so the nearest start decides. */
static struct kernel_module *module_at(const struct kernel_modules *kernel, uint64_t address)
{
	struct kernel_module *nearest = holds(kernel->image, address) ? kernel->image : NULL;
	vector_for_each(module, &kernel->all)
		if ((*module)->loaded && holds(*module, address) &&
		    (!nearest || (*module)->part.start > nearest->part.start))
			nearest = *module;
	return nearest;
}

/* Says whether the address is in known code. */
static bool place_address(const struct kernel_modules *kernel, uint64_t address,
			  struct capture_kernel_place *place)
{
	uint32_t program = bpf_programs_find(&kernel->programs, address);
	struct kernel_module *module = program ? NULL : module_at(kernel, address);
	place->module = &(module ? module : kernel->generated)->shared;
	place->address = module ? address - module->part.start : program;
	return module || program;
}

static int locate(struct kernel_modules *kernel, uint64_t address,
		  struct capture_kernel_place *place)
{
	if (!kernel->searched)
		TRY(find_kernel_code(kernel));
	if (!kernel->image || place_address(kernel, address, place) ||
	    clock_now() - kernel->listed < LISTING_INTERVAL)
		return 0;
	TRY(list_loaded_code(kernel));
	place_address(kernel, address, place);
	return 0;
}

int kernel_modules_locate(struct kernel_modules *kernel, uint64_t address,
			  struct capture_kernel_place *place, struct error *error)
{
	if (locate(kernel, address, place) < 0)
		return error_no_memory(error);
	if (place->module || kernel->noted_hidden)
		return 0;
	kernel->noted_hidden = true;
	return event_send_note(
		kernel->sink, error,
		"Kernel functions are shown as [kernel], because /proc/kallsyms hides their addresses; to see them, record as root with kernel.kptr_restrict at 0 or 1.");
}

static void *read_symbols(void *context)
{
	struct kallsyms_scan *scan = context;
	/* The draining thread may wait for this one, which does not inherit its priority. */
	(void)setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, (id_t)getpid()));
	scan->result = kernel_layout_read_symbols(&scan->table);
	return NULL;
}

/* If no thread can be started, the end of the segment does the scan itself. */
static void start_scan(struct kallsyms_scan *scan, uint64_t now)
{
	scan->started = now;
	scan->running = !pthread_create(&scan->thread, NULL, read_symbols, scan);
}

static int send_function(struct kernel_modules *kernel, struct unnamed_frame frame,
			 const struct kallsyms_function *function, struct error *error)
{
	struct kernel_module *module = frame.module;
	uint64_t within = module->part.start + frame.address - function->start;
	if (function->start < module->part.start || within > FUNCTION_SIZE_MAX)
		return 0;

	/*
	 * Where the size is unknown, the symbol ends just after this frame. The distance to the
	 * next symbol may cross into another module, and would reveal the kernel's layout.
	 */
	struct event event = {
		.type = EVENT_SYMBOL,
		.symbol = {module->shared.identity.id, function->start - module->part.start,
			   function->size ? function->size : within + 1, function->name, 0, 0},
	};
	const uint32_t *sent = id_map_find(&module->sent, event.symbol.start);
	uint32_t size = (uint32_t)MIN(event.symbol.size, UINT32_MAX);
	if (id_map_set(&module->blocks, frame.address / BLOCK_BYTES, (uint32_t)event.symbol.start) <
	    0)
		return error_no_memory(error);
	if (sent && *sent >= size)
		return 0;
	if (id_map_set(&module->sent, event.symbol.start, size) < 0)
		return error_no_memory(error);
	return event_send(kernel->sink, &event, error);
}

/* Most new addresses are in a function that was sent for another one close by. */
static bool is_named(struct unnamed_frame frame)
{
	const uint32_t *start = id_map_find(&frame.module->blocks, frame.address / BLOCK_BYTES);
	const uint32_t *size = start ? id_map_find(&frame.module->sent, *start) : NULL;
	return size && frame.address - *start < *size;
}

static bool table_covers(const struct kernel_modules *kernel, struct unnamed_frame frame)
{
	return kernel->scans >= frame.module->first_scan;
}

static int name_from_table(struct kernel_modules *kernel, struct unnamed_frame frame,
			   struct error *error)
{
	struct kallsyms_function function;
	if (!kallsyms_find(&kernel->table, frame.module->part.start + frame.address, &function))
		return 0;
	return send_function(kernel, frame, &function, error);
}

int kernel_modules_frame(struct kernel_modules *kernel, struct capture_module *module,
			 uint64_t address, struct error *error)
{
	if (module == &kernel->generated->shared) {
		const char *name = string_pool_text(&kernel->programs.names, (uint32_t)address);
		struct event event = {.type = EVENT_SYMBOL,
				      .symbol = {module->identity.id, address, 1, name, 0, 0}};
		return address ? event_send(kernel->sink, &event, error) : 0;
	}
	struct unnamed_frame frame = {(struct kernel_module *)module, address};
	if (is_named(frame))
		return 0;
	struct kallsyms_function function;
	if (kernel_query_find(&kernel->query, frame.module->part.start + address, &function))
		return send_function(kernel, frame, &function, error);
	if (table_covers(kernel, frame))
		return name_from_table(kernel, frame, error);
	if (!kernel->scan.started)
		start_scan(&kernel->scan, clock_now());
	return vector_append(&kernel->unnamed, frame) < 0 ? error_no_memory(error) : 0;
}

static int finish_scan(struct kernel_modules *kernel, struct error *error)
{
	kernel->scan.running = false;
	if (kernel->scan.result < 0)
		return error_no_memory(error);
	kallsyms_deinit(&kernel->table);
	kernel->table = kernel->scan.table;
	kernel->scan.table = (struct kallsyms){0};
	kernel->scans++;

	size_t kept = 0;
	vector_for_each(frame, &kernel->unnamed) {
		if (table_covers(kernel, *frame))
			TRY(name_from_table(kernel, *frame, error));
		else
			kernel->unnamed.items[kept++] = *frame;
	}
	kernel->unnamed.count = kept;
	return 0;
}

int kernel_modules_poll(struct kernel_modules *kernel, uint64_t now, struct error *error)
{
	struct kallsyms_scan *scan = &kernel->scan;
	if (scan->running)
		return pthread_tryjoin_np(scan->thread, NULL) ? 0 : finish_scan(kernel, error);
	if (kernel->unnamed.count && now > scan->started + SCAN_INTERVAL)
		start_scan(scan, now);
	return 0;
}

static int await_scan(struct kernel_modules *kernel, struct error *error)
{
	if (kernel->scan.running)
		pthread_join(kernel->scan.thread, NULL);
	else
		read_symbols(&kernel->scan);
	return finish_scan(kernel, error);
}

int kernel_modules_name(struct kernel_modules *kernel, uint64_t address, const char **name,
			struct error *error)
{
	*name = NULL;
	struct capture_kernel_place place = {0};
	TRY(kernel_modules_locate(kernel, address, &place, error));
	if (!place.module || place.module == &kernel->generated->shared)
		return 0;
	struct kallsyms_function function;
	if (kernel_query_find(&kernel->query, address, &function)) {
		*name = function.name;
		return 0;
	}
	struct unnamed_frame frame = {(struct kernel_module *)place.module, place.address};
	while (!table_covers(kernel, frame))
		TRY(await_scan(kernel, error));
	if (kallsyms_find(&kernel->table, address, &function))
		*name = function.name;
	return 0;
}

int kernel_modules_end_segment(struct kernel_modules *kernel, struct error *error)
{
	while (kernel->unnamed.count)
		TRY(await_scan(kernel, error));
	vector_for_each(module, &kernel->all)
		id_map_clear(&(*module)->sent);
	kernel->noted_hidden = false;
	return 0;
}
