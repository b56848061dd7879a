/* Splits a list into groups and names. */
#include "event/generic.h"
#include "record/event_list/resolve.h"

enum {
	NAME_SIZE_MAX = 512
};

#define SPACES " \t\r\n"

struct parser {
	struct event_list *list;
	struct event_catalog *catalog;
	const char *at;
	struct error *error;
};

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, SPACES);
}

/* Where the name at `text` ends. Commas between a PMU's slashes are a part of it. */
static const char *name_end(const char *text)
{
	bool in_terms = false;
	for (; *text && *text != '{' && *text != '}' && (in_terms || *text != ','); text++)
		in_terms ^= *text == '/';
	return text;
}

static int add_resolved(struct parser *parser, const char *name, size_t leader)
{
	struct listed_event *event;
	TRY(event_list_add(parser->list, parser->catalog, name, leader, &event, parser->error));
	return resolve_event(parser->catalog, event, parser->error);
}

static int add_defaults(struct parser *parser)
{
	size_t leader = 0;
	for (const struct exported_event *exported = exported_events; exported->name; exported++) {
		if (!exported->joins_group)
			leader = parser->list->events.count;
		TRY(add_resolved(parser, exported->name, leader));
		vector_last(&parser->list->events)->optional = true;
	}
	return 0;
}

static int parse_name(struct parser *parser, size_t leader, bool in_group)
{
	skip_spaces(parser);
	const char *start = parser->at;
	parser->at = name_end(start);
	size_t length = (size_t)(parser->at - start);
	while (length && strchr(SPACES, start[length - 1]))
		length--;
	if (!length)
		return error_set(parser->error, EINVAL, "an event's name is missing %s%.20s%s",
				 *start ? "before '" : "at the end", start, *start ? "'" : "");
	char name[NAME_SIZE_MAX];
	if (length >= sizeof(name))
		return error_set(parser->error, EINVAL, "'%.40s...' is too long for a name", start);
	memcpy(name, start, length);
	name[length] = '\0';
	if (strcmp(name, "default") != 0)
		return add_resolved(parser, name, leader);
	if (in_group)
		return error_set(parser->error, EINVAL,
				 "'default' is many groups; put it outside the braces");
	return add_defaults(parser);
}

static int parse_group_modifiers(struct parser *parser, size_t leader)
{
	char letters[16] = "";
	size_t length = strcspn(++parser->at, "," SPACES);
	/* perf's "S" asks the leader to read the group, which it always does here. */
	for (size_t i = 0, kept = 0; i < length && kept + 1 < sizeof(letters); i++)
		if (parser->at[i] != 'S')
			letters[kept++] = parser->at[i];
	parser->at += length;
	for (size_t i = leader; i < parser->list->events.count && (*letters || !length); i++) {
		struct listed_event *event = &parser->list->events.items[i];
		bool had_modes = event->user || event->kernel;
		if (!resolve_modifiers(event, letters))
			return error_set(parser->error, EINVAL,
					 "':%s' after a group: the modifiers are u, k, p and P",
					 letters);
		if (had_modes && strpbrk(letters, "uk"))
			return error_set(parser->error, EINVAL,
					 "%s has a modifier, and so has its group; give only one",
					 event->name);
		char name[NAME_SIZE_MAX + sizeof(letters)];
		bool bare = event->name[strlen(event->name) - 1] == '/';
		(void)snprintf(name, sizeof(name), "%s%s%s", event->name, bare ? "" : ":", letters);
		event->name = string_pool_copy(&parser->catalog->strings, name);
		if (!event->name)
			return error_no_memory(parser->error);
	}
	return 0;
}

static int parse_group(struct parser *parser)
{
	size_t leader = parser->list->events.count;
	do {
		parser->at++;
		skip_spaces(parser);
		if (*parser->at == '{')
			return error_set(parser->error, EINVAL, "a group cannot hold another");
		TRY(parse_name(parser, leader, true));
	} while (*parser->at == ',');
	if (*parser->at != '}')
		return error_set(parser->error, EINVAL, "a group lacks its '}'");
	if (*++parser->at == ':')
		TRY(parse_group_modifiers(parser, leader));
	return event_list_check_group(parser->list, leader, parser->error);
}

int event_list_parse(struct event_list *list, struct event_catalog *catalog, const char *text,
		     struct error *error)
{
	struct parser parser = {list, catalog, text, error};
	for (;; parser.at++) {
		skip_spaces(&parser);
		TRY(*parser.at == '{' ? parse_group(&parser)
				      : parse_name(&parser, list->events.count, false));
		skip_spaces(&parser);
		if (!*parser.at)
			return 0;
		if (*parser.at != ',')
			return error_set(error, EINVAL, "expected a comma before '%.20s'",
					 parser.at);
	}
}
