#include "record/counters/flags.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/units.h"

enum {
	CONFIG_MAX = 1 << 20
};

int counter_flags_parse_list(void *field, const char *text, struct error *error)
{
	struct options *options = field;
	/* In perf record, --count is the long name of -c. */
	if (*text && !text[strspn(text, "0123456789")])
		return error_set(error, EINVAL,
				 "it takes events; for a sampling period, write -c %s", text);
	return event_list_parse(&options->counted, &options->catalog, text, error);
}

int counter_flags_parse_config(void *field, const char *path, struct error *error)
{
	struct options *options = field;
	bool is_stdin = !strcmp(path, "-");
	AUTO_CLOSE int fd = is_stdin ? -1 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (!is_stdin && fd < 0)
		return error_from_errno(error, "cannot open %s", path);
	AUTO_FREE char *json = malloc(CONFIG_MAX);
	if (!json)
		return error_no_memory(error);
	ssize_t size = file_read_fully(is_stdin ? STDIN_FILENO : fd, json, CONFIG_MAX);
	if (size < 0)
		return error_set(error, (int)-size, "cannot read %s: %s", path,
				 strerror((int)-size));
	if (size == CONFIG_MAX)
		return error_set(error, EFBIG, "%s is too large for a list of events", path);
	int result = event_list_parse_cadvisor(&options->counted, &options->catalog, json,
					       (size_t)size, error);
	if (result)
		error_prefix(error, "%s", path);
	return result;
}

static int check_sampled(const struct event_list *list, struct error *error)
{
	vector_for_each(event, &list->events) {
		if (event->optional)
			return error_set(error, EINVAL,
					 "-e: 'default' is a list to count; write --count default");
		for (const struct listed_event *earlier = list->events.items; earlier < event;
		     earlier++)
			if (!strcmp(earlier->name, event->name))
				return error_set(error, EINVAL, "-e: %s is given twice",
						 event->name);
	}
	return 0;
}

int counter_flags_finish(struct options *options, struct error *error)
{
	if (options->interval && !options->counted.events.count)
		return error_set(error, EINVAL,
				 "-I is how often counters are read; add --count EVENTS");
	if (!options->interval)
		options->interval = NS_PER_S;
	if (!options->no_samples)
		return options->sampled.events.count
			       ? check_sampled(&options->sampled, error)
			       : event_list_parse(&options->sampled, &options->catalog, "cpu-clock",
						  error);
	if (options->sampled.events.count || options->period || options->frequency_given)
		return error_set(error, EINVAL,
				 "-e, -F and -c are for the samples that --no-samples leaves out");
	if (options->no_sched && !options->counted.events.count)
		return error_set(
			error, EINVAL,
			"--no-samples and --no-sched leave nothing to record; add --count EVENTS");
	if (!options->call_graph_given)
		options->call_graph = CALL_GRAPH_NONE;
	return 0;
}
