#include <inttypes.h>

#include "event/info.h"
#include "report/formats/output_format.h"
#include "report/formats/pprof/pprof_code.h"

enum {
	LABELS_MAX = 5
};

/* One of pprof's sample types. Every sample has a value of each type. */
struct column_type {
	const char *type;
	const char *unit;
	int64_t *values; /* by entry */
};

struct export
{
	struct report *report;
	struct pprof_writer writer;
	VECTOR(struct column_type) columns;
	size_t shown;		/* the column that pprof opens with */
	struct error why_empty; /* why the first weight that was left out had no column */
};

static void export_deinit(struct export *export)
{
	pprof_writer_deinit(&export->writer);
	vector_for_each(column, &export->columns)
		free(column->values);
	vector_deinit(&export->columns);
}

/* Adds nothing if the recording has none of that weight, or cannot give it in that unit. */
static int add_column(struct export *export, const char *type, struct profile_query query)
{
	const struct profile *profile = &export->report->profile;
	CLEANUP(profile_weights_deinit) struct profile_weights weights = {0};
	struct error error = {0};
	int result = profile_weigh(profile, &query, &weights, &error);
	/*
	 * A weight may be absent, or may not convert to time. Any other failure is fatal, since it
	 * would leave samples out of the file without a word.
	 */
	bool is_fatal = result == -ENOMEM ||
			(result < 0 && result != -ENODATA && query.unit != PROFILE_UNIT_NS);
	if (is_fatal || (result < 0 && !export->why_empty.message[0]))
		export->why_empty = error;
	if (result < 0)
		return is_fatal ? result : 0;
	TRY(profile_warn(&export->report->warnings, profile, &weights));
	struct column_type column = {
		type, weights.unit == PROFILE_UNIT_NS ? "nanoseconds" : "count", NULL};
	/* A type that was imported from pprof keeps its name and its unit. */
	if (weights.label)
		column = (struct column_type){weights.event, weights.label, NULL};
	TRY(vector_append(&export->columns, column));
	int64_t *values = vector_last(&export->columns)->values =
		calloc(profile->entries.count, sizeof(*values));
	if (!values)
		return -ENOMEM;
	vector_for_each(weighed, &weights.entries) {
		uint64_t whole = weighed->amount / weights.divisor +
				 (weighed->amount % weights.divisor > (weights.divisor - 1) / 2);
		values[weighed->entry] = (int64_t)MIN(whole, INT64_MAX);
	}
	return 0;
}

static int add_event_column(struct export *export, const char *name)
{
	vector_for_each(column, &export->columns)
		if (!strcmp(column->type, name))
			return 0;
	return add_column(export, name,
			  (struct profile_query){.weight = WEIGHT_EVENT,
						 .event = name,
						 .unit = PROFILE_UNIT_DEFAULT});
}

/* Where periods vary, a count of samples gives the wrong shares, so the events go beside it. */
static int add_period_column(struct export *export)
{
	CLEANUP(profile_weights_deinit) struct profile_weights weights = {0};
	struct error ignored;
	int result = profile_weigh(&export->report->profile, &(struct profile_query){0}, &weights,
				   &ignored);
	bool is_needed = result == 0 && (weights.by_period || weights.unit == PROFILE_UNIT_EVENTS);
	if (!is_needed)
		return result == -ENOMEM ? result : 0;
	export->shown = export->columns.count;
	return add_column(export, weights.event,
			  (struct profile_query){.unit = PROFILE_UNIT_EVENTS});
}

/* Adds a column for the weight that was asked for or, if none was, for each one there is. */
static int choose_columns(struct export *export)
{
	const struct profile *profile = &export->report->profile;
	const struct profile_query *asked = &export->report->options->shared.query;
	bool all = !export->report->options->shared.weight_given;
	if (asked->weight == WEIGHT_ON_CPU) {
		TRY(add_column(export, "samples",
			       (struct profile_query){.unit = PROFILE_UNIT_SAMPLES}));
		size_t next = export->columns.count;
		TRY(add_column(export, "cpu", (struct profile_query){.unit = PROFILE_UNIT_NS}));
		if (export->columns.count > next)
			export->shown = next;
		else
			TRY(add_period_column(export));
	}
	if (all || asked->weight == WEIGHT_OFF_CPU || asked->weight == WEIGHT_WAKERS)
		TRY(add_column(
			export, "off_cpu",
			(struct profile_query){.weight = all ? WEIGHT_OFF_CPU : asked->weight,
					       .unit = PROFILE_UNIT_NS}));
	if (profile_weight_is_wall(asked->weight))
		TRY(add_column(
			export, asked->weight == WEIGHT_WALL ? "wall" : "critical_path",
			(struct profile_query){.weight = asked->weight, .unit = PROFILE_UNIT_NS}));
	if (asked->weight == WEIGHT_EVENT)
		TRY(add_event_column(export, asked->event));
	vector_for_each(source, &profile->sources)
		if (all && source->samples &&
		    !recording_has_own_weight(profile->recording, source->is.id))
			TRY(add_event_column(export, source->is.name));
	return 0;
}

static uint64_t start_unix_ns(const struct profile *profile)
{
	const char *anchor = recording_info(profile->recording, INFO_CLOCK_ANCHOR);
	if (!anchor)
		return 0;
	char *rest;
	uint64_t monotonic = strtoull(anchor, &rest, 10);
	uint64_t real = strtoull(rest, NULL, 10);
	return real ? real + profile->start - monotonic : 0;
}

static Pprof__ValueType value_type(struct pprof_writer *writer, const struct column_type *column)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	type.type = pprof_text(writer, column->type);
	type.unit = pprof_text(writer, column->unit);
	return type;
}

