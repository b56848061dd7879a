#include "lib/import/text/summed.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/budget.h"
#include "base/units.h"
#include "lib/import/text/names.h"

static void summed_deinit(struct summed *summed)
{
	totals_deinit(&summed->totals);
	string_pool_deinit(&summed->events);
	frame_list_deinit(&summed->list);
	string_pool_deinit(&summed->texts);
	vector_deinit(&summed->frames);
	vector_deinit(&summed->keys);
}

/* A line is gone when the next is read, so the entry needs its own copy. */
static int keep(struct summed *summed, struct span *span)
{
	uint32_t id;
	TRY(string_pool_add(&summed->texts, span->at, span->size, &id));
	span->at = string_pool_text(&summed->texts, id);
	return 0;
}

int summed_add_frame(struct summed *summed, struct summed_frame frame, struct error *error)
{
	if (lines_is_too_deep(summed->lines, summed->frames.count + summed->keys.count + 1))
		return lines_too_deep(summed->lines, error);
	frame.name = name_without_offset(frame.name, true);
	struct cursor digits = span_cursor(frame.name);
	uint64_t address = span_starts(frame.name, "0x") ? text_line_hex(&digits) : 0;
	if (address && !digits.left)
		frame.address = address;
	if ((address && !digits.left) || span_is(frame.name, "[unknown]"))
		frame.name.size = 0;
	frame.name = name_without_parameters(frame.name);
	/* On 64-bit machines the kernel has the top of the address space. */
	frame.kernel |= frame.address >> 48 == 0xffff || span_ends(frame.name, "_[k]");
	TRY(keep(summed, &frame.name));
	TRY(keep(summed, &frame.module));
	TRY(keep(summed, &frame.source));
	return vector_append(&summed->frames, frame);
}

int summed_set_comm(struct summed *summed, struct span comm)
{
	return string_pool_add(&summed->totals.texts, comm.at, comm.size, &summed->thread.comm);
}

int summed_add_key(struct summed *summed, struct span key)
{
	struct totals_thread *thread = &summed->thread;
	uint64_t number;
	bool is_number = span_is_number(key, &number);
	if (!key.size)
		return 0;
	if (!is_number && !thread->comm)
		return summed_set_comm(summed, key);
	if (is_number && number <= INT32_MAX && summed->id_count < 2) {
		*(summed->id_count++ ? &thread->tid : &thread->pid) = (uint32_t)number;
		return 0;
	}
	TRY(keep(summed, &key));
	/* One past the limit is enough to have the stack refused. */
	return lines_is_too_deep(summed->lines, summed->keys.count)
		       ? 0
		       : vector_append(&summed->keys, key);
}

/* All that the kernel calls is the kernel's too. Returns whether the stack has such frames. */
static bool mark_kernel(struct summed *summed, size_t first, size_t end)
{
	bool inside = false;
	while (end-- > first) {
		struct summed_frame *frame = &summed->frames.items[end];
		inside = frame->kernel |= inside || name_enters_kernel(frame->name);
	}
	return inside;
}

static int add_frames(struct summed *summed, size_t first, size_t end, struct error *error)
{
	for (size_t i = first; i < end; i++) {
		const struct summed_frame *frame = &summed->frames.items[i];
		struct span path = frame->module;
		if (frame->kernel && !path.size)
			path = span_of("kernel");
		struct event_module code = {
			.kind = frame->kernel ? MODULE_KERNEL : emitter_module_kind(path),
			.flags = emitter_named_flags(name_is_mangled(frame->name)),
		};
		uint64_t address = summed->addresses && !frame->name.size ? frame->address : 0;
		uint32_t id;
		TRY(emitter_module(summed->emitter, code, path, &code.id, error));
		TRY(emitter_frame(summed->emitter, code.id, frame->name, address, &id, error));
		TRY(frame_list_add(&summed->list, id, frame->address, frame->inlined, error));
		TRY(frame_list_set_source(&summed->list, frame->source, false));
	}
	return frame_list_flush(&summed->list, error);
}

static int add_marker(struct summed *summed, enum frame_marker marker, struct error *error)
{
	uint32_t frame;
	TRY(emitter_frame(summed->emitter, 0, span_of(""), marker, &frame, error));
	return vector_append(&summed->list.frames, frame);
}

