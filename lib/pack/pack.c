#include "pack/pack.h"

#include "event/texts.h"
#include "format/writer.h"
#include "lib/profile/load/loader.h"
#include "lib/pack/copier.h"
#include "lib/pack/redactor.h"

struct packing {
	struct profile_options options;
	struct profile profile;
	struct loader loader;
	struct spool spool;
	size_t samples_seen;
	VECTOR(struct window) windows;
	struct sieve sieve;
	struct redactor redactor;
};

static void packing_deinit(struct packing *packing)
{
	redactor_deinit(&packing->redactor);
	sieve_deinit(&packing->sieve);
	vector_deinit(&packing->windows);
	spool_deinit(&packing->spool);
	loader_deinit(&packing->loader);
	profile_deinit(&packing->profile);
}

static int spool_event(void *context, const struct event *event, uint32_t thread,
		       struct error *error UNUSED)
{
	struct packing *packing = context;
	const struct run *run = &packing->loader.collector.run;
	/* Code and its names are defined again as the copy needs them. */
	if (event->type >= EVENT_MODULE && event->type <= EVENT_LINES)
		return 0;
	struct spooled item = {.event = *event, .thread = thread, .run = run->number};
	if (packing->profile.samples.count > packing->samples_seen)
		item.sample = packing->samples_seen = packing->profile.samples.count;
	if (run->number >= packing->windows.count) {
		TRY(vector_resize(&packing->windows, run->number + 1ULL));
		*vector_last(&packing->windows) = (struct window){run->from, run->to};
	}
	TRY(event_keep_texts(&packing->profile.strings, &item.event));
	if (event->type == EVENT_INFO)
		TRY(redactor_learn(&packing->redactor, &item.event.info));
	return spool_add(&packing->spool, &item);
}

/* The copy ends cleanly, and must not hide that an input did not. */
static int finish_copy(const struct profile *profile, const struct event_sink *sink, uint64_t end,
		       struct error *error)
{
	struct event note = {.type = EVENT_NOTE};
	vector_for_each(input, &profile->inputs) {
		if (input->outcome.cut || input->outcome.damaged_spans) {
			note.note.text =
				"this is a copy of a recording that was cut short or damaged";
			TRY(event_send(sink, &note, error));
			break;
		}
	}
	vector_for_each(text, &profile->naming_notes) {
		note.note.text = *text;
		TRY(event_send(sink, &note, error));
	}
	return event_send(
		sink, &(struct event){.type = EVENT_END, .cpu = EVENT_NO_CPU, .time = end}, error);
}

static int write_copy(struct packing *packing, bool redact, FILE *file, struct error *error)
{
	CLEANUP(format_writer_destroyp) struct format_writer *writer = format_writer_create(file);
	if (!writer)
		return -ENOMEM;
	const struct event_sink redacting = {.take = redactor_take, .context = &packing->redactor};
	packing->redactor.next = format_writer_sink(writer);
	const struct copy_plan plan = {
		.spool = &packing->spool,
		.sieve = &packing->sieve,
		.jit = &packing->loader.collector.jit,
		.windows = packing->windows.items,
		.sink = redact ? &redacting : format_writer_sink(writer),
	};
	uint64_t end;
	TRY(copier_run(&plan, &end, error));
	TRY(finish_copy(&packing->profile, plan.sink, end, error));
	return format_writer_flush(writer, error);
}

static int pack(struct packing *packing, bool redact, FILE *file, struct profile_warnings *warnings,
		struct error *error)
{
	struct profile *profile = &packing->profile;
	CLEANUP(buffer_deinit) struct buffer filters = {0};
	selection_describe(&packing->options.filter, &filters);
	TRY(buffer_status(&filters));
	packing->options.keep_timeline = filters.size > 0;
	packing->loader.tap = (struct loader_tap){spool_event, packing};
	TRY(loader_load(&packing->loader, profile, &packing->options, error));
	TRY(profile_warn(warnings, profile, NULL));
	TRY(sieve_init(&packing->sieve, profile));
	if (!sieve_keeps_anything(&packing->sieve)) {
		struct profile_query all = {.weight = profile->has_switches ? WEIGHT_WALL
									    : WEIGHT_ON_CPU};
		return profile_explain_empty(profile, &all, error);
	}
	return write_copy(packing, redact, file, error);
}

int profile_pack(const struct profile_options *options, bool redact, FILE *file,
		 struct profile_warnings *warnings, struct error *error)
{
	CLEANUP(packing_deinit) struct packing packing = {.options = *options};
	int result = pack(&packing, redact, file, warnings, error);
	return result == -ENOMEM ? error_no_memory(error) : result;
}