static void write_header(struct export *export)
{
	const struct profile *profile = &export->report->profile;
	const struct column_type *shown = &export->columns.items[export->shown];
	vector_for_each(column, &export->columns) {
		Pprof__ValueType type = value_type(&export->writer, column);
		pprof_add_item(&export->writer, sample_types, &type);
	}
	Pprof__ValueType period_type = value_type(&export->writer, shown);
	Pprof__Profile header = PPROF__PROFILE__INIT;
	header.default_sample_type = period_type.type;
	header.period_type = &period_type;
	header.period = 1;
	uint32_t source = profile->recording->inputs.items[0].on_cpu_source;
	if (source != PROFILE_NONE &&
	    (!strcmp(shown->type, "cpu") ||
	     (!strcmp(shown->type, "wall") &&
	      profile->sources.items[source].is.unit == UNIT_NANOSECONDS)))
		header.period = (int64_t)profile->sources.items[source].is.period;
	header.start_unix_ns = (int64_t)start_unix_ns(profile);
	header.duration_ns = (int64_t)profile->duration;
	pprof_add(&export->writer, &header);
}

struct label_set {
	Pprof__Label labels[LABELS_MAX];
	Pprof__Label *pointers[LABELS_MAX];
	size_t count;
};

static void add_label(struct label_set *set, struct pprof_writer *writer, const char *key,
		      const char *value)
{
	if (!value || !*value)
		return;
	Pprof__Label *label = set->pointers[set->count] = &set->labels[set->count];
	set->count++;
	pprof__label__init(label);
	label->key = pprof_text(writer, key);
	label->value = pprof_text(writer, value);
}

/* Ids are text, since pprof takes a numeric label for a quantity. */
static void add_id_label(struct label_set *set, struct pprof_writer *writer, const char *key,
			 uint32_t id)
{
	char text[16];
	(void)snprintf(text, sizeof(text), "%" PRIu32, id);
	add_label(set, writer, key, id ? text : NULL);
}

/* An input may name no threads at all. In folded lines, the first name counts as one. */
static bool has_thread(const struct profile *profile, const struct profile_entry *entry)
{
	if (entry->source == PROFILE_NONE)
		return true;
	uint32_t flags = profile->sources.items[entry->source].is.flags;
	return !(flags & SOURCE_WHOLE_STACKS) || (flags & SOURCE_FROM_TEXT);
}

static int write_sample(struct pprof_code *code, const struct profile_entry *entry, int64_t *values,
			size_t count)
{
	const struct profile_thread *thread = &code->profile->threads.items[entry->thread];
	struct label_set set = {0};
	if (has_thread(code->profile, entry))
		add_label(&set, code->writer, "comm", entry->comm);
	add_id_label(&set, code->writer, "pid", thread->pid);
	add_id_label(&set, code->writer, "tid", thread->tid);
	if (entry->kind == ENTRY_WAITS) {
		add_label(&set, code->writer, "state", task_state_name(entry->state));
		add_label(&set, code->writer, "waker",
			  entry->waker.kind == SCHED_WAKER_INTERRUPT
				  ? label_of_marker(LABEL_MARKER_INTERRUPT).name
				  : entry->waker_comm);
	}
	if (entry->kind == ENTRY_KERNEL)
		add_label(&set, code->writer, "state", "unsampled kernel");
	TRY(pprof_code_locate(code, entry->stack));
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	sample.n_locations = code->locations.count;
	sample.locations = code->locations.items;
	sample.n_values = count;
	sample.values = values;
	sample.n_labels = set.count;
	sample.labels = set.pointers;
	pprof_add_item(code->writer, samples, &sample);
	return 0;
}

static int write_samples(struct export *export)
{
	const struct profile *profile = &export->report->profile;
	CLEANUP(pprof_code_deinit)
	struct pprof_code code = {.writer = &export->writer, .profile = profile};
	AUTO_VECTOR VECTOR(int64_t) values = {0};
	for (size_t entry = 0; entry < profile->entries.count; entry++) {
		bool any = false;
		values.count = 0;
		vector_for_each(column, &export->columns) {
			TRY(vector_append(&values, column->values[entry]));
			any |= column->values[entry] != 0;
		}
		if (any)
			TRY(write_sample(&code, &profile->entries.items[entry], values.items,
					 values.count));
	}
	pprof_code_write_mappings(&code);
	return 0;
}

static int write_pprof(struct report *report, FILE *out, struct error *error)
{
	if (report->to_terminal)
		return error_set(error, EINVAL,
				 "pprof is not for a terminal; add -o profile.pb.gz");
	CLEANUP(export_deinit) struct export export = {.report = report};
	int result = choose_columns(&export);
	if (result == -ENOMEM)
		return result;
	if (result < 0 || !export.columns.count)
		return error_set(error, result < 0 ? -result : ENODATA, "%s",
				 export.why_empty.message);
	write_header(&export);
	pprof_add_item(&export.writer, comments,
		       pprof_text(&export.writer, report_subject(report)));
	vector_for_each(sentence, &report->warnings.sentences)
		pprof_add_item(&export.writer, comments, pprof_text(&export.writer, *sentence));
	TRY(write_samples(&export));
	return pprof_finish(&export.writer, out);
}

const struct output_format output_format_pprof = {
	.name = "pprof",
	.ending = ".pb.gz",
	.purpose = "for go tool pprof and for profile stores",
	.waker_detail = WAKERS_BY_NAME,
	.ignores = IGNORES_UNIT,
	.write = write_pprof,
};
