#include "cli/reading.h"

#include "base/units.h"

#define FIELD(member) CLI_FIELD(struct profile_options, member)

static int select_weight(void *field, int weight, struct error *error)
{
	struct profile_options *options = field;
	if (options->weight_given && options->query.weight != (enum profile_weight)weight)
		return error_set(error, EINVAL, "it cannot go with --%s; choose one weight",
				 profile_weight_name(options->query.weight));
	options->weight_given = true;
	options->query.weight = weight;
	return 0;
}

int profile_options_parse_event(void *field, const char *text, struct error *error)
{
	struct profile_options *options = field;
	options->query.event = text;
	return select_weight(options, WEIGHT_EVENT, error);
}

static int parse_critical_path(void *field, const char *text, struct error *error)
{
	struct profile_options *options = field;
	uint64_t tid = 0;
	if (text)
		TRY(units_parse_number(text, 1, UINT32_MAX, &tid, error));
	options->query.path_tid = (uint32_t)tid;
	options->keeps_to_path = true;
	return select_weight(options, WEIGHT_CRITICAL_PATH, error);
}

static int parse_unit(void *field, const char *text, struct error *error)
{
	struct profile_query *query = field;
	for (enum profile_unit unit = PROFILE_UNIT_SAMPLES; unit <= PROFILE_UNIT_MS; unit++) {
		if (strcmp(text, profile_unit_name(unit)) == 0) {
			query->unit = unit;
			return 0;
		}
	}
	return error_set(error, EINVAL, "'%s' is not one of samples, events, ns, us and ms", text);
}

static int parse_state(void *field, const char *text, struct error *error)
{
	struct selection *filter = field;
	for (enum task_state state = 0; state < TASK_STATE_COUNT; state++) {
		if (strcmp(text, task_state_name(state)) == 0) {
			filter->states |= 1U << state;
			return 0;
		}
	}
	return error_set(error, EINVAL,
			 "'%s' is not one of running, runnable, sleeping, uninterruptible, "
			 "stopped, blocked and unknown",
			 text);
}

static int parse_comm(void *field, const char *text, struct error *error)
{
	struct selection *filter = field;
	if (!*text)
		return error_set(error, EINVAL, "a thread's name cannot be empty");
	TRY(vector_reserve(&filter->comms, filter->comms.count + 1));
	char *copy = strdup(text);
	if (!copy)
		return -ENOMEM;
	filter->comms.items[filter->comms.count++] = copy;
	return 0;
}

static int parse_id(void *field, const char *text, struct error *error)
{
	uint64_t id;
	TRY(units_parse_number(text, 0, UINT32_MAX, &id, error));
	return vector_append((id_list *)field, (uint32_t)id);
}

static int parse_cpus(void *field, const char *text, struct error *error)
{
	return cpu_list_parse(field, text, error);
}

static int parse_duration(void *field, const char *text, struct error *error)
{
	return units_parse_duration(text, NS_PER_S, field, error);
}

static int parse_time(void *field, const char *text, struct error *error)
{
	struct selection *filter = field;
	const char *comma = strchr(text, ',');
	if (!comma)
		return error_set(error, EINVAL, "'%s' is not FROM,TO, as in 2s,5s or 2s, or ,5s",
				 text);
	AUTO_FREE char *from = strndup(text, (size_t)(comma - text));
	if (!from)
		return -ENOMEM;
	filter->from = filter->to = 0;
	if (*from)
		TRY(units_parse_duration(from, NS_PER_S, &filter->from, error));
	if (!comma[1])
		return 0;
	TRY(units_parse_duration(comma + 1, NS_PER_S, &filter->to, error));
	if (filter->to <= filter->from)
		return error_set(error, EINVAL, "'%s' does not end after it starts", text);
	return 0;
}

static int add_pattern(pattern_list *list, const char *text, int flags, struct error *error)
{
	TRY(vector_reserve(list, list->count + 1));
	regex_t *regex = &list->items[list->count].regex;
	int failure = regcomp(regex, text, REG_EXTENDED | flags);
	if (!failure) {
		list->items[list->count++].text = text;
		return 0;
	}
	char reason[128];
	regerror(failure, regex, reason, sizeof(reason));
	return error_set(error, EINVAL, "'%s' is not a regular expression: %s", text, reason);
}

static int parse_regex(void *field, const char *text, struct error *error)
{
	return add_pattern(field, text, REG_NOSUB, error);
}

