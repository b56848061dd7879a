/* Events of the form pmu/term=value,.../, encoded as the PMU's format files say. */
#include <ctype.h>
#include <limits.h>

#include "event/generic.h"
#include "record/event_list/resolve.h"

struct encoding {
	struct event_catalog *catalog;
	const struct pmu *pmu;
	struct listed_event *event;
	struct event_code code;
	char required[64]; /* a term that a named event leaves to the user, with "=?" */
	struct error *error;
};

static bool parse_digits(const char *text, int base, uint64_t *value)
{
	if (!*text || text[strspn(text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789")])
		return false;
	errno = 0;
	*value = strtoull(text, NULL, base);
	return errno == 0;
}

static bool has_hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

bool terms_parse_number(const char *text, uint64_t *value)
{
	return has_hex_prefix(text) ? parse_digits(text + 2, 16, value)
				    : parse_digits(text, 10, value);
}

bool terms_parse_raw(const char *text, uint64_t *config)
{
	return text[0] == 'r' &&
	       parse_digits(text + (has_hex_prefix(text + 1) ? 3 : 1), 16, config);
}

/* The index of "config", "config1" or "config2", or -1. */
static int config_word(const char *name, size_t length)
{
	static const char *const words[PMU_CONFIG_WORDS] = {"config", "config1", "config2"};
	for (int i = 0; i < PMU_CONFIG_WORDS; i++)
		if (strlen(words[i]) == length && !strncmp(name, words[i], length))
			return i;
	return -1;
}

/* The bits of "0-7,32-35", or 0 if that is not what it is. */
static uint64_t parse_bits(const char *text)
{
	CLEANUP(cpu_list_deinit) struct cpu_list bits = {0};
	struct error ignored;
	uint64_t mask = 0;
	if (cpu_list_parse(&bits, text, &ignored) || !bits.cpus.count ||
	    *vector_last(&bits.cpus) > 63)
		return 0;
	vector_for_each(bit, &bits.cpus)
		mask |= 1ULL << *bit;
	return mask;
}

static int place_value(struct encoding *encoding, const char *term, const char *format,
		       uint64_t value)
{
	size_t length = strcspn(format, ":");
	int word = config_word(format, length);
	uint64_t mask = word >= 0 && format[length] ? parse_bits(format + length + 1) : 0;
	if (!mask)
		return error_set(encoding->error, ENOTSUP,
				 "the format of '%s', '%s', is not supported", term, format);
	uint64_t *config = &encoding->code.config[word];
	*config &= ~mask;
	for (uint64_t left = mask; left; left &= left - 1, value >>= 1)
		*config |= value & 1 ? left & -left : 0;
	if (value)
		return error_set(encoding->error, ERANGE,
				 "the value of '%s' does not fit its %d bits", term,
				 __builtin_popcountll(mask));
	return 0;
}

/*
 * Sets the field that the term names to the number in `text`, or to 1 if that is NULL. Like the
 * next two apply_ functions, it gives EVENT_LIST_UNKNOWN_NAME, with no message, for a name of
 * another kind.
 */
static int apply_field(struct encoding *encoding, const char *term, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer format = {0};
	int word = config_word(term, strlen(term));
	uint64_t *whole = word >= 0		    ? &encoding->code.config[word]
			  : !strcmp(term, "period") ? &encoding->event->period
			  : !strcmp(term, "freq")   ? &encoding->event->frequency
						    : NULL;
	int result = whole ? 0
			   : event_catalog_read(encoding->catalog, encoding->pmu, "format", term,
						&format);
	if (result)
		return result == -ENOMEM ? result : EVENT_LIST_UNKNOWN_NAME;
	uint64_t value = 1;
	if (text && !terms_parse_number(text, &value))
		return error_set(encoding->error, EINVAL, "'%s' is not a number, for '%s'", text,
				 term);
	if (whole)
		*whole = value;
	else
		TRY(place_value(encoding, term, buffer_text(&format), value));
	if (!strcmp(term, encoding->required))
		encoding->required[0] = '\0';
	return 0;
}

static char *trim(char *text)
{
	text += strspn(text, " \t");
	for (size_t length = strlen(text); length && isblank((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	return text;
}

/* Takes "term" or "term=value" off the front of `*terms`. NULL at the end. */
static char *next_term(char **terms, char **value)
{
	char *term = strsep(terms, ",");
	*value = term ? strchr(term, '=') : NULL;
	if (*value) {
		**value = '\0';
		*value = trim(*value + 1);
	}
	return term ? trim(term) : NULL;
}

static int read_property(struct encoding *encoding, const char *alias, const char *ending,
			 const char **property)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	char name[NAME_MAX + 16];
	(void)snprintf(name, sizeof(name), "%s.%s", alias, ending);
	int result = event_catalog_read(encoding->catalog, encoding->pmu, "events", name, &text);
	if (result)
		return result == -ENOMEM ? result : 0;
	*property = string_pool_copy(&encoding->catalog->strings, buffer_text(&text));
	return *property ? 0 : -ENOMEM;
}

/* Applies the terms of an alias, which is an event that the PMU's folder in sysfs defines. */
static int apply_alias(struct encoding *encoding, const char *alias)
{
	CLEANUP(buffer_deinit) struct buffer text = {0};
	if (strchr(alias, '.')) /* such files hold an alias's scale and unit */
		return EVENT_LIST_UNKNOWN_NAME;
	int result = event_catalog_read(encoding->catalog, encoding->pmu, "events", alias, &text);
	if (result)
		return result == -ENOMEM ? result : EVENT_LIST_UNKNOWN_NAME;
	AUTO_FREE char *copy = strdup(buffer_text(&text));
	if (!copy)
		return -ENOMEM;
	for (char *rest = copy, *value, *term; (term = next_term(&rest, &value));) {
		if (value && !strcmp(value, "?")) {
			(void)snprintf(encoding->required, sizeof(encoding->required), "%s", term);
			continue;
		}
		result = apply_field(encoding, term, value);
		if (result == EVENT_LIST_UNKNOWN_NAME)
			return error_set(encoding->error, ENOTSUP,
					 "'%s' uses the term '%s', which %s does not describe",
					 alias, term, encoding->pmu->name);
		TRY(result);
	}
	TRY(read_property(encoding, alias, "scale", &encoding->event->scale));
	return read_property(encoding, alias, "unit", &encoding->event->label);
}

/* Applies a word that is an alias, a raw code, a generic event or a name from the CPU's manual. */
static int apply_word(struct encoding *encoding, const char *word)
{
	int result = apply_alias(encoding, word);
	if (result != EVENT_LIST_UNKNOWN_NAME)
		return result;
	if (terms_parse_raw(word, &encoding->code.config[0]))
		return 0;
	struct generic_event generic;
	bool is_core = encoding->pmu->kind == PMU_CORE_TYPE || encoding->pmu->type == PERF_TYPE_RAW;
	if (is_core && generic_event_find(word, strlen(word), &generic) &&
	    generic.type != PERF_TYPE_SOFTWARE) {
		encoding->code =
			(struct event_code){.type = generic.type, .config = {generic.config}};
		return 0;
	}
	return is_core || encoding->pmu->kind == PMU_UNCORE
		       ? vendor_find(word, encoding->event, &encoding->code, encoding->error)
		       : EVENT_LIST_UNKNOWN_NAME;
}

static int refuse_term(const struct encoding *encoding, const char *term)
{
	struct suggestion suggestion = {.typed = term};
	struct name_visitor visitor = {suggestion_consider, &suggestion};
	TRY(event_catalog_visit_folder(encoding->catalog, encoding->pmu, "format", &visitor));
	TRY(event_catalog_visit_folder(encoding->catalog, encoding->pmu, "events", &visitor));
	error_format(encoding->error, "%s has no term or event '%s'", encoding->pmu->name, term);
	suggestion_append(&suggestion, "see its folder in " CATALOG_SYSFS, encoding->error);
	return EVENT_LIST_UNKNOWN_NAME;
}

static int apply_term(struct encoding *encoding, const char *term, const char *value)
{
	if (value && *value && !strcmp(term, "name")) {
		encoding->event->name = string_pool_copy(&encoding->catalog->strings, value);
		return encoding->event->name ? 0 : -ENOMEM;
	}
	int result = apply_field(encoding, term, value);
	if (result == EVENT_LIST_UNKNOWN_NAME && !value)
		result = apply_word(encoding, term);
	return result == EVENT_LIST_UNKNOWN_NAME ? refuse_term(encoding, term) : result;
}

static int finish(struct encoding *encoding)
{
	if (*encoding->required)
		return error_set(encoding->error, EINVAL, "it needs a value: add %s=N",
				 encoding->required);
	return resolve_add_pmu_code(encoding->event, encoding->pmu, encoding->code);
}

static struct encoding begin(struct event_catalog *catalog, const struct pmu *pmu,
			     struct listed_event *event, struct error *error)
{
	return (struct encoding){.catalog = catalog,
				 .pmu = pmu,
				 .event = event,
				 .code.type = pmu->type,
				 .error = error};
}

static int encode(struct encoding encoding, const char *terms)
{
	AUTO_FREE char *copy = strdup(terms);
	if (!copy)
		return -ENOMEM;
	for (char *rest = *copy ? copy : NULL, *value, *term; (term = next_term(&rest, &value));)
		TRY(apply_term(&encoding, term, value));
	return finish(&encoding);
}

int terms_resolve(struct event_catalog *catalog, struct listed_event *event, const char *pmu_name,
		  const char *terms, struct error *error)
{
	TRY(event_catalog_load_pmus(catalog));
	struct suggestion suggestion = {.typed = pmu_name};
	vector_for_each(pmu, &catalog->pmus) {
		suggestion_consider(&suggestion, pmu->name);
		if (pmu_answers_to(pmu, pmu_name))
			TRY(encode(begin(catalog, pmu, event, error), terms));
	}
	if (event->codes.count)
		return 0;
	error_format(error, "this machine has no PMU '%s'", pmu_name);
	suggestion_append(&suggestion, "see " CATALOG_SYSFS, error);
	return EVENT_LIST_UNKNOWN_PMU;
}

/*
 * Whether the counts of two PMUs may be summed: they are core types, or instances of one uncore
 * unit.
 */
static bool are_alike(const struct pmu *a, const struct pmu *b)
{
	size_t stem = strlen(a->name);
	while (stem && isdigit((unsigned char)a->name[stem - 1]))
		stem--;
	return a->kind == b->kind && (a->kind == PMU_CORE_TYPE ||
				      (a->kind == PMU_UNCORE && !strncmp(a->name, b->name, stem) &&
				       !b->name[stem + strspn(b->name + stem, "0123456789")]));
}

int terms_resolve_alias(struct event_catalog *catalog, struct listed_event *event, const char *name,
			struct error *error)
{
	TRY(event_catalog_load_pmus(catalog));
	const struct pmu *first = NULL;
	vector_for_each(pmu, &catalog->pmus) {
		struct encoding encoding = begin(catalog, pmu, event, error);
		int result = apply_alias(&encoding, name);
		if (result == EVENT_LIST_UNKNOWN_NAME)
			continue;
		TRY(result);
		if (first && !are_alike(first, pmu))
			return error_set(error, EINVAL, "'%s' is ambiguous; write %s/%s/ or %s/%s/",
					 name, first->name, name, pmu->name, name);
		first = pmu;
		TRY(finish(&encoding));
	}
	return 0;
}
