/* The `events` view: what was recorded and lost, then each sample and change of state in order. */
#include "event/info.h"
#include "profile/sources.h"
#include "report/text/table.h"
#include "report/views/fd_rows.h"
#include "report/views/parts.h"
#include "report/views/view.h"

static json_t *event_head(const struct profile *profile, const char *type, json_t *time,
			  uint32_t thread, uint32_t cpu)
{
	return value_join(json_pack("{ss so so}", "type", type, "time_ns", time, "cpu",
				    value_measured(cpu != EVENT_NO_CPU, cpu)),
			  parts_thread(profile, thread));
}

static json_t *sample_item(const struct profile *profile, const struct replay_sample *sample)
{
	const struct event_source *source = &profile->sources.items[sample->source].is;
	const char *name = source_recorded_name(profile, &profile->sources.items[sample->source]);
	json_t *time =
		source->flags & SOURCE_UNTIMED ? json_null() : parts_moment(profile, sample->time);
	return value_join(event_head(profile, "sample", time, sample->thread, sample->cpu),
			  json_pack("{so so so so so*}", "event", value_text(name), "count",
				    value_count(sample->count), "period",
				    value_measured(source->unit != UNIT_UNKNOWN, sample->period),
				    "stack", parts_stack(profile, sample->stack), "unknown_meaning",
				    source_has_unknown_meaning(source) ? json_true() : NULL));
}

static json_t *interval_item(const struct profile *profile, const struct sched_interval *interval)
{
	json_t *waited_on = interval->fd ? fd_rows_describe(profile, interval->fd) : NULL;
	if (interval->fd && !waited_on)
		return NULL;
	json_t *waker = json_null();
	if (interval->waker.kind != SCHED_WAKER_UNSEEN && interval->state != TASK_RUNNABLE)
		waker = value_join(
			parts_waker(profile, &interval->waker),
			json_pack("{so}", "stack", parts_stack(profile, interval->waker.stack)));
	return value_join(
		event_head(profile, "state", parts_moment(profile, interval->start),
			   interval->thread, interval->cpu),
		json_pack("{ss so sb so so so*}", "state", task_state_name(interval->state),
			  "duration_ns", value_count(interval->end - interval->start), "unfinished",
			  interval->unfinished, "stack", parts_stack(profile, interval->stack),
			  "waker", waker, "waited_on", waited_on));
}

static json_t *command_line_item(const struct profile *profile,
				 const struct timeline_command_line *line)
{
	return value_join(
		event_head(profile, "argv", parts_moment(profile, line->time), line->thread,
			   EVENT_NO_CPU),
		json_pack("{so sb}", "argv", value_text(line->text), "truncated", line->truncated));
}

struct lister {
	const struct profile *profile;
	const struct item_sink *sink;
};

static int take_event(void *context, const struct timeline_event *event)
{
	const struct lister *lister = context;
	if (event->is_command_line)
		return lister->sink->take(lister->sink->context,
					  command_line_item(lister->profile, &event->command_line));
	return lister->sink->take(lister->sink->context,
				  event->is_sample
					  ? sample_item(lister->profile, &event->sample)
					  : interval_item(lister->profile, &event->interval));
}

static int list_events(struct report *report, const struct item_sink *sink, struct error *error)
{
	return timeline_walk_run(&report->walk, take_event,
				 &(struct lister){&report->profile, sink}, error);
}

static json_t *source_row(const struct profile *profile, const struct profile_source *source)
{
	static const char *const uses[SOURCE_USE_COUNT] = {"sampled", "read with samples",
							   "counted"};
	static const char *const statuses[SOURCE_STATUS_COUNT] = {"working", "not supported",
								  "not permitted"};
	const struct event_source *is = &source->is;
	bool sampled = is->use == SOURCE_SAMPLED && is->status == SOURCE_WORKING;
	return json_pack("{so ss ss so so so sb}", "name",
			 value_text(source_recorded_name(profile, source)), "use", uses[is->use],
			 "status", statuses[is->status], "frequency_hz",
			 value_measured(is->frequency, is->frequency), "period",
			 value_measured(is->period, is->period), "samples",
			 value_measured(sampled, source->samples), "unknown_meaning",
			 source_has_unknown_meaning(is));
}

static int add_inventory(const struct profile *profile, json_t *result)
{
	json_t *sources = value_add_array(result, "sources");
	json_t *losses = value_add_array(result, "losses");
	json_t *tallies = value_add_array(result, "tallies");
	vector_for_each(source, &profile->sources)
		TRY(value_append(sources, source_row(profile, source)));
	for (enum loss_kind kind = 0; kind < LOSS_KIND_COUNT; kind++) {
		const struct profile_loss *loss = &profile->losses[kind];
		if (loss->times)
			TRY(value_append(losses,
					 json_pack("{ss so so so sb}", "kind", loss_kind_name(kind),
						   "times", value_count(loss->times), "count",
						   value_measured(loss->count, loss->count), "ns",
						   value_measured(loss->ns, loss->ns),
						   "lower_bound", loss->lower_bound)));
	}
	vector_for_each(tally, &profile->recording->tallies)
		TRY(value_append(tallies, json_pack("{so so}", "name", value_text(tally->name),
						    "count", value_count(tally->amount))));
	return sources && losses && tallies ? 0 : -ENOMEM;
}

