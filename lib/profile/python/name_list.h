/* Matches names against short lists, in a time that does not grow with a name's length. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* `list` is like "poll|epoll_*": its items are whole names or, with a star, their beginnings. */
static inline bool name_is_in(const char *name, const char *list)
{
	for (const char *item = list;; item++) {
		size_t size = strcspn(item, "*|");
		bool is_prefix = item[size] == '*';
		if (!strncmp(name, item, size) && (is_prefix || !name[size]))
			return true;
		item += size + is_prefix;
		if (!*item)
			return false;
	}
}
