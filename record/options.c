#include "record/options.h"

#include <getopt.h>

#include "base/units.h"
#include "record/counters/flags.h"
#include "record/events/tracefs.h"

enum {
	FLAG_CALL_GRAPH = 256,
	FLAG_COUNT,
	FLAG_COUNT_CONFIG,
	FLAG_KEEP,
	FLAG_LAST,
	FLAG_LIST_EVENTS,
	FLAG_NO_SAMPLES,
	FLAG_NO_SCHED,
	FLAG_ROTATE,
	FLAG_USER,
	FLAG_WAKERS,
};

static const char short_flags[] = "+:ac:C:d:D:e:F:gG:hI:m:o:p:qt:V";

static const struct option long_flags[] = {
	{"all-cpus", no_argument, NULL, 'a'},
	{"call-graph", required_argument, NULL, FLAG_CALL_GRAPH},
	{"cgroup", required_argument, NULL, 'G'},
	{"count", required_argument, NULL, FLAG_COUNT},
	{"count-config", required_argument, NULL, FLAG_COUNT_CONFIG},
	{"cpu", required_argument, NULL, 'C'},
	{"delay", required_argument, NULL, 'D'},
	{"duration", required_argument, NULL, 'd'},
	{"event", required_argument, NULL, 'e'},
	{"freq", required_argument, NULL, 'F'},
	{"help", no_argument, NULL, 'h'},
	{"interval", required_argument, NULL, 'I'},
	{"keep", required_argument, NULL, FLAG_KEEP},
	{"last", required_argument, NULL, FLAG_LAST},
	{"list-events", no_argument, NULL, FLAG_LIST_EVENTS},
	{"mmap-pages", required_argument, NULL, 'm'},
	{"no-samples", no_argument, NULL, FLAG_NO_SAMPLES},
	{"no-sched", no_argument, NULL, FLAG_NO_SCHED},
	{"output", required_argument, NULL, 'o'},
	{"period", required_argument, NULL, 'c'},
	{"pid", required_argument, NULL, 'p'},
	{"quiet", no_argument, NULL, 'q'},
	{"rotate", required_argument, NULL, FLAG_ROTATE},
	{"tid", required_argument, NULL, 't'},
	{"user", required_argument, NULL, FLAG_USER},
	{"version", no_argument, NULL, 'V'},
	{"wakers", optional_argument, NULL, FLAG_WAKERS},
	{0},
};

/* Far beyond real use, and small enough that sums of times cannot overflow. */
static const uint64_t duration_most = 3650ULL * 24 * 3600 * NS_PER_S;

static int set_target(struct options *options, enum target_kind target, struct error *error)
{
	/* perf needs -a beside -G, so people type both. */
	if (!options_follow_tasks(options) &&
	    (target == TARGET_CGROUP || target == TARGET_SYSTEM)) {
		options->target = options->cgroup ? TARGET_CGROUP : target;
		return 0;
	}
	if (options->target != TARGET_COMMAND && options->target != target)
		return error_set(error, EINVAL, "give only one of -p, -t, -G and -a");
	options->target = target;
	return 0;
}

static int add_id(struct options *options, const char *text, struct error *error)
{
	uint64_t id;
	TRY(units_parse_number(text, 1, INT32_MAX, &id, error));
	vector_for_each(known, &options->ids)
		if (*known == id)
			return 0;
	return vector_append(&options->ids, (uint32_t)id);
}

static int add_ids(struct options *options, const char *text, struct error *error)
{
	AUTO_FREE char *copy = strdup(text);
	if (!copy)
		return error_no_memory(error);
	size_t given = 0;
	char *rest;
	/* Spaces and newlines too, for the output of pidof and pgrep. */
	for (char *id = strtok_r(copy, ", \n", &rest); id; id = strtok_r(NULL, ", \n", &rest)) {
		TRY(add_id(options, id, error));
		given++;
	}
	return given ? 0 : error_set(error, EINVAL, "the list of ids is empty");
}

