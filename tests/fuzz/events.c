/* The input as a list of events and as cAdvisor's JSON, on the seeds' made-up machine. */
#include <fcntl.h>

#include "base/cleanup.h"
#include "record/event_list/event_list.h"
#include "tests/fuzz/fuzz.h"

static int open_tracefs(void)
{
	return open("tracefs", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void encode_groups(const struct event_list *list)
{
	for (size_t leader = 0, end; leader < list->events.count; leader = end) {
		end = event_list_group_end(list, leader);
		REQUIRE(end > leader);
		const struct pmu *pmu;
		for (size_t part = 0; event_list_group_pmu(list, leader, part, &pmu); part++) {
			for (size_t i = leader; i < end; i++) {
				struct perf_event_attr attr = {0};
				listed_event_encode(&list->events.items[i], pmu, &attr);
				REQUIRE(listed_event_source(&list->events.items[i]).name);
			}
		}
	}
}

void fuzz_events(struct cursor in)
{
	CLEANUP(event_catalog_deinit)
	struct event_catalog catalog = {.sysfs = "sysfs", .open_tracefs = open_tracefs};
	CLEANUP(event_list_deinit) struct event_list list = {0};
	AUTO_FREE char *text = strndup((const char *)in.at, in.left);
	struct error error = {0};
	REQUIRE(text);
	int result = strchr(text, '"')
			     ? event_list_parse_cadvisor(&list, &catalog, in.at, in.left, &error)
			     : event_list_parse(&list, &catalog, text, &error);
	if (result == 0)
		encode_groups(&list);
	else
		REQUIRE(*error.message);
}
