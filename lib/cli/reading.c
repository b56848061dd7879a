#include "cli/reading.h"

#include <limits.h>

#include "base/units.h"

const char profile_options_help[] =
	"Weights:\n"
	"      --on-cpu          running, in samples (the default)\n"
	"      --off-cpu         every kind of wait, in microseconds\n"
	"      --wall            running and waiting, in microseconds\n"
	"      --wakers          waits, each with the stack that ended it\n"
	"      --event NAME      another sampled event, by its count\n"
	"      --unit UNIT       samples, events, ns, us or ms\n"
	"\n"
	"Filters:\n"
	"      --only-pid PIDS   these processes, as in 120,134\n"
	"      --only-tid TIDS   these threads\n"
	"      --comm NAMES      threads with these names\n"
	"  -C, --cpu CPUS        what ran or began to wait on these CPUs, as in 0,2-5\n"
	"      --time FROM,TO    this span, from the start of the recording: 2s,5s or 2s,\n"
	"      --state STATES    running, runnable, sleeping, uninterruptible, stopped,\n"
	"                        blocked or unknown\n"
	"      --min-wait TIME   waits at least this long, as in 10ms\n"
	"      --grep REGEX      stacks with a frame that matches\n"
	"      --exclude REGEX   stacks with no frame that matches\n"
	"      --no-idle         leave out threads that did next to nothing\n"
	"\n"
	"Names:\n"
	"      --no-inline       no frames for inlined functions\n"
	"      --lines           add the source file and line to each name\n"
	"      --no-demangle     names as the symbol table spells them\n"
	"      --symfs DIR       look for the recorded programs under DIR\n"
	"      --debug-dir DIR   also look for debug files in DIR\n"
	"\n"
	"Comparing:\n"
	"      --diff BASE       show what changed since the recording BASE\n"
	"      --normalize       compare shares: scale BASE to the same total\n"
	"      --fail-above PCT  exit 3 if a function or the total grew by more, beyond noise\n"
	"\n"
	"Files:\n"
	"  -i, --input FILE      the same as naming FILE; - is standard input\n"
	"  -o, --output FILE     write to FILE instead of standard output\n"
	"      --strict          fail on a cut or damaged input, or an unreadable line\n";

static int set_weight(struct profile_options *options, enum profile_weight weight,
		      struct error *error)
{
	if (options->weight_given && options->query.weight != weight)
		return error_set(error, EINVAL, "it cannot go with --%s; choose one weight",
				 profile_weight_name(options->query.weight));
	options->weight_given = true;
	options->query.weight = weight;
	return 0;
}

static int set_unit(struct profile_query *query, const char *text, struct error *error)
{
	for (enum profile_unit unit = PROFILE_UNIT_SAMPLES; unit <= PROFILE_UNIT_MS; unit++) {
		if (strcmp(text, profile_unit_name(unit)) == 0) {
			query->unit = unit;
			return 0;
		}
	}
	return error_set(error, EINVAL, "'%s' is not one of samples, events, ns, us and ms", text);
}