static int set_call_graph(struct options *options, const char *text, struct error *error)
{
	static const char sized[] = "dwarf,";
	options->stack_copy = 0;
	options->call_graph_given = true;
	if (strcmp(text, "fp") == 0) {
		options->call_graph = CALL_GRAPH_FP;
	} else if (strcmp(text, "none") == 0) {
		options->call_graph = CALL_GRAPH_NONE;
	} else if (strcmp(text, "dwarf") == 0) {
		options->call_graph = CALL_GRAPH_DWARF;
	} else if (strncmp(text, sized, strlen(sized)) == 0) {
		uint64_t size;
		TRY(units_parse_size(text + strlen(sized), 1, &size, error));
		if (size < 8 || size > 65536)
			return error_set(error, EINVAL, "the copy must be from 8 bytes to 64K");
		options->call_graph = CALL_GRAPH_DWARF;
		options->stack_copy = (uint32_t)MIN((size + 7) & ~7ULL, OPTIONS_STACK_COPY_MAX);
	} else {
		return error_set(error, EINVAL, "'%s' is not dwarf, dwarf,SIZE, fp or none", text);
	}
	return 0;
}

static int set_ring_size(struct options *options, const char *text, struct error *error)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), size;
	TRY(units_parse_size(text, page, &size, error));
	if (size < 16384 || size > 1 << 30)
		return error_set(error, EINVAL,
				 "a ring must be from 16K to 1G (a bare number counts pages)");
	for (options->ring_size = page; options->ring_size < size;)
		options->ring_size *= 2;
	return 0;
}

static int set_wakers(struct options *options, const char *text, struct error *error)
{
	if (text && strcmp(text, "all") != 0)
		return error_set(error, EINVAL, "write --wakers or --wakers=all");
	options->wakers = text ? WAKERS_ALL : WAKERS_TARGET;
	return 0;
}

static int parse_span(const char *text, uint64_t bare_ns, uint64_t *ns, struct error *error)
{
	TRY(units_parse_duration(text, bare_ns, ns, error));
	return *ns > duration_most ? error_set(error, EINVAL, "'%s' is too long", text) : 0;
}

static int parse_file_span(const char *text, uint64_t *ns, struct error *error)
{
	TRY(parse_span(text, NS_PER_S, ns, error));
	return *ns < 100 * NS_PER_MS ? error_set(error, EINVAL, "the least is 100ms") : 0;
}

/* "10m" is a time, and "10M" a size. */
static int set_rotation(struct options *options, const char *text, struct error *error)
{
	uint64_t value;
	if (!units_parse_duration(text, NS_PER_S, &value, error))
		return parse_file_span(text, &options->rotate_time, error);
	if (units_parse_size(text, 1, &options->rotate_size, error))
		return error_set(
			error, EINVAL,
			"'%s' is neither a time, such as 30s or 5m, nor a size, such as 10M", text);
	return options->rotate_size < 1024 ? error_set(error, EINVAL, "the least is 1K") : 0;
}

static int take_target_flag(struct options *options, int flag, const char *value,
			    struct error *error)
{
	switch (flag) {
	case 'p':
	case 't':
		TRY(set_target(options, flag == 'p' ? TARGET_PROCESSES : TARGET_THREADS, error));
		return add_ids(options, value, error);
	case 'G':
		if (options->cgroup || !*value)
			return error_set(error, EINVAL, "name one cgroup");
		options->cgroup = value;
		return set_target(options, TARGET_CGROUP, error);
	case 'C':
		options->cpu_text = value;
		cpu_list_deinit(&options->cpus);
		return cpu_list_parse(&options->cpus, value, error);
	default:
		return set_target(options, TARGET_SYSTEM, error);
	}
}

static int take_event_flag(struct options *options, int flag, const char *value,
			   struct error *error)
{
	switch (flag) {
	case 'e':
		return event_list_parse(&options->sampled, &options->catalog, value, error);
	case 'I':
		TRY(parse_span(value, NS_PER_MS, &options->interval, error));
		return options->interval < NS_PER_MS ? error_set(error, EINVAL, "the least is 1ms")
						     : 0;
	case FLAG_COUNT:
		return counter_flags_add_list(options, value, error);
	case FLAG_COUNT_CONFIG:
		return counter_flags_add_config(options, value, error);
	case FLAG_LIST_EVENTS:
		options->action = ACTION_LIST_EVENTS;
		return 0;
	case FLAG_NO_SAMPLES:
		options->no_samples = true;
		return 0;
	default:
		return take_target_flag(options, flag, value, error);
	}
}

