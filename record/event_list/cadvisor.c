/* cAdvisor's perf events configuration (docs/counters.md). */
#include <jansson.h>

#include "record/event_list/resolve.h"

struct section {
	struct event_list *list;
	struct event_catalog *catalog;
	const char *name; /* "core" or "uncore" */
	bool is_core;
	const json_t *customs;
	struct error *error;
};

/* cAdvisor ignores keys that it does not know. So do we, unless one looks like a typing error. */
static int check_keys(json_t *object, const char *const *keys, const char *expected,
		      struct error *error)
{
	if (!json_is_object(object))
		return error_set(error, EINVAL, "expected an object with %s", expected);
	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
		struct suggestion suggestion = {.typed = json_object_iter_key(at)};
		const char *const *key = keys;
		for (; *key && strcmp(*key, suggestion.typed) != 0; key++)
			suggestion_consider(&suggestion, *key);
		if (!*key && *suggestion.best && suggestion.distance <= 1)
			return error_set(error, -EVENT_LIST_UNKNOWN_NAME,
					 "unknown key '%s'; did you mean '%s'?", suggestion.typed,
					 suggestion.best);
	}
	return 0;
}

/* Go writes an empty list as null. */
static json_t *member(const json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);
	return json_is_null(value) ? NULL : value;
}

static bool read_number(const json_t *value, uint64_t *number)
{
	if (json_is_string(value))
		return terms_parse_number(json_string_value(value), number);
	*number = (uint64_t)json_integer_value(value);
	return json_is_integer(value) && json_integer_value(value) >= 0;
}

static int read_custom(json_t *custom, struct event_code *code, struct error *error)
{
	static const char *const keys[] = {"type", "config", "name", NULL};
	TRY(check_keys(custom, keys, "\"type\", \"config\" and \"name\"", error));
	if (!json_string_length(member(custom, "name")))
		return error_set(error, EINVAL, "\"name\" must be a string that is not empty");
	uint64_t type = 0;
	if (member(custom, "type") &&
	    (!read_number(member(custom, "type"), &type) || type > UINT32_MAX))
		return error_set(error, EINVAL, "\"type\" must be a PMU's number, such as 4");
	*code = (struct event_code){.type = (uint32_t)type};
	const json_t *config = member(custom, "config");
	if (!json_array_size(config) || json_array_size(config) > PMU_CONFIG_WORDS)
		return error_set(
			error, EINVAL,
			"\"config\" must be an array of one to three numbers, such as [\"0x5300c0\"]");
	for (size_t i = 0; i < json_array_size(config); i++)
		if (!read_number(json_array_get(config, i), &code->config[i]))
			return error_set(error, EINVAL,
					 "config[%zu] is not a number such as \"0x5300c0\"", i);
	return 0;
}

/* The first one of this name, or NULL. */
static json_t *find_custom(const struct section *section, const char *name)
{
	for (size_t i = 0; i < json_array_size(section->customs); i++) {
		json_t *custom = json_array_get(section->customs, i);
		const char *known = json_string_value(member(custom, "name"));
		if (known && !strcmp(known, name))
			return custom;
	}
	return NULL;
}

static int check_customs(const struct section *section)
{
	for (size_t i = 0; i < json_array_size(section->customs); i++) {
		json_t *custom = json_array_get(section->customs, i);
		struct event_code code;
		int result = read_custom(custom, &code, section->error);
		const char *name = json_string_value(member(custom, "name"));
		if (!result && find_custom(section, name) != custom)
			result = error_set(section->error, EINVAL, "'%s' is defined twice", name);
		if (result)
			error_prefix(section->error, "%s.custom_events[%zu]", section->name, i);
		TRY(result);
	}
	return 0;
}

/* `pmu` is the prefix of an uncore event's name, or NULL. */
static int resolve_custom(const struct section *section, struct listed_event *event, json_t *custom,
			  const char *pmu)
{
	struct event_code code;
	TRY(read_custom(custom, &code, section->error));
	if (section->is_core && !member(custom, "type"))
		return error_set(section->error, EINVAL,
				 "'%s' needs a \"type\", such as 4 for a raw event", event->name);
	if (section->is_core || code.type)
		return resolve_add_code(section->catalog, event, code);
	if (!pmu)
		return error_set(section->error, EINVAL,
				 "'%s' needs a \"type\", or a name such as \"uncore_imc/%s\"",
				 event->name, event->name);
	TRY(terms_resolve(section->catalog, event, pmu, "", section->error));
	vector_for_each(found, &event->codes)
		memcpy(found->config, code.config, sizeof(code.config));
	return 0;
}

