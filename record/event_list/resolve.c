/* Tries each kind of name in turn, cheapest first. */
#include "record/event_list/resolve.h"

#include "event/generic.h"

enum {
	PRECISE_MAX = 3
};

bool resolve_modifiers(struct listed_event *event, const char *letters)
{
	size_t precise = event->precise;
	for (const char *letter = letters; *letter; letter++)
		precise += *letter == 'p';
	if (!*letters || letters[strspn(letters, "ukpP")] || precise > PRECISE_MAX)
		return false;
	event->user |= strchr(letters, 'u') != NULL;
	event->kernel |= strchr(letters, 'k') != NULL;
	event->most_precise |= strchr(letters, 'P') != NULL;
	event->precise = event->most_precise ? PRECISE_MAX : (uint8_t)precise;
	return true;
}

static int resolve_with_pmu(struct event_catalog *catalog, struct listed_event *event, char *name,
			    struct error *error)
{
	char *terms = strchr(name, '/');
	*terms++ = '\0';
	char *letters = strchr(terms, '/');
	if (!letters)
		return error_set(error, EINVAL, "'%s' lacks its closing '/'", event->name);
	*letters++ = '\0';
	if (*letters && !resolve_modifiers(event, letters + (*letters == ':')))
		return error_set(error, EINVAL, "%s: the modifiers are u, k, p and P", event->name);
	const char *typed = event->name;
	int result = terms_resolve(catalog, event, name, terms, error);
	if (result && result != -ENOMEM)
		error_prefix(error, "%s", typed);
	return result;
}

/* Adds no code if the name is none of these. */
static int resolve_word(struct event_catalog *catalog, struct listed_event *event, const char *name,
			struct error *error)
{
	struct generic_event generic;
	uint64_t raw;
	if (generic_event_find(name, strlen(name), &generic))
		return resolve_add_code(
			catalog, event,
			(struct event_code){.type = generic.type, .config = {generic.config}});
	if (terms_parse_raw(name, &raw))
		return resolve_add_code(
			catalog, event,
			(struct event_code){.type = PERF_TYPE_RAW, .config = {raw}});
	return terms_resolve_alias(catalog, event, name, error);
}

static int resolve_tracepoint(struct event_catalog *catalog, struct listed_event *event, char *name,
			      char *colon, struct error *error)
{
	struct generic_event generic;
	if (generic_event_find(name, (size_t)(colon - name), &generic))
		return error_set(error, EINVAL, "%s: the modifiers are :u, :k, :p and :P",
				 event->name);
	if (!colon[1] || colon == name || strchr(colon + 1, ':'))
		return 0;
	struct event_code code = {.type = PERF_TYPE_TRACEPOINT};
	*colon = '\0';
	int result = event_catalog_tracepoint(catalog, name, colon + 1, &code.config[0]);
	*colon = ':';
	if (!result)
		return resolve_add_code(catalog, event, code);
	if (result != -ENOENT && result != -ENOMEM)
		event->unreachable = result;
	return result == -ENOMEM ? result : 0;
}

static int refuse_unknown(struct event_catalog *catalog, const char *name, struct error *error)
{
	struct suggestion suggestion = {.typed = name};
	struct name_visitor visitor = {suggestion_consider, &suggestion};
	struct generic_name generic;
	for (size_t i = 0; generic_event_name(i, &generic); i++)
		suggestion_consider(&suggestion, generic.text);
	suggestion_consider(&suggestion, "default");
	vector_for_each(pmu, &catalog->pmus)
		TRY(event_catalog_visit_folder(catalog, pmu, "events", &visitor));
	TRY(vendor_visit(&visitor));
	if (!*suggestion.best || strchr(name, ':'))
		TRY(event_catalog_visit_tracepoints(catalog, &visitor));
	error_format(error, "unknown event '%s'", name);
	suggestion_append(&suggestion, "'flamerec record --list-events' shows what there is",
			  error);
	return EVENT_LIST_UNKNOWN_NAME;
}

static int resolve_bare(struct event_catalog *catalog, struct listed_event *event, char *name,
			struct error *error)
{
	for (char *last; (last = strrchr(name, ':')) && resolve_modifiers(event, last + 1);)
		*last = '\0';
	char *colon = strchr(name, ':');
	TRY(colon ? resolve_tracepoint(catalog, event, name, colon, error)
		  : resolve_word(catalog, event, name, error));
	if (event->codes.count)
		return 0;
	struct event_code code;
	int result = vendor_find(name, event, &code, error);
	if (result == EVENT_LIST_UNKNOWN_NAME)
		return event->unreachable ? 0 : refuse_unknown(catalog, name, error);
	TRY(result);
	event->unreachable = 0;
	return resolve_add_code(catalog, event, code);
}

int resolve_event(struct event_catalog *catalog, struct listed_event *event, struct error *error)
{
	AUTO_FREE char *name = strdup(event->name);
	if (!name)
		return error_no_memory(error);
	int result = strchr(name, '/') ? resolve_with_pmu(catalog, event, name, error)
				       : resolve_bare(catalog, event, name, error);
	return result == -ENOMEM ? error_no_memory(error) : result;
}
