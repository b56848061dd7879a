#include "record/names/jit_modules.h"

#include "base/clock.h"
#include "base/units.h"
#include "event/texts.h"
#include "jit/paths.h"
#include "record/names/jit_process.h"

#define READ_INTERVAL (10 * NS_PER_MS)
#define SEND_INTERVAL (500 * NS_PER_MS)
/* How long the files of a process that has ended are still read. */
#define LINGER_TIME (5 * NS_PER_S)

enum {
	POLL_BYTES_MAX = 1 << 20, /* of a file, so that the rings are not kept waiting */
	SEGMENT_BYTES_MAX = 32 << 20,
	LAST_BYTES_MAX = 512 << 20,
	ENDED_MAX = 32,
};

struct jit_module {
	struct capture_module shared; /* first, so that capture's pointer is ours */
	struct jit_process process;
	uint64_t image;
	uint64_t parent_image; /* whose code it was forked with, or 0 */
	uint64_t start_time;
	uint64_t mappings;
	uint64_t ended;
	bool recorded;	 /* it, or a child forked from it, has had a frame */
	bool in_segment; /* it has a frame in this segment, and so a valid id */
	bool has_forked;
	bool noted;
	bool awaited;	    /* after the recording's end, for names that it still lacks */
	uint64_t read_late; /* when its files were read then */
};

static void remove_module(struct jit_modules *modules, size_t place)
{
	struct jit_module *module = modules->all.items[place];
	jit_process_deinit(&module->process);
	free(module);
	modules->all.count--;
	memmove(&modules->all.items[place], &modules->all.items[place + 1],
		(modules->all.count - place) * sizeof(struct jit_module *));
}

void jit_modules_deinit(struct jit_modules *modules)
{
	while (modules->all.count)
		remove_module(modules, modules->all.count - 1);
	vector_deinit(&modules->all);
}

static struct jit_module *find_image(const struct jit_modules *modules, uint64_t image)
{
	vector_for_each(known, &modules->all)
		if ((*known)->image == image)
			return *known;
	return NULL;
}

static struct jit_module *module_of(struct jit_modules *modules,
				    const struct capture_mapper *mapper)
{
	struct jit_module *found = find_image(modules, mapper->image);
	if (found)
		return found;
	AUTO_FREE struct jit_module *module = calloc(1, sizeof(*module));
	if (!module || vector_append(&modules->all, module) < 0)
		return NULL;
	modules->added++;
	module->image = mapper->image;
	module->shared.identity = (struct event_module){
		.kind = MODULE_JIT,
		.path = "[jit]",
		.pid = mapper->pid,
		/* Another recording may have the same pid and image. */
		.instance = clock_read(CLOCK_REALTIME),
	};
	module->start_time = mapper->time;
	jit_process_init(&module->process, mapper);
	vector_for_each(known, &modules->all)
		if ((*known)->mappings && (*known)->process.pid == module->process.forked_from) {
			module->parent_image = (*known)->image;
			(*known)->has_forked = true;
		}
	return TAKE(module);
}

int jit_modules_map(struct jit_modules *modules, const struct capture_mapper *mapper,
		    const struct perf_mapping *mapping, struct capture_module **module)
{
	struct jit_module *found = module_of(modules, mapper);
	if (!found)
		return -ENOMEM;
	if (jit_is_dump_path(mapping->path))
		jit_process_add_dump(&found->process, mapper, mapping);
	found->mappings++;
	*module = &found->shared;
	return 0;
}

int jit_modules_frame(struct capture_module *module, uint64_t address)
{
	struct jit_module *jit = (struct jit_module *)module;
	jit->recorded = jit->in_segment = true;
	return jit_table_record(&jit->process.table, address);
}

void jit_modules_unmap(struct jit_modules *modules, struct capture_module *module)
{
	struct jit_module *jit = (struct jit_module *)module;
	if (--jit->mappings)
		return;
	jit->ended = clock_now();
	/* The process has ended or called exec. Its names may still be needed. */
	if (jit->recorded || jit->has_forked)
		return;
	for (size_t i = modules->all.count; i-- > 0;)
		if (modules->all.items[i] == jit)
			remove_module(modules, i);
}

/* A forked child runs code that only its ancestors' files name. */
static int inherit_names(struct jit_modules *modules, struct jit_module *module)
{
	struct jit_module *parent;
	for (const struct jit_module *child = module;
	     child->parent_image && (parent = find_image(modules, child->parent_image));
	     child = parent) {
		if (!parent->recorded)
			TRY(jit_process_read(&parent->process, POLL_BYTES_MAX));
		parent->recorded = true;
		TRY(jit_table_inherit(&module->process.table, &parent->process.table,
				      child->start_time));
	}
	return 0;
}

