/*
 * Writes metrics in Prometheus's text exposition format. A value that was not measured gets no
 * line, rather than a zero.
 */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/formats/prometheus/metrics.h"
#include "report/formats/prometheus/names.h"

struct exposition {
	const struct metrics *metrics;
	const char *prefix;
	struct buffer text;
	struct string_pool names;
	VECTOR(const char *) stems; /* each source's unique name, without prefix or ending */
	struct source_list ran;	    /* the sources that have a value */
};

static void exposition_deinit(struct exposition *out)
{
	buffer_deinit(&out->text);
	string_pool_deinit(&out->names);
	vector_deinit(&out->stems);
	vector_deinit(&out->ran.sources);
}

/* Chooses the name of a source's metric. If that is taken, it appends "_2", "_3" and so on. */
static int name_source(struct exposition *out, const struct event_source *source)
{
	CLEANUP(buffer_deinit) struct buffer stem = {0};
	metric_name_add_stem(&stem, source);
	size_t length = stem.size;
	uint32_t id;
	for (unsigned copy = 2;
	     !stem.failed &&
	     string_pool_find(&out->names, (const char *)stem.bytes, stem.size, &id);
	     copy++) {
		stem.size = length;
		buffer_printf(&stem, "_%u", copy);
	}
	TRY(buffer_status(&stem));
	TRY(string_pool_add(&out->names, (const char *)stem.bytes, stem.size, &id));
	return vector_append(&out->stems, string_pool_text(&out->names, id));
}

static void add_family(struct exposition *out, const char *name, const char *type, const char *help)
{
	buffer_printf(&out->text, "# HELP %s%s %s\n# TYPE %s%s %s\n", out->prefix, name, help,
		      out->prefix, name, type);
}

/* Adds one line. `labels` may be "", and the CPU is added to them unless it is EVENT_NO_CPU. */
static void add_sample(struct exposition *out, const char *name, const char *labels, uint32_t cpu,
		       double value)
{
	bool has_cpu = cpu != EVENT_NO_CPU, braces = *labels || has_cpu;
	buffer_printf(&out->text, "%s%s%s%s", out->prefix, name, braces ? "{" : "", labels);
	if (has_cpu)
		buffer_printf(&out->text, "%scpu=\"%u\"", *labels ? "," : "", cpu);
	buffer_printf(&out->text, "%s %.15g\n", braces ? "}" : "", value);
}

static int add_counter(struct exposition *out, const struct event_source *source)
{
	CLEANUP(buffer_deinit) struct buffer name = {0};
	CLEANUP(buffer_deinit) struct buffer help = {0};
	buffer_printf(&name, "%s%s", out->stems.items[source->id],
		      metric_name_ending(out->prefix, source));
	buffer_add_text(&help, "Count of the event ");
	text_add_printable(&help, source->name);
	for (size_t i = 0; i < help.size; i++)
		help.bytes[i] = help.bytes[i] == '\\' ? '_' : help.bytes[i];
	buffer_add_text(&help, ", scaled for multiplexing.");
	double factor = metric_name_factor(source);
	bool opened = false;
	vector_for_each(cell, &out->metrics->tally.cells) {
		if (cell->source != source->id || !counter_sum_ran(&cell->total))
			continue;
		if (!opened)
			add_family(out, buffer_text(&name), "counter", buffer_text(&help));
		opened = true;
		double value = cell->total.value;
		add_sample(out, buffer_text(&name), "", cell->cpu,
			   factor == 1 ? round(value) : value * factor);
	}
	TRY(buffer_status(&name));
	TRY(buffer_status(&help));
	return opened ? vector_append(&out->ran.sources, *source) : 0;
}

static void add_coverage(struct exposition *out)
{
	static const char name[] = "scaling_ratio";
	if (out->metrics->tally.cells.count)
		add_family(out, name, "gauge",
			   "Share of its time that an event was on the PMU; 0 if it did not run.");
	vector_for_each(cell, &out->metrics->tally.cells) {
		AUTO_FREE char *labels = NULL;
		if (asprintf(&labels, "event=\"%s\"", out->stems.items[cell->source]) < 0) {
			labels = NULL;
			out->text.failed = true;
		} else if (cell->recent.readings) {
			add_sample(out, name, labels, cell->cpu,
				   counter_sum_coverage(&cell->recent));
		}
	}
}

