#include "lib/capture/runtimes.h"

#include <string.h>

#include "base/units.h"
#include "event/info.h"
#include "lib/capture/hotspot.h"

/* A JIT may put other code at an address, so a window is read again when it is this old. */
#define WINDOW_LIFE NS_PER_S

static const struct mapping *find_libjvm(const struct proc_space *space)
{
	for (const struct proc_region *region = proc_space_next(space, 0); region;
	     region = proc_space_next(space, region->end)) {
		const struct mapping *mapping = (const struct mapping *)region->backing;
		if (!mapping->module)
			continue;
		const struct event_module *module = &mapping->module->identity;
		if (module->kind == MODULE_LIBRARY && !strcmp(basename(module->path), "libjvm.so"))
			return mapping;
	}
	return NULL;
}

/* A JVM may be loaded, or finish starting, at any time. Either changes the process's mappings. */
static void look_for_jvm(const struct proc_thread *task, struct capture_jvm *jvm)
{
	const struct proc_space *space = &task->process->space;
	if (jvm->kind == JVM_WITH_FRAME_POINTERS || jvm->interpreter_size ||
	    jvm->generation == space->generation)
		return;
	jvm->generation = space->generation;
	const struct mapping *library = find_libjvm(space);
	if (!library)
		return;
	jvm->kind = jvm->kind ?: JVM_UNREADABLE;
	hotspot_examine(library, task->tid, jvm);
}

bool runtimes_code_is_opaque(const struct proc_thread *task, const struct mapping *mapping,
			     uint64_t address)
{
	struct capture_jvm *jvm = &mapping->module->jvm;
	if (mapping->module->identity.kind != MODULE_JIT || !mapping->host->read_memory)
		return false;
	look_for_jvm(task, jvm);
	if (jvm->kind == JVM_NONE || jvm->kind == JVM_WITH_FRAME_POINTERS)
		return false;
	/* The interpreter always keeps one, as does the stub through which C++ calls Java. */
	return address - jvm->interpreter >= jvm->interpreter_size &&
	       address + 1 != jvm->call_stub_return;
}

size_t runtimes_read_code(struct runtimes *runtimes, const struct proc_thread *task,
			  uint64_t address, uint8_t bytes[UNWIND_CODE_WINDOW])
{
	const struct mapping *mapping = mappings_find(&task->process->space, address);
	if (!mapping || !mapping->host->read_memory)
		return 0;
	const struct capture_host *host = mapping->host;
	uint64_t image = task->process->image, now = host->now();
	struct code_window *window =
		&runtimes->windows[hash_u64(address ^ hash_u64(image)) % CODE_WINDOWS];
	bool is_known = window->image == image && window->address == address;
	if (!is_known)
		*window = (struct code_window){.image = image, .address = address};
	if (!is_known || now - window->read_at > WINDOW_LIFE) {
		window->read_at = now;
		window->size = host->read_memory(host->context, task->tid, address, window->bytes,
						 sizeof(window->bytes))
				       ?: window->size;
	}
	memcpy(bytes, window->bytes, window->size);
	return window->size;
}

void runtimes_count(struct runtimes *runtimes, const struct proc_thread *task, uint64_t address,
		    enum unwind_stop stop)
{
	const struct mapping *mapping = mappings_find(&task->process->space, address);
	if (!mapping)
		return;
	const struct capture_module *module = mapping->module;
	if (module->object)
		runtimes->tallies[RUNTIME_GO] += object_info(module->object)->is_go;
	else if (stop != UNWIND_COMPLETE && runtimes_code_is_opaque(task, mapping, address))
		runtimes->tallies[module->jvm.kind == JVM_UNREADABLE ? RUNTIME_JVM_UNREADABLE
								     : RUNTIME_JVM_WITHOUT_FLAG]++;
}

const char *runtime_tally_name(enum runtime_tally tally)
{
	static const char *const names[RUNTIME_TALLY_COUNT] = {
		[RUNTIME_GO] = TALLY_GO,
		[RUNTIME_JVM_WITHOUT_FLAG] = TALLY_JVM_WITHOUT_FLAG,
		[RUNTIME_JVM_UNREADABLE] = TALLY_JVM_UNREADABLE,
	};
	return names[tally];
}