static int take_output_flag(struct options *options, int flag, const char *value,
			    struct error *error)
{
	switch (flag) {
	case 'o':
		options->output = value;
		return *value ? 0 : error_set(error, EINVAL, "the name is empty");
	case 'q':
		options->quiet = true;
		return 0;
	case FLAG_KEEP:
		return units_parse_number(value, 1, 1000000, &options->keep, error);
	case FLAG_LAST:
		return parse_file_span(value, &options->last, error);
	case FLAG_ROTATE:
		return set_rotation(options, value, error);
	default:
		return take_event_flag(options, flag, value, error);
	}
}

static int take_flag(struct options *options, int flag, const char *value, struct error *error)
{
	switch (flag) {
	case 'c':
		return units_parse_number(value, 1, INT64_MAX, &options->period, error);
	case 'F':
		options->frequency_given = true;
		return units_parse_number(value, 1, NS_PER_S, &options->frequency, error);
	case 'd':
		TRY(parse_span(value, NS_PER_S, &options->duration, error));
		return options->duration ? 0 : error_set(error, EINVAL, "the duration is zero");
	case 'D':
		return parse_span(value, NS_PER_MS, &options->delay, error);
	case 'g': /* perf's way to ask for stacks, which are on already */
		return 0;
	case 'm':
		return set_ring_size(options, value, error);
	case FLAG_CALL_GRAPH:
		return set_call_graph(options, value, error);
	case FLAG_NO_SCHED:
		options->sched = false;
		return 0;
	case FLAG_USER:
		options->user = value;
		return 0;
	case FLAG_WAKERS:
		return set_wakers(options, value, error);
	default:
		return take_output_flag(options, flag, value, error);
	}
}

static int check_together(const struct options *options, struct error *error)
{
	if (options->target == TARGET_COMMAND && !options->command)
		return error_set(error, EINVAL,
				 "nothing to record: give -- COMMAND, -p, -t, -G or -a%s",
				 options->cpu_text ? " (-C only restricts a target)" : "");
	if (options->user && !options->command)
		return error_set(error, EINVAL, "--user needs a command to run");
	if (options->period && options->frequency_given)
		return error_set(error, EINVAL, "give only one of -F and -c");
	if (options->last && options_rotate(options))
		return error_set(error, EINVAL, "give only one of --last and --rotate");
	if (options->keep && !options->last && !options_rotate(options))
		return error_set(error, EINVAL, "--keep needs --rotate or --last");
	if (options->wakers != WAKERS_OFF && !options->sched)
		return error_set(error, EINVAL,
				 "--wakers needs the waits that --no-sched leaves out");
	return 0;
}

static int refuse_flag(int flag, const char *word, struct error *error)
{
	char letter[] = {'-', (char)optopt, '\0'};
	const char *name = strncmp(word, "--", 2) == 0 ? word : letter;
	if (flag == ':')
		return error_set(error, EINVAL, "%s needs a value", name);
	return error_set(error, EINVAL, "unknown option %s", name);
}

int options_parse(struct options *options, int argc, char **argv, struct error *error)
{
	*options = (struct options){
		.frequency = OPTIONS_DEFAULT_FREQUENCY,
		.catalog = {.sysfs = CATALOG_SYSFS, .open_tracefs = tracefs_open},
		.sched = true,
		.output = OPTIONS_DEFAULT_OUTPUT,
	};
	optind = 0;
	for (;;) {
		int word = MAX(optind, 1), index = -1;
		int flag = getopt_long(argc, argv, short_flags, long_flags, &index);
		if (flag == -1)
			break;
		if (flag == '?' || flag == ':')
			return refuse_flag(flag, argv[word], error);
		if (flag == 'h' || flag == 'V') {
			options->action = flag == 'h' ? ACTION_HELP : ACTION_VERSION;
			return 0;
		}
		int result = take_flag(options, flag, optarg, error);
		if (result == -ENOMEM)
			return error_no_memory(error);
		if (result && index >= 0)
			error_prefix(error, "--%s", long_flags[index].name);
		else if (result)
			error_prefix(error, "-%c", flag);
		TRY(result);
	}
	if (optind < argc)
		options->command = argv + optind;
	if (options->period)
		options->frequency = 0;
	if (options->action == ACTION_LIST_EVENTS)
		return 0;
	TRY(counter_flags_finish(options, error));
	return check_together(options, error);
}

void options_deinit(struct options *options)
{
	vector_deinit(&options->ids);
	event_list_deinit(&options->sampled);
	event_list_deinit(&options->counted);
	event_catalog_deinit(&options->catalog);
	cpu_list_deinit(&options->cpus);
}