static int parse_pattern(void *field, const char *text, struct error *error)
{
	if (!*text)
		return error_set(error, EINVAL, "an empty pattern would match every function");
	return add_pattern(field, text, 0, error);
}

static int add_path(void *field, const char *text, struct error *error UNUSED)
{
	return vector_append((path_list *)field, text);
}

static int parse_base(void *field, const char *text, struct error *error)
{
	struct profile_comparison *comparison = field;
	if (comparison->base)
		return error_set(error, EINVAL, "there can be only one base");
	comparison->base = text;
	return 0;
}

static int parse_runtime_frames(void *field, const char *text, struct error *error)
{
	bool shows = !strcmp(text, "show");
	if (!shows && strcmp(text, "hide") != 0)
		return error_set(error, EINVAL, "'%s' is neither show nor hide", text);
	*(enum runtime_frames *)field = shows ? RUNTIME_FRAMES_SHOW : RUNTIME_FRAMES_HIDE;
	return 0;
}

static int parse_fail_above(void *field, const char *text, struct error *error)
{
	struct profile_comparison *comparison = field;
	char *end;
	comparison->may_fail = true;
	comparison->fail_above = strtod(text, &end);
	if (end == text || end > text + strspn(text, "0123456789.") || end[*end == '%'])
		return error_set(error, EINVAL, "'%s' is not a percentage, such as 10", text);
	return 0;
}

const struct cli_flag profile_flags[] = {
	{.help = "\nWeights:\n"},
	{"on-cpu", 0, NULL, "running, in samples (the default)", .select = select_weight,
	 .constant = WEIGHT_ON_CPU},
	{"off-cpu", 0, NULL, "every kind of wait, in microseconds", .select = select_weight,
	 .constant = WEIGHT_OFF_CPU},
	{"wall", 0, NULL, "running and waiting, in microseconds", .select = select_weight,
	 .constant = WEIGHT_WALL},
	{"wakers", 0, NULL, "waits, each with the stack that ended it", .select = select_weight,
	 .constant = WEIGHT_WAKERS},
	{"critical-path", 0, "TID",
	 "\nthe running and waiting that decided when the run ended,\nor when thread TID did; in microseconds",
	 .parse = parse_critical_path, .value_is_optional = true},
	{"event", 0, "NAME", "another sampled event, by its count",
	 .parse = profile_options_parse_event},
	{"unit", 0, "UNIT",
	 "events, ns, us or ms; or samples, for plain counts\nwhere shares would go by each sample's period",
	 FIELD(query), .parse = parse_unit},

	{.help = "\nFilters:\n"},
	{"only-pid", 0, "PIDS", "these processes, as in 120,134", FIELD(filter.pids),
	 .parse = parse_id, .value_is_list = true},
	{"only-tid", 0, "TIDS", "these threads", FIELD(filter.tids), .parse = parse_id,
	 .value_is_list = true},
	{"comm", 0, "NAMES", "threads with these names or globs, as in 'worker-*'", FIELD(filter),
	 .parse = parse_comm, .value_is_list = true},
	{"cpu", 'C', "CPUS", "what ran or began to wait on these CPUs, as in 0,2-5",
	 FIELD(filter.cpus), .parse = parse_cpus},
	{"time", 0, "FROM,TO", "this span, from the start of the recording: 2s,5s or 2s,",
	 FIELD(filter), .parse = parse_time},
	{"state", 0, "STATES",
	 "running, runnable, sleeping, uninterruptible, stopped,\nblocked or unknown",
	 FIELD(filter), .parse = parse_state, .value_is_list = true},
	{"min-wait", 0, "TIME", "waits at least this long, as in 10ms", FIELD(filter.min_wait),
	 .parse = parse_duration},
	{"grep", 0, "REGEX", "stacks with a frame that matches", FIELD(filter.greps),
	 .parse = parse_regex},
	{"exclude", 0, "REGEX", "stacks with no frame that matches", FIELD(filter.excludes),
	 .parse = parse_regex},
	{"no-idle", 0, NULL, "leave out threads that did next to nothing", FIELD(filter.no_idle)},

	{.help = "\nReshaping, after the filters:\n"},
	{"focus", 0, "REGEX", "stacks with a match, from the outermost match inwards",
	 FIELD(filter.focuses), .parse = parse_pattern},
	{"hide", 0, "REGEX", "drop frames that match; their own weight goes to the caller",
	 FIELD(filter.hides), .parse = parse_pattern},
	{"fold-recursion", 0, NULL, "show a function that calls itself directly once",
	 FIELD(filter.fold_recursion)},
	{"runtime-frames", 0, "HOW",
	 "\nshow or hide the interpreter's C frames among Python's;\ncollapse shows them, and report hides them",
	 FIELD(filter.runtime_frames), .parse = parse_runtime_frames},

	{.help = "\nNames:\n"},
	{"no-inline", 0, NULL, "no frames for inlined functions", FIELD(naming.no_inline)},
	{"lines", 0, NULL, "add the source file and line to each name", FIELD(naming.lines)},
	{"no-demangle", 0, NULL, "names as the symbol table spells them",
	 FIELD(naming.no_demangle)},
	{"symfs", 0, "DIR", "look for the recorded programs under DIR", FIELD(naming.symfs)},
	{"debug-dir", 0, "DIR", "also look for debug files in DIR", FIELD(naming.debug_dirs),
	 .parse = add_path},
	{"source-dir", 0, "DIR", "also look for source files in DIR", FIELD(naming.source_dirs),
	 .parse = add_path},

	{.help = "\nComparing:\n"},
	{"diff", 0, "BASE", "show what changed since the recording BASE", FIELD(comparison),
	 .parse = parse_base},
	{"normalize", 0, NULL, "compare shares: scale BASE to the same total",
	 FIELD(comparison.normalize)},
	{"fail-above", 0, "PCT", "exit 3 if a function or the total grew by more, beyond noise",
	 FIELD(comparison), .parse = parse_fail_above},

	{.help = "\nFiles:\n"},
	{"input", 'i', "FILE", "the same as naming FILE; - is standard input", FIELD(inputs),
	 .parse = add_path},
	{"output", 'o', "FILE", "write to FILE instead of standard output", FIELD(output),
	 .parse = cli_parse_path},
	{"strict", 0, NULL, "fail on a cut or damaged input, or an unreadable line", FIELD(strict)},
	{"no-limits", 0, NULL, "read a trusted input, however far it expands", FIELD(no_limits)},
	{0},
};

