#include "record/counters/listing.h"

#include "event/generic.h"
#include "record/console.h"
#include "record/counters/counter_plan.h"
#include "record/event_list/resolve.h"
#include "record/events/perf_call.h"

struct listing {
	struct event_catalog *catalog;
	FILE *out;
	const char *kind; /* NULL for generic events, whose type says it */
	const struct pmu *pmu;
	size_t printed;
	size_t denied;
	size_t missing;
};

static const char *generic_kind(uint32_t type)
{
	return type == PERF_TYPE_SOFTWARE   ? "software"
	       : type == PERF_TYPE_HW_CACHE ? "cache"
					    : "hardware";
}

static int print_untried(void *context, const char *name)
{
	struct listing *listing = context;
	(void)fprintf(listing->out, "%-47s %s\n", name, listing->kind);
	listing->printed++;
	return 0;
}

static int print_if_working(void *context, const char *name)
{
	struct listing *listing = context;
	CLEANUP(event_list_deinit) struct event_list list = {0};
	struct error ignored;
	int result = event_list_parse(&list, listing->catalog, name, &ignored);
	if (result || !list.events.items[0].codes.count)
		return result == -ENOMEM ? result : 0;
	const struct listed_event *event = list.events.items;
	struct perf_event_attr attr;
	AUTO_CLOSE int fd = counter_plan_try(event, event->codes.items[0].pmu, &attr);
	listing->denied += permission_denied(fd);
	listing->missing += fd < 0 && !permission_denied(fd);
	if (fd < 0)
		return 0;
	(void)fprintf(listing->out, "%-47s %s%s\n", name,
		      event->uncore   ? "uncore"
		      : listing->kind ? listing->kind
				      : generic_kind(attr.type),
		      attr.exclude_kernel && !listed_event_is_clock(event) ? ", user mode only"
									   : "");
	listing->printed++;
	return 0;
}

static int print_alias(void *context, const char *alias)
{
	char name[600];
	(void)snprintf(name, sizeof(name), "%s/%s/", ((struct listing *)context)->pmu->name, alias);
	return strchr(alias, '.') ? 0 : print_if_working(context, name);
}

static int print_all(struct listing *listing)
{
	struct event_catalog *catalog = listing->catalog;
	struct generic_name generic;
	for (size_t i = 0; generic_event_name(i, &generic); i++)
		TRY(print_if_working(listing, generic.text));
	TRY(event_catalog_load_pmus(catalog));
	listing->kind = "pmu";
	vector_for_each(pmu, &catalog->pmus) {
		listing->pmu = pmu;
		TRY(event_catalog_visit_folder(catalog, pmu, "events",
					       &(struct name_visitor){print_alias, listing}));
	}
	listing->kind = "libpfm4";
	TRY(vendor_visit(&(struct name_visitor){print_if_working, listing}));

	/* Trying each tracepoint would take a minute, and all need the same privilege. */
	struct perf_event_attr attr = perf_call_dummy();
	attr.exclude_kernel = 0;
	AUTO_CLOSE int fd = perf_call_open(&attr, 0, -1, -1, 0);
	listing->kind = "tracepoint";
	return fd < 0 ? 0
		      : event_catalog_visit_tracepoints(
				catalog, &(struct name_visitor){print_untried, listing});
}

int listing_print(struct event_catalog *catalog, FILE *out, struct error *error)
{
	struct listing listing = {.catalog = catalog, .out = out};
	if (print_all(&listing))
		return error_no_memory(error);
	struct permission_facts facts = permission_read_facts();
	if (!listing.printed) {
		int result = permission_explain(&facts, NEED_OWN_TASKS,
						listing.denied ? EACCES : ENOSYS, error);
		error_prefix(error, "no event works here");
		return result;
	}
	(void)fflush(out);
	if (listing.denied)
		console_say("left out tracepoints and other events that are not permitted: %s",
			    permission_reason(&facts, NEED_KERNEL, -EACCES).message);
	if (listing.missing)
		console_say("left out %zu events that this machine cannot count", listing.missing);
	return 0;
}