static int send_names(struct jit_modules *modules, struct jit_module *module, struct error *error)
{
	if (!module->in_segment)
		return 0;
	if (inherit_names(modules, module) < 0)
		return error_no_memory(error);
	struct jit_table *table = &module->process.table;
	TRY(jit_table_send(table, module->shared.identity.id, modules->sink, error));
	if (!table->forgotten || module->noted)
		return 0;
	module->noted = true;
	return event_send_note(
		modules->sink, error,
		"A process named more generated code than the recorder keeps, so its oldest functions may be shown as [jit].");
}

static int read_names(struct jit_module *module, uint64_t limit, struct error *error)
{
	if (!module->recorded)
		return 0;
	if (jit_process_read(&module->process, limit) < 0 ||
	    (limit == LAST_BYTES_MAX && jit_process_finish_map(&module->process) < 0))
		return error_no_memory(error);
	return 0;
}

int jit_modules_poll(struct jit_modules *modules, uint64_t now, struct error *error)
{
	if (now - modules->last_read < READ_INTERVAL)
		return 0;
	modules->last_read = now;
	bool sending = now - modules->last_send >= SEND_INTERVAL;
	if (sending)
		modules->last_send = now;
	size_t ended = 0;
	for (size_t i = modules->all.count; i-- > 0;) {
		struct jit_module *module = modules->all.items[i];
		bool expired = !module->mappings &&
			       (++ended > ENDED_MAX || now > module->ended + LINGER_TIME);
		TRY(read_names(module, expired ? LAST_BYTES_MAX : POLL_BYTES_MAX, error));
		if (sending || expired)
			TRY(send_names(modules, module, error));
		if (expired)
			remove_module(modules, i);
	}
	return 0;
}

int jit_modules_end_segment(struct jit_modules *modules, bool is_last, struct error *error)
{
	vector_for_each(each, &modules->all) {
		struct jit_module *module = *each;
		TRY(read_names(module, is_last ? LAST_BYTES_MAX : SEGMENT_BYTES_MAX, error));
		TRY(send_names(modules, module, error));
		module->in_segment = module->noted = false;
		if (jit_table_restart(&module->process.table) < 0)
			return error_no_memory(error);
	}
	return 0;
}

void jit_modules_await_names(struct jit_modules *modules, uint64_t end)
{
	vector_for_each(each, &modules->all) {
		struct jit_table *table = &(*each)->process.table;
		/* At the end of a segment, the table keeps only the addresses that have no name. */
		(*each)->awaited = table->addresses.count > 0;
		table->ended = end;
	}
}

static int read_late(struct jit_module *module, struct error *error)
{
	module->awaited = false;
	module->read_late = clock_now();
	return read_names(module, LAST_BYTES_MAX, error);
}

int jit_modules_poll_late(struct jit_modules *modules, bool *awaiting, struct error *error)
{
	*awaiting = false;
	vector_for_each(each, &modules->all) {
		/* This cannot be put off, since another process may get its id, and so its map. */
		if ((*each)->awaited && !jit_process_is_alive(&(*each)->process))
			TRY(read_late(*each, error));
		*awaiting |= (*each)->awaited;
	}
	return 0;
}

int jit_modules_send_late(struct jit_modules *modules, uint32_t last_id, struct error *error)
{
	uint64_t delay = 0;
	vector_for_each(each, &modules->all) {
		struct jit_module *module = *each;
		struct jit_table *table = &module->process.table;
		if (module->awaited)
			TRY(read_late(module, error));
		if (!module->read_late)
			continue;
		if (inherit_names(modules, module) < 0)
			return error_no_memory(error);
		if (!jit_table_names_any(table))
			continue;
		struct event event = {.type = EVENT_MODULE, .module = module->shared.identity};
		event.module.id = ++last_id;
		TRY(event_send(modules->sink, &event, error));
		table->changed = true;
		TRY(jit_table_send(table, last_id, modules->sink, error));
		delay = MAX(delay, module->read_late - table->ended);
	}
	if (delay <= LINGER_TIME)
		return 0;
	return event_send_note(
		modules->sink, error,
		"Generated code was named up to %s after the recording ended, so code that was replaced meanwhile may have the name of its replacement.",
		units_duration(delay).text);
}
