#include "tests/support/transcript.h"

#include <inttypes.h>

#include "tests/support/unit.h"

static void describe_stack(struct transcript *transcript, uint32_t stack)
{
	assert_true(stack <= transcript->table.stacks.count);
	for (; stack; stack = stack_table_stack(&transcript->table, stack)->parent) {
		const struct table_frame *frame = stack_table_frame(
			&transcript->table, stack_table_stack(&transcript->table, stack)->frame);
		buffer_printf(&transcript->timed, " %u:%" PRIx64 "%s", frame->module,
			      frame->address,
			      string_pool_text(&transcript->table.names, frame->name));
	}
}

static void describe_numbers(struct buffer *out, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_printf(out, " %" PRIu64, numbers[i]);
}

#define DESCRIBE(out, ...) \
	describe_numbers(out, (uint64_t[]){__VA_ARGS__}, ARRAY_LENGTH(((uint64_t[]){__VA_ARGS__})))

static void describe_timed(struct transcript *transcript, const struct event *event)
{
	struct buffer *out = &transcript->timed;
	buffer_printf(out, "\n%s", event_type_name(event->type));
	DESCRIBE(out, event->tid, event->cpu,
		 event->type == EVENT_SAMPLE ? event->time / 1000 : event->time);
	if (event->type == EVENT_SEGMENT) {
		DESCRIBE(out, event->segment.recording, event->segment.sequence);
		stack_table_clear(&transcript->table);
	} else if (event->type == EVENT_SAMPLE) {
		DESCRIBE(out, event->sample.source, event->sample.count, event->sample.period);
		describe_numbers(out, event->sample.values, event->sample.value_count);
		describe_stack(transcript, event->sample.stack);
		transcript->samples++;
		transcript->stackless_samples += !event->sample.stack;
	} else if (event->type == EVENT_TASK) {
		DESCRIBE(out, event->task.reason, event->task.pid, event->task.parent_tid,
			 event->task.now.state);
		buffer_add_text(out, event->task.comm);
		describe_stack(transcript, event->task.now.stack);
	} else if (event->type == EVENT_SWITCH_OUT || event->type == EVENT_WAIT_STACK) {
		DESCRIBE(out, event->wait.state, event->wait.origin);
		describe_stack(transcript, event->wait.stack);
	} else if (event->type == EVENT_WAKE) {
		DESCRIBE(out, event->wake.kind, event->wake.tid);
		describe_stack(transcript, event->wake.stack);
	} else if (event->type == EVENT_TASK_TIMES) {
		DESCRIBE(out, event->task_times.since, event->task_times.running,
			 event->task_times.queued);
	} else if (event->type == EVENT_WAIT_FD) {
		const struct event_wait_fd *fd = &event->wait_fd;
		DESCRIBE(out, fd->kind, fd->peer_pid, fd->other_peers);
		buffer_printf(out, " %s %s", fd->call, fd->name);
	} else if (event->type == EVENT_ARGV) {
		DESCRIBE(out, event->argv.pid, event->argv.truncated);
		buffer_add_text(out, event->argv.text);
	} else if (event->type == EVENT_COUNTER) {
		DESCRIBE(out, event->counter.source, event->counter.since, event->counter.value,
			 event->counter.enabled, event->counter.running);
	} else if (event->type == EVENT_LOSS) {
		DESCRIBE(out, event->loss.kind, event->loss.since, event->loss.until,
			 event->loss.count, event->loss.lower_bound);
		transcript->damages += event->loss.kind == LOSS_DAMAGE;
	}
}

static uint64_t hash_definition(const struct event *event)
{
	CLEANUP(buffer_deinit) struct buffer out = {0};
	if (event->type == EVENT_INFO) {
		buffer_printf(&out, "%s=%s", event->info.key, event->info.value);
	} else if (event->type == EVENT_NOTE) {
		buffer_add_text(&out, event->note.text);
	} else if (event->type == EVENT_TALLY) {
		buffer_printf(&out, "%s %" PRIu64, event->tally.name, event->tally.amount);
	} else if (event->type == EVENT_SOURCE) {
		const struct event_source *s = &event->source;
		buffer_printf(&out, "%s %s %s", s->name, s->scale, s->label);
		DESCRIBE(&out, s->id, s->use, s->unit, s->status, s->flags, s->leader, s->frequency,
			 s->period, s->decimals);
	} else if (event->type == EVENT_MODULE) {
		const struct event_module *m = &event->module;
		buffer_add_text(&out, m->path);
		buffer_add(&out, m->build_id, m->build_id_size);
		DESCRIBE(&out, m->id, m->kind, m->flags, m->pid, m->instance);
	} else if (event->type == EVENT_LINE_TEXT) {
		const struct event_line_text *l = &event->line_text;
		buffer_printf(&out, "%s %s", l->file, l->text);
		DESCRIBE(&out, l->module, l->line, l->check);
	} else if (event->type == EVENT_SYMBOL) {
		const struct event_symbol *s = &event->symbol;
		buffer_add_text(&out, s->name);
		DESCRIBE(&out, s->module, s->start, s->size, s->born, s->died);
	} else {
		DESCRIBE(&out, event->lines.module, event->lines.address);
		for (const struct event_line *l = event->lines.levels;
		     l < event->lines.levels + event->lines.count; l++) {
			buffer_printf(&out, " %s %s %u", l->function, l->file, l->line);
			if (l->decl_file)
				buffer_printf(&out, " %s %u", l->decl_file, l->decl_line);
		}
	}
	return hash_bytes(out.bytes, out.size);
}

int transcript_take(void *context, const struct event *event, struct error *error UNUSED)
{
	struct transcript *transcript = context;
	struct stack_table *table = &transcript->table;
	transcript->counts[event->type]++;
	if (event->type == EVENT_FRAME) {
		struct table_frame frame = {event->frame.address, event->frame.module, 0};
		const char *name = event->frame.name ? event->frame.name : "";
		assert_int_equal(event->frame.id, table->frames.count + 1);
		TRY(string_pool_add(&table->names, name, strlen(name), &frame.name));
		return vector_append(&table->frames, frame);
	}
	if (event->type == EVENT_STACK) {
		assert_int_equal(event->stack.id, table->stacks.count + 1);
		assert_true(event->stack.parent < event->stack.id);
		assert_in_range(event->stack.frame, 1, table->frames.count);
		return vector_append(&table->stacks,
				     (struct table_stack){event->stack.parent, event->stack.frame});
	}
	if (event_is_timed(event->type))
		describe_timed(transcript, event);
	else
		transcript->definitions += hash_definition(event);
	return 0;
}

void transcript_deinit(struct transcript *transcript)
{
	stack_table_deinit(&transcript->table);
	buffer_deinit(&transcript->timed);
}

int transcript_read(const void *bytes, size_t size, size_t piece, struct transcript *transcript,
		    struct format_outcome *outcome, struct error *error)
{
	CLEANUP(format_reader_destroyp)
	struct format_reader *reader = format_reader_create(&transcript->sink);
	*outcome = (struct format_outcome){0};
	for (size_t at = 0; at < size; at += piece)
		TRY(format_reader_feed(reader, (const char *)bytes + at, MIN(piece, size - at),
				       error));
	return format_reader_finish(reader, outcome, error);
}
