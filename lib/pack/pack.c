#include "pack/pack.h"

#include "event/texts.h"
#include "format/writer.h"
#include "lib/pack/copier.h"
#include "lib/pack/redactor.h"
#include "profile/weights.h"

/* The copy ends cleanly, and must not hide that an input did not. */
static int finish_copy(const struct profile *profile, const struct event_sink *sink, uint64_t end,
		       struct error *error)
{
	bool damaged = false;
	vector_for_each(input, &profile->recording->inputs)
		damaged |= input->outcome.cut || input->outcome.damaged_spans;
	if (damaged)
		TRY(event_send_note(sink, error,
				    "this is a copy of a recording that was cut short or damaged"));
	/* Whoever reads the copy may have the files that were missing. */
	vector_for_each(text, &profile->naming_notes)
		TRY(event_send_note(sink, error, "when this copy was made: %s", *text));
	return event_send(
		sink, &(struct event){.type = EVENT_END, .cpu = EVENT_NO_CPU, .time = end}, error);
}

/* A note may mention a host before the EVENT_INFO that names it, so names are learnt first. */
static int learn_names(void *redactor, const struct replay_event *item, struct error *error UNUSED)
{
	return item->event->type == EVENT_INFO ? redactor_learn(redactor, &item->event->info) : 0;
}

int profile_pack(const struct profile *profile, const struct pack_options *options, FILE *file,
		 struct error *error)
{
	CLEANUP(copy_filter_deinit)
	struct copy_filter filter = {.profile = profile, .with_wakers = options->with_wakers};
	TRY(copy_filter_prepare(&filter, error));
	if (!filter.keeps_some)
		return profile_explain_no_events(profile, error);
	CLEANUP(format_writer_destroyp) struct format_writer *writer = format_writer_create(file);
	if (!writer)
		return -ENOMEM;
	CLEANUP(redactor_deinit) struct redactor redactor = {.next = format_writer_sink(writer)};
	const struct event_sink redacting = {.take = redactor_take, .context = &redactor};
	const struct timeline_consumer learner = {.context = &redactor, .event = learn_names};
	if (options->redact)
		TRY(timeline_replay(profile, &learner, error));
	const struct event_sink *sink = options->redact ? &redacting : redactor.next;
	uint64_t end;
	TRY(copier_run(&filter, options->source, sink, &end, error));
	TRY(finish_copy(profile, sink, end, error));
	TRY(format_writer_flush(writer, error));
	/* The copy may be far smaller than its inputs, yet needs the same budget for its trees. */
	uint64_t frames;
	TRY(profile_cost(profile, &frames));
	return format_writer_pad(writer, frames, error);
}
