#include "collapse/arguments.h"

#define FIELD(member) CLI_FIELD(struct profile_options, member)

/* --tid wins over --pid, in whichever order they come. */
static int select_roots(void *field, int roots, struct error *error UNUSED)
{
	struct profile_query *query = field;
	if (query->roots != ROOTS_TID)
		query->roots = roots;
	return 0;
}

static int select_all_marks(void *field, int constant UNUSED, struct error *error UNUSED)
{
	struct naming *naming = field;
	naming->mark_kernel = naming->mark_jit = true;
	return 0;
}

static const struct cli_flag usage[] = {
	{.help = "Usage: flamerec collapse [OPTION]... [FILE]...\n"
		 "Fold recordings (default flamerec.frec) into one line for each stack:\n"
		 "  comm;outermost;...;innermost WEIGHT\n"
		 "A FILE may also be perf.data, perf script text, pprof, folded stacks, or the summed\n"
		 "stacks of bpftrace, bcc or DTrace, compressed or not.\n"},
	{0},
};

static const struct cli_flag flags[] = {
	{.help = "\nAs in stackcollapse-perf.pl:\n"},
	{"pid", 0, NULL, "start each line with comm-PID", FIELD(query), .select = select_roots,
	 .constant = ROOTS_PID},
	{"tid", 0, NULL, "start each line with comm-PID/TID", FIELD(query), .select = select_roots,
	 .constant = ROOTS_TID},
	{"kernel", 0, NULL, "add _[k] to kernel functions", FIELD(naming.mark_kernel)},
	{"jit", 0, NULL, "add _[j] to JIT functions", FIELD(naming.mark_jit)},
	{"all", 0, NULL, "both --kernel and --jit", FIELD(naming), .select = select_all_marks},
	{"addrs", 0, NULL, "show code that has no name by its address", FIELD(naming.addresses)},
	{"event-filter", 0, "NAME", "the same as --event", .parse = profile_options_parse_event},

	{.help = "\n"},
	{"help", 'h', NULL, "show this help", .action = CLI_HELP},
	{"version", 'V', NULL, "show the version", .action = CLI_VERSION},
	{.help = "\nExamples:\n"
		 "  flamerec collapse | flamegraph.pl > cpu.svg\n"
		 "  flamerec collapse --off-cpu --min-wait 10ms -o waits.folded\n"
		 "  flamerec collapse --wall --no-idle --time 2s,5s server.frec\n"
		 "  flamerec collapse --wakers --grep pthread_mutex_lock\n"
		 "  flamerec collapse --focus '^parse$' --hide '^std::' --fold-recursion\n"
		 "  flamerec collapse --diff old.frec new.frec | flamegraph.pl > diff.svg\n"
		 "  perf script | flamerec collapse -\n"
		 "\n"
		 "Exit status: 0 with a result, 1 for unreadable input or nothing to show,\n"
		 "2 for a wrong call, 3 for a regression with --fail-above.\n"},
	{0},
};

const struct cli_program collapse_program = {
	.command = "collapse",
	.speaker = "flamerec collapse",
	.tables = {usage, profile_flags, flags},
	.help_column = 24,
	.blames_long_names = true,
	.failure_status = PROFILE_EXIT_FAILURE,
	.wrong_call_status = PROFILE_EXIT_USAGE,
};

int arguments_parse(int argc, char **argv, struct profile_options *options, enum cli_action *action,
		    struct error *error)
{
	struct cli_call call;
	TRY(cli_parse(&collapse_program, argc, argv, options, &call, error));
	options->naming.thread_ids = options->query.roots != ROOTS_COMM;
	options->query.by_name = true;
	if (options->query.weight == WEIGHT_ON_CPU && options->query.roots != ROOTS_TID &&
	    !options->filter.no_idle && !options->comparison.base)
		options->group_by = GROUP_BY_PROCESS;
	*action = call.action;
	return call.action == CLI_RUN ? profile_options_finish(options, &call, error) : 0;
}
