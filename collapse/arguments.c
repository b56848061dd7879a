#include "collapse/arguments.h"

enum {
	OPTION_PID = 0x100,
	OPTION_TID,
	OPTION_KERNEL,
	OPTION_JIT,
	OPTION_ALL,
	OPTION_ADDRS,
};

static const struct option long_options[] = {
	PROFILE_LONG_OPTIONS,
	{"pid", no_argument, NULL, OPTION_PID},
	{"tid", no_argument, NULL, OPTION_TID},
	{"kernel", no_argument, NULL, OPTION_KERNEL},
	{"jit", no_argument, NULL, OPTION_JIT},
	{"all", no_argument, NULL, OPTION_ALL},
	{"addrs", no_argument, NULL, OPTION_ADDRS},
	{"event-filter", required_argument, NULL, PROFILE_OPTION_EVENT},
	{"help", no_argument, NULL, 'h'},
	{"version", no_argument, NULL, 'V'},
	{0},
};

void arguments_write_help(FILE *file)
{
	(void)fprintf(
		file,
		"Usage: flamerec collapse [OPTION]... [FILE]...\n"
		"Fold recordings (default flamerec.frec) into one line for each stack:\n"
		"  comm;outermost;...;innermost WEIGHT\n"
		"A FILE may also be perf.data, perf script text or folded stacks, compressed or not.\n"
		"\n"
		"%s"
		"\n"
		"As in stackcollapse-perf.pl:\n"
		"      --pid             start each line with comm-PID\n"
		"      --tid             start each line with comm-PID/TID\n"
		"      --kernel          add _[k] to kernel functions\n"
		"      --jit             add _[j] to JIT functions\n"
		"      --all             both --kernel and --jit\n"
		"      --addrs           show code that has no name by its address\n"
		"      --event-filter NAME  the same as --event\n"
		"\n"
		"  -h, --help            show this help\n"
		"  -V, --version         show the version\n"
		"\n"
		"Examples:\n"
		"  flamerec collapse | flamegraph.pl > cpu.svg\n"
		"  flamerec collapse --off-cpu --min-wait 10ms -o waits.folded\n"
		"  flamerec collapse --wall --no-idle --time 2s,5s server.frec\n"
		"  flamerec collapse --wakers --grep pthread_mutex_lock\n"
		"  flamerec collapse --diff old.frec new.frec | flamegraph.pl > diff.svg\n"
		"  perf script | flamerec collapse -\n"
		"\n"
		"Exit status: 0 with a result, 1 for unreadable input or nothing to show,\n"
		"2 for a wrong call, 3 for a regression with --fail-above.\n",
		profile_options_help);
}

static int take_option(struct profile_options *options, int code, struct error *error)
{
	switch (code) {
	case OPTION_PID:
		if (options->query.roots != ROOTS_TID)
			options->query.roots = ROOTS_PID;
		return 0;
	case OPTION_TID:
		options->query.roots = ROOTS_TID;
		return 0;
	case OPTION_KERNEL:
	case OPTION_JIT:
	case OPTION_ALL:
		options->naming.mark_kernel |= code != OPTION_JIT;
		options->naming.mark_jit |= code != OPTION_KERNEL;
		return 0;
	case OPTION_ADDRS:
		options->naming.addresses = true;
		return 0;
	default:
		return profile_options_take(options, code, optarg, error);
	}
}

int arguments_parse(int argc, char **argv, struct profile_options *options,
		    enum collapse_action *action, struct error *error)
{
	static const char short_options[] = ":hV" PROFILE_SHORT_OPTIONS;
	*action = COLLAPSE_FOLD;
	for (int code; (code = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;) {
		if (code == 'h' || code == 'V') {
			*action = code == 'h' ? COLLAPSE_HELP : COLLAPSE_VERSION;
			return 0;
		}
		if (code == '?' || code == ':')
			return profile_options_refuse(code, argv[optind - 1], error);
		TRY(take_option(options, code, error));
	}
	return profile_options_finish(options, argc - optind, argv + optind, error);
}