static int add_state(struct selection *filter, const char *text, struct error *error)
{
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

static int add_comm(struct selection *filter, const char *text, struct error *error)
{
	if (!*text)
		return error_set(error, EINVAL, "a thread's name cannot be empty");
	TRY(vector_reserve(&filter->comms, filter->comms.count + 1));
	char *copy = strdup(text);
	if (!copy)
		return -ENOMEM;
	filter->comms.items[filter->comms.count++] = copy;
	return 0;
}

static int add_list_item(struct selection *filter, int code, const char *item,
			 struct error *error)
{
	if (code == PROFILE_OPTION_STATE)
		return add_state(filter, item, error);
	if (code == PROFILE_OPTION_COMM)
		return add_comm(filter, item, error);
	uint64_t id;
	TRY(units_parse_number(item, 0, UINT32_MAX, &id, error));
	if (code == PROFILE_OPTION_ONLY_PID)
		return vector_append(&filter->pids, (uint32_t)id);
	return vector_append(&filter->tids, (uint32_t)id);
}

static int add_list(struct selection *filter, int code, const char *text, struct error *error)
{
	AUTO_FREE char *copy = strdup(text);
	if (!copy)
		return -ENOMEM;
	for (char *rest = copy; rest;)
		TRY(add_list_item(filter, code, strsep(&rest, ","), error));
	return 0;
}

static int set_time(struct selection *filter, const char *text, struct error *error)
{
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

static int add_regex(struct selection *filter, int code, const char *text, struct error *error)
{
	regex_t regex;
	int failure = regcomp(&regex, text, REG_EXTENDED | REG_NOSUB);
	if (failure) {
		char reason[128];
		regerror(failure, &regex, reason, sizeof(reason));
		return error_set(error, EINVAL, "'%s' is not a regular expression: %s", text,
				 reason);
	}
	int result = code == PROFILE_OPTION_GREP ? vector_append(&filter->greps, regex)
						 : vector_append(&filter->excludes, regex);
	if (result < 0)
		regfree(&regex);
	return result;
}

static int set_fail_above(struct profile_comparison *comparison, const char *text,
			  struct error *error)
{
	char *end;
	comparison->may_fail = true;
	comparison->fail_above = strtod(text, &end);
	if (end == text || end > text + strspn(text, "0123456789.") || end[*end == '%'])
		return error_set(error, EINVAL, "'%s' is not a percentage, such as 10", text);
	return 0;
}

static int take_switch(struct profile_options *options, int code, struct error *error)
{
	switch (code) {
	case PROFILE_OPTION_ON_CPU:
		return set_weight(options, WEIGHT_ON_CPU, error);
	case PROFILE_OPTION_OFF_CPU:
		return set_weight(options, WEIGHT_OFF_CPU, error);
	case PROFILE_OPTION_WALL:
		return set_weight(options, WEIGHT_WALL, error);
	case PROFILE_OPTION_WAKERS:
		return set_weight(options, WEIGHT_WAKERS, error);
	case PROFILE_OPTION_NO_IDLE:
		options->filter.no_idle = true;
		return 0;
	case PROFILE_OPTION_NO_INLINE:
		options->naming.no_inline = true;
		return 0;
	case PROFILE_OPTION_LINES:
		options->naming.lines = true;
		return 0;
	case PROFILE_OPTION_NO_DEMANGLE:
		options->naming.no_demangle = true;
		return 0;
	case PROFILE_OPTION_NORMALIZE:
		options->comparison.normalize = true;
		return 0;
	case PROFILE_OPTION_STRICT:
		options->strict = true;
		return 0;
	default:
		return error_set(error, EINVAL, "unknown option");
	}
}

static int take(struct profile_options *options, int code, const char *argument,
		struct error *error)
{
	struct selection *filter = &options->filter;
	switch (code) {
	case 'i':
		return vector_append(&options->inputs, argument);
	case 'o':
		options->output = argument;
		return *argument ? 0 : error_set(error, EINVAL, "a file's name cannot be empty");
	case PROFILE_OPTION_EVENT:
		options->query.event = argument;
		return set_weight(options, WEIGHT_EVENT, error);
	case PROFILE_OPTION_UNIT:
		return set_unit(&options->query, argument, error);
	case PROFILE_OPTION_ONLY_PID:
	case PROFILE_OPTION_ONLY_TID:
	case PROFILE_OPTION_COMM:
	case PROFILE_OPTION_STATE:
		return add_list(filter, code, argument, error);
	case 'C':
	case PROFILE_OPTION_CPU:
		return cpu_list_parse(&filter->cpus, argument, error);
	case PROFILE_OPTION_TIME:
		return set_time(filter, argument, error);
	case PROFILE_OPTION_MIN_WAIT:
		return units_parse_duration(argument, NS_PER_S, &filter->min_wait, error);
	case PROFILE_OPTION_GREP:
	case PROFILE_OPTION_EXCLUDE:
		return add_regex(filter, code, argument, error);
	case PROFILE_OPTION_DIFF:
		if (options->comparison.base)
			return error_set(error, EINVAL, "there can be only one base");
		options->comparison.base = argument;
		return 0;
	case PROFILE_OPTION_FAIL_ABOVE:
		return set_fail_above(&options->comparison, argument, error);
	case PROFILE_OPTION_SYMFS:
		options->naming.symfs = argument;
		return 0;
	case PROFILE_OPTION_DEBUG_DIR:
		return vector_append(&options->naming.debug_dirs, argument);
	default:
		return take_switch(options, code, error);
	}
}

int profile_options_refuse(int code, const char *word, struct error *error)
{
	if (code == ':')
		return error_set(error, EINVAL, "%s needs a value", word);
	if (optopt > 0 && optopt <= UCHAR_MAX && strncmp(word, "--", 2) != 0)
		return error_set(error, EINVAL, "unknown option -%c", optopt);
	if (optopt)
		return error_set(error, EINVAL, "%.*s takes no value", (int)strcspn(word, "="),
				 word);
	return error_set(error, EINVAL, "unknown or ambiguous option %s", word);
}

int profile_options_take(struct profile_options *options, int code, const char *argument,
			 struct error *error)
{
	static const struct option table[] = {PROFILE_LONG_OPTIONS};
	int result = take(options, code, argument, error);
	if (result == -ENOMEM)
		return error_no_memory(error);
	for (size_t i = 0; result < 0 && i < ARRAY_LENGTH(table); i++)
		if (table[i].val == (code == 'C' ? PROFILE_OPTION_CPU : code))
			error_prefix(error, "--%s", table[i].name);
	return result;
}

/* A filter that is about waits asks for waits. */
static int settle_weight(struct profile_options *options, struct error *error)
{
	const struct selection *filter = &options->filter;
	struct profile_query *query = &options->query;
	uint32_t only_in_wall = 1U << TASK_RUNNING | 1U << TASK_UNKNOWN;
	bool about_waits = filter->min_wait || (filter->states & ~(1U << TASK_RUNNING));
	if (about_waits && !options->weight_given)
		query->weight = filter->states & only_in_wall ? WEIGHT_WALL : WEIGHT_OFF_CPU;

	bool sampled = query->weight == WEIGHT_ON_CPU || query->weight == WEIGHT_EVENT;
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

int profile_options_finish(struct profile_options *options, int count, char *const *paths,
			   struct error *error)
{
	for (int i = 0; i < count; i++)
		if (vector_append(&options->inputs, paths[i]) < 0)
			return error_no_memory(error);
	if (!options->inputs.count && vector_append(&options->inputs, "flamerec.frec") < 0)
		return error_no_memory(error);
	const struct profile_comparison *comparison = &options->comparison;
	if (!comparison->base && (comparison->normalize || comparison->may_fail))
		return error_set(error, EINVAL, "--%s needs --diff BASE",
				 comparison->normalize ? "normalize" : "fail-above");
	size_t pipes = comparison->base && strcmp(comparison->base, "-") == 0;
	vector_for_each(path, &options->inputs)
		pipes += strcmp(*path, "-") == 0;
	if (pipes > 1)
		return error_set(error, EINVAL, "standard input (-) can be read only once");
	return settle_weight(options, error);
}

void profile_options_deinit(struct profile_options *options)
{
	selection_deinit(&options->filter);
	vector_deinit(&options->naming.debug_dirs);
	vector_deinit(&options->inputs);
}