static int compute_events(struct report *report, json_t *result, struct error *error)
{
	report->walk.with_command_lines = recording_info(&report->recording, INFO_ARGV) != NULL;
	TRY(report_prepare_walk(report, error));
	uint64_t count = report->walk.count;
	if (!count && report->options->shared.weight_given)
		return profile_explain_empty(&report->profile, &report->options->shared.query,
					     error);
	if (!count)
		return profile_explain_no_events(&report->profile, error);
	TRY(add_inventory(&report->profile, result));
	return value_set(result, "event_count", value_count(count));
}

static void print_inventory(struct page *page, const json_t *result)
{
	static const struct column sources[] = {
		{"EVENT", "name", STYLE_TEXT, false},
		{"USE", "use", STYLE_TEXT, false},
		{"STATUS", "status", STYLE_TEXT, false},
		{"HZ", "frequency_hz", STYLE_COUNT, true},
		{"PERIOD", "period", STYLE_COUNT, true},
		{"SAMPLES", "samples", STYLE_COUNT, false},
		{0},
	};
	static const struct column weights[] = {
		{"EVENT", "name", STYLE_TEXT, false},
		{"WEIGHT", "samples", STYLE_COUNT, false},
		{0},
	};
	static const struct column losses[] = {
		{"LOST", "kind", STYLE_TEXT, false},
		{"TIMES", "times", STYLE_COUNT, false},
		{"COUNT", "count", STYLE_COUNT, false},
		{"DURING", "ns", STYLE_DURATION, false},
		{0},
	};
	static const struct column tallies[] = {
		{"COUNT", "count", STYLE_COUNT, false},
		{"OUTCOME", "name", STYLE_TEXT, false},
		{0},
	};
	parts_print_recording(page, result);
	bool are_samples = !json_is_true(
		value_at(json_array_get(value_at(result, "sources"), 0), "unknown_meaning"));
	table_print_section(page, "Sources", are_samples ? sources : weights,
			    value_at(result, "sources"));
	table_print_section(page, "Outcomes and guesses", tallies, value_at(result, "tallies"));
	table_print_section(page, "Losses", losses, value_at(result, "losses"));
	if (!json_array_size(value_at(result, "losses")))
		page_heading(page, "No loss was recorded");
	page_heading(
		page,
		"Events: %s (seconds since the start, thread, CPU; stacks are innermost first)",
		page_number(result, "event_count", STYLE_COUNT).text);
}

static void print_stack(struct page *page, const json_t *stack)
{
	for (size_t i = json_array_size(stack); i--;)
		page_printf(page, "      %s\n", parts_stack_name(stack, i));
}

static void print_event(void *context, json_t *event)
{
	struct page *page = context;
	page_printf(page, "  %s  ", page_number(event, "time_ns", STYLE_TIME).text);
	parts_add_thread_name(&page->text, event);
	page_printf(page, "  [%s]  ", page_number(event, "cpu", STYLE_ID).text);
	if (value_at(event, "state"))
		page_printf(page, "%s for %s%s\n", value_text_at(event, "state"),
			    json_is_true(value_at(event, "unfinished")) ? "at least " : "",
			    page_number(event, "duration_ns", STYLE_DURATION).text);
	else if (value_at(event, "truncated"))
		page_printf(page, "command line: %s%s\n", value_text_at(event, "argv"),
			    json_is_true(value_at(event, "truncated")) ? "..." : "");
	else if (value_at(event, "unknown_meaning"))
		page_printf(page, "weight %s in %s\n",
			    page_number(event, "count", STYLE_COUNT).text,
			    value_text_at(event, "event"));
	else
		page_printf(page, "sample of %s, period %s\n", value_text_at(event, "event"),
			    page_number(event, "period", STYLE_COUNT).text);
	if (value_at(event, "waited_on.call")) {
		page_printf(page, "    in %s on ", value_text_at(event, "waited_on.call"));
		fd_rows_add_text(&page->text, value_at(event, "waited_on"));
		page_printf(page, "\n");
	}
	print_stack(page, value_at(event, "stack"));
	if (value_at(event, "waker")) {
		page_printf(page, "    woken by ");
		parts_add_thread_name(&page->text, value_at(event, "waker"));
		page_printf(page, "\n");
		print_stack(page, value_at(event, "waker.stack"));
	}
}

static int print_events(struct page *page, const json_t *result UNUSED,
			const struct item_list *events)
{
	return events->each(events, print_event, page);
}

const struct view view_events = {
	.name = "events",
	.purpose = "what was sampled and lost, then every sample and wait in order",
	.needs_timeline = true,
	.ignores = IGNORES_UNIT,
	.compute = compute_events,
	.print = print_inventory,
	.stream = {"events", list_events, print_events, .replays = true},
};