static int add_event(const struct section *section, const json_t *value, size_t leader)
{
	const char *name = json_string_value(value);
	if (!name || !*name)
		return error_set(section->error, EINVAL, "expected an event's name");
	struct listed_event *event;
	TRY(event_list_add(section->list, section->catalog, name, leader, &event, section->error));
	/* cAdvisor writes "pmu/event", with no closing slash. */
	const char *slash = strchr(name, '/');
	bool prefixed = slash && !strchr(slash + 1, '/');
	AUTO_FREE char *pmu = prefixed ? strndup(name, (size_t)(slash - name)) : NULL;
	if (prefixed && !pmu)
		return -ENOMEM;
	json_t *custom = find_custom(section, name);
	int result =
		custom	   ? resolve_custom(section, event, custom, pmu)
		: prefixed ? terms_resolve(section->catalog, event, pmu, slash + 1, section->error)
			   : resolve_event(section->catalog, event, section->error);
	/*
	 * One file often serves many kinds of machine, so a PMU that this one lacks is not an
	 * error.
	 */
	if (result != EVENT_LIST_UNKNOWN_PMU)
		return result;
	event->unreachable = result;
	event->uncore = !section->is_core;
	section->error->message[0] = '\0';
	return 0;
}

/* Keeps the reason that is in the error. */
static int note_unknown(const struct section *section)
{
	const char *reason = string_pool_copy(&section->catalog->strings, section->error->message);
	section->error->message[0] = '\0';
	return reason ? vector_append(&section->list->left_out, reason) : -ENOMEM;
}

/*
 * An unknown name may be that of another CPU's event, so it costs only its group. The rest of the
 * group is still read, for its mistakes.
 */
static int add_group(const struct section *section, const json_t *group, size_t index)
{
	struct event_list *list = section->list;
	size_t leader = list->events.count, unknown = list->left_out.count;
	bool is_array = json_is_array(group);
	for (size_t i = 0; i < (is_array ? json_array_size(group) : 1); i++) {
		int result =
			add_event(section, is_array ? json_array_get(group, i) : group, leader);
		if (result && is_array)
			error_prefix(section->error, "%s.events[%zu][%zu]", section->name, index,
				     i);
		else if (result)
			error_prefix(section->error, "%s.events[%zu]", section->name, index);
		TRY(result == EVENT_LIST_UNKNOWN_NAME ? note_unknown(section) : result);
	}
	if (list->left_out.count > unknown) {
		event_list_truncate(list, leader);
		return 0;
	}
	int result = list->events.count > leader
			     ? event_list_check_group(list, leader, section->error)
			     : error_set(section->error, EINVAL, "the group is empty");
	if (result)
		error_prefix(section->error, "%s.events[%zu]", section->name, index);
	return result;
}

static int add_section(struct section *section, json_t *object)
{
	static const char *const keys[] = {"events", "custom_events", NULL};
	int result = object ? check_keys(object, keys, "\"events\" and \"custom_events\"",
					 section->error)
			    : 0;
	if (result)
		error_prefix(section->error, "%s", section->name);
	TRY(result);
	for (const char *const *key = keys; *key; key++)
		if (member(object, *key) && !json_is_array(member(object, *key)))
			return error_set(section->error, EINVAL, "%s.%s: expected an array",
					 section->name, *key);
	section->customs = member(object, "custom_events");
	TRY(check_customs(section));
	const json_t *events = member(object, "events");
	for (size_t i = 0; i < json_array_size(events); i++)
		TRY(add_group(section, json_array_get(events, i), i));
	return 0;
}

static int load(const char *text, size_t size, json_t **root, struct error *error)
{
	static const char mark[] = "\xef\xbb\xbf";
	if (size >= strlen(mark) && !memcmp(text, mark, strlen(mark))) {
		text += strlen(mark);
		size -= strlen(mark);
	}
	if (size >= 2 &&
	    (!text[0] || !text[1] || !memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		return error_set(error, EILSEQ, "it is in UTF-16; save it as UTF-8");
	if (!size)
		return error_set(error, EINVAL, "it is empty");
	json_error_t problem;
	*root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
	if (!*root)
		return error_set(error, EINVAL, "line %d, column %d: %s", problem.line,
				 problem.column, problem.text);
	return 0;
}

static bool has_countable_event(const struct event_list *list, size_t first)
{
	for (size_t i = first; i < list->events.count; i++)
		if (list->events.items[i].codes.count)
			return true;
	return false;
}

int event_list_parse_cadvisor(struct event_list *list, struct event_catalog *catalog,
			      const void *json, size_t size, struct error *error)
{
	static const char *const keys[] = {"core", "uncore", NULL};
	CLEANUP(json_decrefp) json_t *root = NULL;
	size_t before = list->events.count, unknown = list->left_out.count;
	TRY(load(json, size, &root, error));
	TRY(check_keys(root, keys, "\"core\" and \"uncore\"", error));
	for (const char *const *key = keys; *key; key++) {
		struct section section = {.list = list,
					  .catalog = catalog,
					  .name = *key,
					  .is_core = key == keys,
					  .error = error};
		int result = add_section(&section, member(root, *key));
		TRY(result == -ENOMEM ? error_no_memory(error) : result);
	}
	if (list->left_out.count > unknown && !has_countable_event(list, before))
		return error_set(error, -EVENT_LIST_UNKNOWN_NAME,
				 "nothing in it can be counted: %s", list->left_out.items[unknown]);
	if (list->events.count == before)
		return error_set(
			error, EINVAL,
			"it lists no events; put their names in core.events or uncore.events");
	return 0;
}
