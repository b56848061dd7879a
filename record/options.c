#include "record/options.h"

#include "base/units.h"
#include "record/counters/flags.h"
#include "record/events/tracefs.h"
#include "record/target/command.h"

#define FIELD(member) CLI_FIELD(struct options, member)

/* Ten years: far beyond real use, and small enough that sums of times cannot overflow. */
#define DURATION_MAX (3650ULL * 24 * 3600 * NS_PER_S)

static int select_target(void *field, int kind, struct error *error)
{
	struct options *options = field;
	enum target_kind target = kind;
	/* perf needs -a together with -G, so people type both. */
	if (options_target_is_wide(options) &&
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

static int parse_pids(void *field, const char *text, struct error *error)
{
	TRY(select_target(field, TARGET_PROCESSES, error));
	return add_ids(field, text, error);
}

static int parse_tids(void *field, const char *text, struct error *error)
{
	TRY(select_target(field, TARGET_THREADS, error));
	return add_ids(field, text, error);
}

static int parse_cgroup(void *field, const char *text, struct error *error)
{
	struct options *options = field;
	if (options->cgroup || !*text)
		return error_set(error, EINVAL, "name one cgroup");
	options->cgroup = text;
	return select_target(options, TARGET_CGROUP, error);
}

static int parse_cpus(void *field, const char *text, struct error *error)
{
	struct options *options = field;
	options->cpu_text = text;
	cpu_list_deinit(&options->cpus);
	return cpu_list_parse(&options->cpus, text, error);
}

static int parse_sampled(void *field, const char *text, struct error *error)
{
	struct options *options = field;
	return event_list_parse(&options->sampled, &options->catalog, text, error);
}

/* The names are in the order of enum call_graph. */
static const char *call_graph_choice(size_t index)
{
	static const char *const names[] = {"dwarf", "fp", "none", NULL};
	return names[index];
}

static int parse_call_graph(void *field, const char *text, struct error *error)
{
	struct options *options = field;
	static const char sized[] = "dwarf,";
	options->stack_copy = 0;
	options->call_graph_given = true;
	for (options->call_graph = 0; call_graph_choice(options->call_graph); options->call_graph++)
		if (strcmp(text, call_graph_choice(options->call_graph)) == 0)
			return 0;
	if (strncmp(text, sized, strlen(sized)) != 0)
		return error_set(error, EINVAL, "'%s' is not dwarf, dwarf,SIZE, fp or none", text);
	uint64_t size;
	TRY(units_parse_size(text + strlen(sized), 1, &size, error));
	if (size < 8 || size > 65536)
		return error_set(error, EINVAL, "the copy must be from 8 bytes to 64K");
	options->call_graph = CALL_GRAPH_DWARF;
	options->stack_copy = (uint32_t)MIN((size + 7) & ~7ULL, OPTIONS_STACK_COPY_MAX);
	return 0;
}

static int parse_ring_size(void *field, const char *text, struct error *error)
{
	struct options *options = field;
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), size;
	TRY(units_parse_size(text, page, &size, error));
	if (size < 16384 || size > 1 << 30)
		return error_set(error, EINVAL,
				 "a ring must be from 16K to 1G (a bare number counts pages)");
	for (options->ring_size = page; options->ring_size < size;)
		options->ring_size *= 2;
	return 0;
}

static int parse_wakers(void *field, const char *text, struct error *error)
{
	struct options *options = field;
	if (text && strcmp(text, "all") != 0)
		return error_set(error, EINVAL, "write --wakers or --wakers=all");
	options->wakers = text ? WAKERS_ALL : WAKERS_TARGET;
	return 0;
}

static int parse_span(const char *text, uint64_t bare_ns, uint64_t *ns, struct error *error)
{
	TRY(units_parse_duration(text, bare_ns, ns, error));
	return *ns > DURATION_MAX ? error_set(error, EINVAL, "'%s' is too long", text) : 0;
}

static int parse_file_span(void *field, const char *text, struct error *error)
{
	uint64_t *ns = field;
	TRY(parse_span(text, NS_PER_S, ns, error));
	return *ns < 100 * NS_PER_MS ? error_set(error, EINVAL, "the least is 100ms") : 0;
}

/* "10m" is a time, and "10M" a size. */
static int parse_rotation(void *field, const char *text, struct error *error)
{
	struct options *options = field;
	uint64_t value;
	if (!units_parse_duration(text, NS_PER_S, &value, error))
		return parse_file_span(&options->rotate_time, text, error);
	if (units_parse_size(text, 1, &options->rotate_size, error))
		return error_set(
			error, EINVAL,
			"'%s' is neither a time, such as 30s or 5m, nor a size, such as 10M", text);
	return options->rotate_size < 1024 ? error_set(error, EINVAL, "the least is 1K") : 0;
}

static int parse_duration(void *field, const char *text, struct error *error)
{
	uint64_t *ns = field;
	TRY(parse_span(text, NS_PER_S, ns, error));
	return *ns ? 0 : error_set(error, EINVAL, "the duration is zero");
}

static int parse_delay(void *field, const char *text, struct error *error)
{
	return parse_span(text, NS_PER_MS, field, error);
}

static int parse_interval(void *field, const char *text, struct error *error)
{
	uint64_t *ns = field;
	TRY(parse_span(text, NS_PER_MS, ns, error));
	return *ns < NS_PER_MS ? error_set(error, EINVAL, "the least is 1ms") : 0;
}

static const struct cli_flag flags[] = {
	{.help = "Usage: flamerec record [OPTION]... -- COMMAND [ARGUMENT]...\n"
		 "       flamerec record [OPTION]... -p PIDS | -t TIDS | -G CGROUP | -a\n"
		 "\n"
		 "Records where a program's time goes, running and waiting, in one small file.\n"
		 "\n"
		 "Target (new children and threads are followed):\n"
		 "  -- COMMAND             run it; beside another target, record while it runs\n"},
	{"own-cgroup", 0, NULL,
	 "run it in a cgroup made for it, and record that: new\n"
	 "threads cost less, and brief processes get samples",
	 FIELD(own_cgroup)},
	{"pid", 'p', "PIDS", "running processes, such as 1200,1207", .parse = parse_pids},
	{"tree", 0, NULL, "with -p: also the descendants that they already have", FIELD(tree)},
	{"tid", 't', "TIDS", "running threads", .parse = parse_tids},
	{"cgroup", 'G', "CGROUP", "a cgroup (v2) and those below it", .parse = parse_cgroup},
	{"all-cpus", 'a', NULL, "the whole machine", .select = select_target,
	 .constant = TARGET_SYSTEM},
	{"cpu", 'C', "CPUS", "only while on these CPUs, such as 0,2-5,8-15:2", .parse = parse_cpus},
	{"user", 0, "NAME", "run the command as this user, under sudo", FIELD(user)},

	{.help = "\nWhen:\n"},
	{"duration", 'd', "TIME", "stop after 30s, 5m...; a command is left to finish",
	 FIELD(duration), .parse = parse_duration},
	{"delay", 'D', "TIME", "skip this much warm-up; a bare number is milliseconds",
	 FIELD(delay), .parse = parse_delay},

	{.help = "\nWhat:\n"},
	{"freq", 'F', "HZ", "samples for each second of CPU time (default 999)", FIELD(frequency),
	 .min = 1, .max = NS_PER_S},
	{"period", 'c', "PERIOD", "or one sample every PERIOD nanoseconds of it, or events",
	 FIELD(period), .min = 1, .max = INT64_MAX},
	{"event", 'e', "EVENTS",
	 "what to sample (default cpu-clock), such as cycles:u,\n"
	 "page-faults, sched:sched_wakeup, '{cycles,instructions}'",
	 .parse = parse_sampled},
	{"call-graph", 0, "MODE", "dwarf[,SIZE] (default), fp or none", .parse = parse_call_graph,
	 .choice = call_graph_choice},
	{.letter = 'g'}, /* perf's way to ask for stacks; ours are on by default */
	{"no-sched", 0, NULL, "CPU samples only, and no waits", FIELD(no_sched)},
	{"no-python", 0, NULL, "no Python frames, only the interpreter's own", FIELD(no_python)},
	{"wakers", 0, "all",
	 "also who ends each wait; 'all' watches the whole machine\n"
	 "for timers, interrupts and other processes",
	 .parse = parse_wakers, .value_is_optional = true},
	{"argv", 0, NULL, "also each process's command line, and its later titles", FIELD(argv)},
	{"fds", 0, NULL, "also what each wait was on: a file, a socket or a pipe", FIELD(fds)},

	{.help = "\nCounters:\n"},
	{"count", 0, "EVENTS",
	 "count these, in groups such as '{cycles,instructions},cs';\n"
	 "'default' is all of node_exporter's that work here",
	 .parse = counter_flags_parse_list},
	{"count-config", 0, "FILE", "count the events of cAdvisor's perf events JSON",
	 .parse = counter_flags_parse_config},
	{"interval", 'I', "TIME", "between readings (default 1s); a bare number is ms",
	 FIELD(interval), .parse = parse_interval},
	{"no-samples", 0, NULL, "no CPU samples, and no stacks without --call-graph",
	 FIELD(no_samples)},
	{"list-events", 0, NULL, "show the events that work here", FIELD(list_events)},

	{.help = "\nOutput:\n"},
	{"output", 'o', "FILE",
	 "default " OPTIONS_DEFAULT_OUTPUT ", or - for standard output;\n"
	 "an existing file becomes FILE.old",
	 FIELD(output), .parse = cli_parse_path},
	{"last", 0, "TIME",
	 "keep only this much, in memory; write it at the end, and\n"
	 "to FILE-TIMESTAMP.frec at each SIGUSR2",
	 FIELD(last), .parse = parse_file_span},
	{"rotate", 0, "TIME|SIZE", "a new FILE-TIMESTAMP.frec every 5m, or after 10M",
	 .parse = parse_rotation},
	{"keep", 0, "N", "only the newest N of those files", FIELD(keep), .min = 1, .max = 1000000},
	{"mmap-pages", 'm', "SIZE", "each CPU's ring for stacks, such as 16M, or in pages",
	 .parse = parse_ring_size},
	{"quiet", 'q', NULL, "no progress line and no summary", FIELD(quiet)},
	{"help", 'h', NULL, "show this text", .action = CLI_HELP},
	{"version", 'V', NULL, "show the version", .action = CLI_VERSION},

	{.help = "\nExamples:\n"
		 "  flamerec record -- ./server --load\n"
		 "  flamerec record -p \"$(pgrep -o postgres)\" --tree -d 30s\n"
		 "  sudo flamerec record --user \"$USER\" --wakers -- make -j8\n"
		 "  sudo flamerec record -G system.slice/nginx.service -d 1m\n"
		 "  flamerec record -p 1200 --rotate 5m --keep 12 -o /var/tmp/app.frec\n"
		 "  flamerec record -o - -- ./job | flamerec collapse --off-cpu -\n"
		 "\n"
		 "The exit status is the command's (128+N after signal N), or 125 if recording\n"
		 "fails, 126 if the command cannot run and 127 if it is not found.\n"
		 "See flamerec-record(1).\n"},
	{0},
};

const struct cli_program record_program = {
	.command = "record",
	.speaker = "flamerec",
	.tables = {flags},
	.help_column = 25,
	.runs_command = true,
	.failure_status = STATUS_RECORDER_FAILED,
	.wrong_call_status = STATUS_RECORDER_FAILED,
};

static int check_together(const struct options *options, struct error *error)
{
	if (options->own_cgroup && options->target != TARGET_COMMAND)
		return error_set(
			error, EINVAL,
			"--own-cgroup records a command that it starts, so it cannot go with -p, -t, -G or -a; leave out --own-cgroup");
	if (options->own_cgroup && !options->command)
		return error_set(error, EINVAL, "--own-cgroup needs a command to run");
	if (options->target == TARGET_COMMAND && !options->command)
		return error_set(error, EINVAL,
				 "nothing to record: give -- COMMAND, -p, -t, -G or -a%s",
				 options->cpu_text ? " (-C only restricts a target)" : "");
	if (options->tree && options->target != TARGET_PROCESSES)
		return error_set(error, EINVAL, "--tree needs -p");
	if (options->user && !options->command)
		return error_set(error, EINVAL, "--user needs a command to run");
	if (options->period && options->frequency_given)
		return error_set(error, EINVAL, "give only one of -F and -c");
	if (options->last && options_rotate(options))
		return error_set(error, EINVAL, "give only one of --last and --rotate");
	if (options->keep && !options->last && !options_rotate(options))
		return error_set(error, EINVAL, "--keep needs --rotate or --last");
	if (options->wakers != WAKERS_OFF && options->no_sched)
		return error_set(error, EINVAL,
				 "--wakers needs the waits that --no-sched leaves out");
	if (options->fds && options->no_sched)
		return error_set(error, EINVAL, "--fds needs the waits that --no-sched leaves out");
	return 0;
}

int options_parse(struct options *options, int argc, char **argv, struct error *error)
{
	*options = (struct options){
		.catalog = {.sysfs = CATALOG_SYSFS, .open_tracefs = tracefs_open},
		.output = OPTIONS_DEFAULT_OUTPUT,
	};
	struct cli_call call;
	TRY(cli_parse(&record_program, argc, argv, options, &call, error));
	options->action = call.action;
	if (call.action != CLI_RUN || options->list_events)
		return 0;
	if (call.operand_count)
		options->command = call.operands;
	options->frequency_given = options->frequency != 0;
	if (!options->frequency && !options->period)
		options->frequency = OPTIONS_DEFAULT_FREQUENCY;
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
