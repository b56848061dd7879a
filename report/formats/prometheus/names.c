#include "report/formats/prometheus/names.h"

#include <ctype.h>

#include "event/generic.h"
#include "report/analysis/counter_meaning.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* By Prometheus's convention, metrics are in base units: seconds and bytes. */
static const struct unit {
	const char *label;
	const char *base;
	double factor;
} units[] = {
	{"ns", "seconds", 1e-9},  {"us", "seconds", 1e-6},  {"ms", "seconds", 1e-3},
	{"B", "bytes", 1},	  {"KiB", "bytes", 0x1p10}, {"MiB", "bytes", 0x1p20},
	{"GiB", "bytes", 0x1p30},
};

static struct unit unit_of(const struct event_source *source)
{
	const char *label = source->unit == UNIT_NANOSECONDS ? "ns" : source->label;
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		if (!strcmp(label, units[i].label))
			return units[i];
	return (struct unit){label, label, 1};
}

/* Appends the letters and digits of `text` in lower case, with one '_' between words. */
static void add_words(struct buffer *out, const char *text, size_t length)
{
	bool gap = true;
	for (size_t i = 0; i < length; i++) {
		bool kept = isascii(text[i]) && isalnum((unsigned char)text[i]);
		if (kept && gap && out->size)
			buffer_add_u8(out, '_');
		if (kept)
			buffer_add_u8(out, (uint8_t)tolower((unsigned char)text[i]));
		gap = !kept;
	}
}

void metric_name_add_stem(struct buffer *out, const struct event_source *source)
{
	const struct exported_event *exported = exported_events;
	while (exported->name && !meaning_is_event(source, exported->name))
		exported++;
	if (exported->name)
		buffer_add_text(out, exported->metric);
	else
		add_words(out, source->name, meaning_stem_length(source));
	if (!out->size)
		buffer_add_text(out, "event");
	if (meaning_mode(source))
		buffer_printf(out, "_%s", meaning_mode(source));
	const char *unit = unit_of(source).base;
	add_words(out, unit, strlen(unit));
}

const char *metric_name_ending(const char *prefix, const struct event_source *source)
{
	const char *name = source->name;
	bool is_tracepoint = memchr(name, ':', meaning_stem_length(source)) && !strchr(name, '/') &&
			     !isupper((unsigned char)*name);
	return is_tracepoint && !strcmp(prefix, METRIC_PREFIX_OF_EXPORTER) ? "" : "_total";
}

double metric_name_factor(const struct event_source *source)
{
	return meaning_scale(source) * unit_of(source).factor;
}

int metric_name_check_prefix(const char *prefix, struct error *error)
{
	if (strspn(prefix, LETTERS) && !prefix[strspn(prefix, LETTERS "0123456789")])
		return 0;
	return error_set(
		error, EINVAL,
		"'%s' must be a letter or '_', then any of those or digits, as in " METRIC_PREFIX_OF_EXPORTER,
		prefix);
}
