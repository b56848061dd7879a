/* What the files of this folder share: the steps from one name to its codes. */
#pragma once

#include "record/event_list/event_list.h"

/* event_list.c */

/*
 * Appends an event that has only a name. `leader` may be the event's own index. The pointer is good
 * until the next event is added.
 */
int event_list_add(struct event_list *list, struct event_catalog *catalog, const char *name,
		   size_t leader, struct listed_event **event, struct error *error);

/* Removes the events from the index `first` on. */
void event_list_truncate(struct event_list *list, size_t first);

/* Refuses a group that no kernel could open. */
int event_list_check_group(const struct event_list *list, size_t leader, struct error *error);

/* Adds a code, once for each core type if it is generic or raw. Gives 0 or -ENOMEM. */
int resolve_add_code(struct event_catalog *catalog, struct listed_event *event,
		     struct event_code code);

/* Adds a code for this PMU alone. Gives 0 or -ENOMEM. */
int resolve_add_pmu_code(struct listed_event *event, const struct pmu *pmu, struct event_code code);

/* resolve.c */

/* Finds the codes and the modifiers of event->name. */
int resolve_event(struct event_catalog *catalog, struct listed_event *event, struct error *error);

/* Applies letters such as "u" and "kpp". False, with no change, if they are anything else. */
bool resolve_modifiers(struct listed_event *event, const char *letters);

/* terms.c */

/* Decimal, or hexadecimal after "0x". */
bool terms_parse_number(const char *text, uint64_t *value);

/* "r1a8" or "r0x1a8". */
bool terms_parse_raw(const char *text, uint64_t *config);

/* Adds a code for each PMU that answers to `pmu_name`, from terms such as "event=0x3c,inv". */
int terms_resolve(struct event_catalog *catalog, struct listed_event *event, const char *pmu_name,
		  const char *terms, struct error *error);

/* Adds a code for each PMU that has an event of this name, which may be none. */
int terms_resolve_alias(struct event_catalog *catalog, struct listed_event *event, const char *name,
			struct error *error);

/* vendor.c: the names in CPU manuals, through libpfm4, which starts on first use. */

/*
 * Gives 0 and the code, EVENT_LIST_UNKNOWN_NAME with no message, or another error for a known name
 * that is used wrongly.
 */
int vendor_find(const char *name, struct listed_event *event, struct event_code *code,
		struct error *error);
int vendor_visit(const struct name_visitor *visitor);

/* suggest.c: finds the name nearest to a misspelt one. */

struct suggestion {
	const char *typed;
	char best[128];
	size_t distance;
};

/* A visitor's function, whose context is a suggestion with only `typed` set. */
int suggestion_consider(void *context, const char *name);

/* Appends the best name to the error's sentence, or else `otherwise`. */
void suggestion_append(const struct suggestion *suggestion, const char *otherwise,
		       struct error *error);
