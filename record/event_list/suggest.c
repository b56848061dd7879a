#include <ctype.h>

#include "record/event_list/resolve.h"

enum {
	LENGTH_MAX = sizeof(((struct suggestion *)0)->best) - 1,
	DISTANCE_MAX = 3,
};

static int fold(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

/* How many letters must be added, dropped, changed or swapped with a neighbour, if few. */
static size_t distance_between(const char *a, const char *b)
{
	size_t rows[3][LENGTH_MAX + 1] = {0}, a_length = strlen(a), b_length = strlen(b);
	if (MAX(a_length, b_length) - MIN(a_length, b_length) > DISTANCE_MAX)
		return SIZE_MAX;
	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3],
		       *two_above = rows[(i + 1) % 3];
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			size_t changed = above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], changed);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

int suggestion_consider(void *context, const char *name)
{
	struct suggestion *suggestion = context;
	const char *typed = suggestion->typed;
	if (strlen(typed) > LENGTH_MAX || strlen(name) > LENGTH_MAX)
		return 0;
	/* People leave out a tracepoint's subsystem. */
	const char *colon = strchr(typed, ':') ? NULL : strchr(name, ':');
	size_t distance = distance_between(typed, name);
	if (colon) {
		size_t without = distance_between(typed, colon + 1);
		distance = MIN(distance, without);
	}
	size_t allowed = MIN(strlen(typed) / 4 + 1, DISTANCE_MAX);
	if (distance <= allowed && (!*suggestion->best || distance < suggestion->distance)) {
		memcpy(suggestion->best, name, strlen(name) + 1);
		suggestion->distance = distance;
	}
	return 0;
}

void suggestion_append(const struct suggestion *suggestion, const char *otherwise,
		       struct error *error)
{
	struct error problem = *error;
	if (*suggestion->best)
		error_format(error, "%s; did you mean '%s'?", problem.message, suggestion->best);
	else
		error_format(error, "%s; %s", problem.message, otherwise);
}
