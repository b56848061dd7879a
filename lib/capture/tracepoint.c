#include "lib/capture/tracepoint.h"

#include <event-parse.h>

#include "base/cleanup.h"
#include "base/cursor.h"

enum {
	IN_HARD_INTERRUPT = 0x08,
	IN_SOFT_INTERRUPT = 0x10,
	IN_NMI = 0x40,
	NESTING_MAX = 16,
};

static void release_parser(struct tep_handle **parser)
{
	if (*parser)
		tep_free(*parser);
}

static int find_field(struct tep_event *event, const char *name, struct tracepoint_field *place,
		      struct error *error)
{
	const struct tep_format_field *field = tep_find_any_field(event, name);
	if (!field || field->offset < 0 || field->size < 1 || field->size > 8)
		return error_set(error, EINVAL, "the tracepoint %s has no number called %s",
				 event->name, name);
	*place = (struct tracepoint_field){(uint32_t)field->offset, (uint32_t)field->size};
	return 0;
}

static void learn_letters(struct tracepoint_layout *layout, const struct tep_print_flag_sym *flag)
{
	for (; flag && flag->value && flag->str; flag = flag->next) {
		uint64_t bits = strtoull(flag->value, NULL, 0);
		char letter = flag->str[0];
		layout->any_letter |= bits;
		/* Idle and parked kernel threads are asleep. */
		if (letter == 'S' || letter == 'I' || letter == 'N' || letter == 'P')
			layout->sleeping |= bits;
		else if (letter == 'D')
			layout->uninterruptible |= bits;
		else if (letter == 'T' || letter == 't')
			layout->stopped |= bits;
	}
}

/* The print format spells out the states: `prev_state ? __print_flags(..., {1, "S"}...) : "R"`. */
static void learn_states(struct tracepoint_layout *layout, const struct tep_print_arg *arguments)
{
	for (; arguments; arguments = arguments->next) {
		const struct tep_print_arg *pending[NESTING_MAX] = {arguments};
		for (size_t count = 1; count;) {
			const struct tep_print_arg *argument = pending[--count];
			if (argument && argument->type == TEP_PRINT_OP &&
			    count + 2 <= NESTING_MAX) {
				pending[count++] = argument->op.left;
				pending[count++] = argument->op.right;
			}
			if (argument && argument->type == TEP_PRINT_FLAGS)
				learn_letters(layout, argument->flags.flags);
		}
	}
}

int tracepoint_parse(const char *format, bool is_switch, struct tracepoint_layout *layout,
		     struct error *error)
{
	CLEANUP(release_parser) struct tep_handle *parser = tep_alloc();
	if (!parser)
		return error_no_memory(error);
	/*
	 * libtraceevent fails on a print format that it cannot parse, but still gives the fields.
	 */
	struct tep_event *event = NULL;
	tep_parse_format(parser, &event, format, strlen(format), "sched");
	if (!event)
		return error_set(error, EINVAL, "cannot parse a scheduler tracepoint's format");
	*layout = (struct tracepoint_layout){0};
	TRY(find_field(event, "common_flags", &layout->flags, error));
	TRY(find_field(event, "common_pid", &layout->current, error));
	TRY(find_field(event, is_switch ? "prev_state" : "pid", &layout->subject, error));
	struct error ignored;
	(void)find_field(event, "next_pid", &layout->next, &ignored);
	if (!(event->flags & TEP_EVENT_FL_FAILED))
		learn_states(layout, event->print_fmt.args);
	if (!layout->sleeping || !layout->uninterruptible) {
		/*
		 * The print format did not tell us, but these two bits are the same in every
		 * kernel.
		 */
		layout->sleeping = 1;
		layout->uninterruptible = 2;
		layout->any_letter = 0xff;
	}
	return 0;
}

int tracepoint_parse_call(const char *format, struct tracepoint_layout *layout, struct error *error)
{
	CLEANUP(release_parser) struct tep_handle *parser = tep_alloc();
	if (!parser)
		return error_no_memory(error);
	struct tep_event *event = NULL;
	tep_parse_format(parser, &event, format, strlen(format), "raw_syscalls");
	if (!event)
		return error_set(error, EINVAL,
				 "cannot parse the format of a system call's tracepoint");
	*layout = (struct tracepoint_layout){0};
	const struct tep_format_field *arguments = tep_find_field(event, "args");
	if (arguments)
		layout->arguments = (struct tracepoint_field){(uint32_t)arguments->offset,
							      (uint32_t)arguments->size};
	return find_field(event, "id", &layout->subject, error);
}

bool tracepoint_read(struct tracepoint_field field, const struct perf_sample *sample,
		     uint64_t *value)
{
	struct cursor raw = cursor_over(sample->raw, sample->raw_size);
	cursor_bytes(&raw, field.offset);
	*value = cursor_fixed(&raw, field.size);
	return field.size && !raw.failed;
}

enum task_state tracepoint_state(const struct tracepoint_layout *layout,
				 const struct perf_sample *sample)
{
	uint64_t bits;
	if (!tracepoint_read(layout->subject, sample, &bits))
		return TASK_BLOCKED;
	/* Old kernels spell an idle kernel thread "D|N". */
	if (bits & layout->sleeping)
		return TASK_SLEEPING;
	if (bits & layout->uninterruptible)
		return TASK_UNINTERRUPTIBLE;
	if (bits & layout->stopped)
		return TASK_STOPPED;
	/*
	 * Any other bit marks a dead task, or preemption. The switch record will tell the latter.
	 */
	return bits ? TASK_BLOCKED : TASK_RUNNABLE;
}

bool tracepoint_preempted(const struct tracepoint_layout *layout, const struct perf_sample *sample)
{
	uint64_t bits;
	return tracepoint_read(layout->subject, sample, &bits) && bits &&
	       !(bits & layout->any_letter);
}

bool tracepoint_in_interrupt(const struct tracepoint_layout *layout,
			     const struct perf_sample *sample)
{
	uint64_t flags;
	return tracepoint_read(layout->flags, sample, &flags) &&
	       (flags & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT | IN_NMI));
}
