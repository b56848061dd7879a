#include "event/name.h"

#include "base/text_line.h"

#define MODIFIERS "ukhIGHpPSDW"

static bool is_core_pmu(const char *name)
{
	static const char *const prefixes[] = {"cpu_core/", "cpu_atom/",	"cpu_lowpower/",
					       "armv7_",    "armv8_",		"armv9_",
					       "apple_",    EVENT_NAME_CORE_PMU};
	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* A code, as in "event=0x3c" or "r3c", may count quite different things on two types of core. */
static bool is_code(struct cursor event)
{
	const char *text = (const char *)event.at;
	return memchr(text, '=', event.left) ||
	       (text_line_starts_with(event, "r") &&
		1 + strspn(text + 1, "x0123456789abcdefABCDEF") == event.left);
}

static bool split_core_event(const char *name, struct event_name *parts)
{
	const char *open = strchr(name, '/'), *close = strrchr(name, '/');
	if (open == close || !is_core_pmu(name))
		return false;
	/* Terms such as ",ldlat=30" may follow the event, and need not be alike on all types. */
	struct cursor event = cursor_over(open + 1, strcspn(open + 1, ",:/"));
	if (!event.left || is_code(event))
		return false;
	const char *colon = strchr(open, ':');
	const char *modifiers = 1 + (colon ? colon : close);
	*parts = (struct event_name){cursor_over(name, (size_t)(open - name)), event,
				     cursor_over(modifiers, strspn(modifiers, MODIFIERS))};
	return true;
}

struct event_name event_name_split(const char *name)
{
	struct event_name parts = {.event = cursor_over(name, strlen(name))};
	if (split_core_event(name, &parts))
		return parts;
	/* The second half of a tracepoint's name also follows a colon. */
	const char *colon = strrchr(name, ':');
	if (colon && !colon[1 + strspn(colon + 1, MODIFIERS)]) {
		parts.event.left = (size_t)(colon - name);
		parts.modifiers = cursor_over(colon + 1, strlen(colon + 1));
	}
	return parts;
}