static int intern_stack(struct summed *summed, uint32_t *stack, struct error *error)
{
	size_t second = summed->second, count = summed->frames.count;
	for (size_t i = summed->keys.count; i--;)
		TRY(vector_append(&summed->frames, summed_frame_named(summed->keys.items[i])));
	frame_list_clear(&summed->list);
	if (summed->lacks_kernel_stack)
		TRY(add_marker(summed, MARKER_KERNEL, error));
	/* The kernel's stack is the inner one, whichever was printed first. */
	bool first_is_kernel = mark_kernel(summed, 0, second);
	bool swapped = mark_kernel(summed, second, count) && !first_is_kernel;
	TRY(add_frames(summed, swapped ? second : 0, count, error));
	TRY(add_frames(summed, 0, swapped ? second : 0, error));
	if (summed->lacks_user_stack)
		TRY(add_marker(summed, MARKER_TRUNCATED, error));
	TRY(add_frames(summed, count, summed->frames.count, error));
	if (lines_is_too_deep(summed->lines, summed->list.frames.count))
		return lines_too_deep(summed->lines, error);
	return emitter_stack(summed->emitter, summed->list.frames.items, summed->list.frames.count,
			     stack, error);
}

int summed_close(struct summed *summed, const struct summed_event *event, uint64_t weight,
		 struct error *error)
{
	/* Equal entries are summed here, so the limit on events that are sent never sees them. */
	uint64_t stored = byte_stream_stored(summed->lines->stream);
	if (++summed->items > budget_items(stored))
		return budget_refuse(budget_items(stored), "events", stored, error);
	struct total total = {summed->thread, .count = event->is_one_sample ? 1 : weight};
	if (__builtin_mul_overflow(weight, event->period, &total.period))
		total.period = UINT64_MAX;
	/* A number that is the only key also names the thread, so that it shows. */
	char name[16];
	if (summed->id_count && !total.thread.comm) {
		int size = snprintf(name, sizeof(name), "%" PRIu32, total.thread.pid);
		TRY(string_pool_add(&summed->totals.texts, name, (size_t)size, &total.thread.comm));
	}
	TRY(string_pool_add(&summed->events, event->source.name, strlen(event->source.name),
			    &total.source));
	if (--total.source == summed->totals.sources.count)
		TRY(totals_add_source(&summed->totals, event->source, &total.source, error));
	TRY(intern_stack(summed, &total.stack, error));
	summed_clear(summed);
	return weight ? totals_add(&summed->totals, total, error) : 0;
}

void summed_clear(struct summed *summed)
{
	summed->frames.count = summed->keys.count = summed->second = summed->id_count = 0;
	summed->thread = (struct totals_thread){0};
	summed->lacks_kernel_stack = summed->lacks_user_stack = false;
}

void summed_drop(struct summed *summed)
{
	summed->dropped += summed->frames.count > 0;
	summed_clear(summed);
}

int summed_read(const struct summed_dialect *dialect, struct lines *lines, struct emitter *emitter,
		bool addresses, uint64_t *dropped, struct error *error)
{
	CLEANUP(summed_deinit)
	struct summed summed = {lines, emitter, addresses, .list.emitter = emitter};
	TRY(emitter_start(emitter, dialect->producer, 0, error));
	TRY(dialect->read(&summed, error));
	summed_drop(&summed);
	const char *cause = "the text is cut short, or has a histogram or a negative number there";
	if (!summed.totals.all.count && summed.dropped)
		return error_set(error, ENODATA,
				 "it is %s output in which no stack has a count; %s",
				 dialect->producer, cause);
	if (!summed.totals.all.count)
		return error_set(error, ENODATA, "it is %s output with no stacks in it",
				 dialect->producer);
	TRY(totals_send(&summed.totals, emitter->sink, 0, error));
	*dropped = summed.dropped;
	if (!summed.dropped)
		return 0;
	return event_send_note(emitter->sink, error, "%s %s left out for lack of a count; %s",
			       units_count(summed.dropped).text,
			       summed.dropped == 1 ? "stack was" : "stacks were", cause);
}