/* With no weight given, a filter on waits chooses one that has waits. Refuses a mismatch. */
static int settle_weight(struct profile_options *options, struct error *error)
{
	const struct selection *filter = &options->filter;
	struct profile_query *query = &options->query;
	uint32_t only_in_wall = 1U << TASK_RUNNING | 1U << TASK_UNKNOWN;
	bool about_waits = filter->min_wait || (filter->states & ~(1U << TASK_RUNNING));
	if (about_waits && !options->weight_given)
		query->weight = filter->states & only_in_wall ? WEIGHT_WALL : WEIGHT_OFF_CPU;

	bool sampled = profile_weight_is_sampled(query->weight);
	const char *weight = profile_weight_name(query->weight);
	if (sampled && about_waits)
		return error_set(error, EINVAL,
				 "%s selects waits, and --%s has none; use --off-cpu or --wall",
				 filter->min_wait ? "--min-wait" : "--state", weight);
	if (!sampled && (query->unit == PROFILE_UNIT_SAMPLES || query->unit == PROFILE_UNIT_EVENTS))
		return error_set(error, EINVAL, "--%s measures time; its --unit is ns, us or ms",
				 weight);
	return 0;
}

int profile_options_finish(struct profile_options *options, const struct cli_call *call,
			   struct error *error)
{
	for (int i = 0; i < call->operand_count; i++)
		TRY(vector_append(&options->inputs, call->operands[i]));
	if (!options->inputs.count)
		TRY(vector_append(&options->inputs, "flamerec.frec"));
	const struct profile_comparison *comparison = &options->comparison;
	if (!comparison->base && (comparison->normalize || comparison->may_fail))
		return error_set(error, EINVAL, "--%s needs --diff BASE",
				 comparison->normalize ? "normalize" : "fail-above");
	size_t pipes = comparison->base && strcmp(comparison->base, "-") == 0;
	vector_for_each(path, &options->inputs)
		pipes += strcmp(*path, "-") == 0;
	if (pipes > 1)
		return error_set(error, EINVAL, "standard input (-) can be read only once");
	options->tells_functions_apart =
		selection_reshaping_flag(&options->filter) || comparison->may_fail;
	return settle_weight(options, error);
}

void profile_options_deinit(struct profile_options *options)
{
	selection_deinit(&options->filter);
	vector_deinit(&options->naming.debug_dirs);
	vector_deinit(&options->naming.source_dirs);
	vector_deinit(&options->inputs);
}