static void add_availability(struct exposition *out)
{
	static const char name[] = "event_available";
	static const char *const statuses[] = {"counted", "not_supported", "not_permitted"};
	if (out->stems.count)
		add_family(
			out, name, "gauge",
			"1 if an event has been counted; else 0, with the reason as its status.");
	vector_for_each(source, &out->metrics->counted.sources) {
		bool ran = false;
		vector_for_each(counted, &out->ran.sources)
			ran |= counted->id == source->id;
		buffer_printf(&out->text, "%s%s{event=\"%s\",status=\"%s\"} %d\n", out->prefix,
			      name, out->stems.items[source->id],
			      ran || source->status != SOURCE_WORKING ? statuses[source->status]
								      : "never_ran",
			      ran);
	}
}

static void add_ratio(struct exposition *out, const struct ratio *ratio)
{
	const struct counter_tally *tally = &out->metrics->tally;
	const char *mode = meaning_mode(&out->metrics->counted.sources.items[ratio->numerator]);
	char name[64], help[128];
	(void)snprintf(name, sizeof(name), "%s%s%s", mode ? mode : "", mode ? "_" : "",
		       ratio->kind->key);
	(void)snprintf(help, sizeof(help), "%s of %s.", ratio->kind->is_share ? "Share" : "Number",
		       ratio->kind->title);
	bool opened = false;
	vector_for_each(above, &tally->cells) {
		const struct counter_cell *below =
			counter_tally_find(tally, ratio->denominator, above->cpu);
		if (above->source != ratio->numerator || !below ||
		    !counter_sum_ran(&above->recent) || !counter_sum_ran(&below->recent) ||
		    below->recent.value == 0)
			continue;
		if (!opened)
			add_family(out, name, "gauge", help);
		opened = true;
		add_sample(out, name, "", above->cpu, above->recent.value / below->recent.value);
	}
}

static void add_histogram(struct exposition *out, const char *family, const char *labels,
			  const struct wait_histogram *histogram)
{
	if (!histogram->measured)
		return;
	uint64_t count = 0;
	for (size_t i = 0; i <= WAIT_BOUNDS; i++) {
		char bound[32] = "+Inf";
		if (i < WAIT_BOUNDS)
			(void)snprintf(bound, sizeof(bound), "%g",
				       (double)wait_bounds[i] / NS_PER_S);
		count += histogram->buckets[i];
		buffer_printf(&out->text, "%s%s_bucket{%s%sle=\"%s\"} %" PRIu64 "\n", out->prefix,
			      family, labels, *labels ? "," : "", bound, count);
	}
	char name[64];
	(void)snprintf(name, sizeof(name), "%s_sum", family);
	add_sample(out, name, labels, EVENT_NO_CPU, histogram->total / NS_PER_S);
	(void)snprintf(name, sizeof(name), "%s_count", family);
	add_sample(out, name, labels, EVENT_NO_CPU, (double)count);
}

static void add_waits(struct exposition *out)
{
	static const char queue[] = "runqueue_wait_seconds",
			  disk[] = "uninterruptible_wait_seconds";
	static const char unclassified[] = "unclassified_waits_total",
			  lost[] = "lost_switch_records_total";
	const struct metrics *metrics = out->metrics;
	if (!metrics->after_preemption.measured)
		return;
	add_family(out, queue, "histogram",
		   "Waits for a CPU, after a preemption or a wake-up that was seen.");
	add_histogram(out, queue, "after=\"preemption\"", &metrics->after_preemption);
	add_histogram(out, queue, "after=\"wakeup\"", &metrics->after_wakeup);
	if (metrics->uninterruptible.measured)
		add_family(out, disk, "histogram",
			   "Uninterruptible waits, which are mostly for disks.");
	add_histogram(out, disk, "", &metrics->uninterruptible);
	add_family(out, unclassified, "counter",
		   "Waits whose kind was not captured, which no histogram has.");
	add_sample(out, unclassified, "", EVENT_NO_CPU, (double)metrics->unclassified_waits);
	add_family(
		out, lost, "counter",
		"Records lost to a full ring or a stalled output, whose waits no histogram has.");
	add_sample(out, lost, "", EVENT_NO_CPU, metrics->lost_records);
}

int metrics_write(struct metrics *metrics, const char *prefix, FILE *file)
{
	CLEANUP(exposition_deinit)
	struct exposition out = {.metrics = metrics,
				 .prefix = prefix ? prefix : METRICS_DEFAULT_PREFIX};
	AUTO_VECTOR struct ratio_list ratios = {0};
	TRY(counter_tally_sort(&metrics->tally));
	vector_for_each(source, &metrics->counted.sources) {
		TRY(name_source(&out, source));
		TRY(add_counter(&out, source));
	}
	add_coverage(&out);
	add_availability(&out);
	TRY(ratios_find(&ratios, &out.ran));
	vector_for_each(ratio, &ratios.ratios)
		add_ratio(&out, ratio);
	add_waits(&out);
	(void)fputs(buffer_text(&out.text), file);
	return buffer_status(&out.text);
}
