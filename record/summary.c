#include "record/summary.h"

#include <inttypes.h>
#include <signal.h>

#include "base/shell.h"
#include "base/units.h"
#include "record/console.h"
#include "record/output/file_series.h"
#include "record/output/output_file.h"

#define CROWDED_OUT_MIN (20 * NS_PER_MS) /* a shorter wait does not explain a full ring */

static uint64_t records_lost(const struct summary *summary)
{
	return summary->counts.lost[LOSS_STACKS] + summary->counts.lost[LOSS_TIMING] +
	       summary->counts.malformed + summary->dropped;
}

void summary_draw_progress(const struct summary *summary)
{
	uint64_t seconds = summary->duration / NS_PER_S;
	char text[160];
	(void)snprintf(text, sizeof(text),
		       "[recording %" PRIu64 ":%02" PRIu64 ", %s samples%s%s%s]", seconds / 60,
		       seconds % 60, units_count(summary->counts.samples).text,
		       summary->written ? ", " : "",
		       summary->written ? units_size(summary->written).text : "",
		       records_lost(summary) ? ", losses" : "");
	console_draw_progress(text);
}

/* A smaller copy of the stack helps only where the copies were larger than that. */
static bool could_copy_less(const struct options *options)
{
	return options->call_graph == CALL_GRAPH_DWARF &&
	       (!options->stack_copy || options->stack_copy > 16 << 10);
}

static void print_crowd(const struct summary *summary)
{
	static const char *const advice[] = {
		[PRIORITY_RAISED] = "",
		[PRIORITY_REFUSED] = ", or use sudo",
		[PRIORITY_CHOSEN] = ", and the recorder without nice or chrt",
	};
	console_say(
		"the recorder waited %s for a CPU beside the target's %s threads; start those with 'nice -n 19'%s",
		units_duration(summary->crowded_out).text,
		units_count(summary->counts.threads).text, advice[summary->standing]);
}

static void print_warnings(const struct summary *summary, const struct options *options)
{
	const uint64_t *lost = summary->counts.lost;
	const char *bound = summary->losses_exact ? "" : "at least ";
	if (summary->ended_in_delay)
		console_say(
			"nothing was recorded, since the end came during the delay; shorten -D");
	uint64_t declined = MIN(summary->counts.declined, lost[LOSS_STACKS]);
	if (declined)
		console_say(
			"the kernel dropped %s samples or stacks although the rings had room, so raising -m will not help; lower -F",
			units_count(declined).text);
	if (summary->crowded_out >= CROWDED_OUT_MIN &&
	    (lost[LOSS_STACKS] > declined || lost[LOSS_TIMING]))
		print_crowd(summary);
	if (lost[LOSS_STACKS] > declined)
		console_say("lost %s%s stacks to a full ring; %s", bound,
			    units_count(lost[LOSS_STACKS] - declined).text,
			    could_copy_less(options)
				    ? "raise -m, lower -F, or copy less with --call-graph dwarf,16K"
				    : "raise -m, or lower -F");
	if (lost[LOSS_TIMING])
		console_say(
			"lost %s%s switch, fork or map records to a full ring, so some times are unknown; raise -m",
			bound, units_count(lost[LOSS_TIMING]).text);
	if (lost[LOSS_THROTTLED])
		console_say("the kernel paused sampling %s times; lower -F",
			    units_count(lost[LOSS_THROTTLED]).text);
	if (summary->counts.malformed)
		console_say("%s of the kernel's records could not be decoded",
			    units_count(summary->counts.malformed).text);
	if (summary->dropped)
		console_say(
			"dropped %s events while the output was stalled; write somewhere faster",
			units_count(summary->dropped).text);
}

static void add_count(struct buffer *line, uint64_t count, const char *noun)
{
	buffer_printf(line, "%s %s%s", units_count(count).text, noun, count == 1 ? "" : "s");
}

static void print_figures(const struct summary *summary, const struct options *options)
{
	const struct capture_counts *counts = &summary->counts;
	CLEANUP(buffer_deinit) struct buffer line = {0};
	if (options->no_samples)
		buffer_add_text(&line, "no sampling");
	else
		add_count(&line, counts->samples, "sample");
	if (counts->user_stacks && options->call_graph == CALL_GRAPH_DWARF) {
		/* Rounded down, so that 100% means all. */
		uint64_t per_mille = counts->complete_stacks * 1000 / counts->user_stacks;
		buffer_printf(&line, " (%" PRIu64 ".%" PRIu64 "%% complete stacks)", per_mille / 10,
			      per_mille % 10);
	}
	if (!options->no_sched) {
		buffer_add_text(&line, options->no_samples ? "; " : " and ");
		buffer_printf(&line, "%s switch%s", units_count(counts->switches).text,
			      counts->switches == 1 ? "" : "es");
	}
	buffer_add_text(&line, " of ");
	add_count(&line, counts->threads, "thread");
	uint64_t lost = records_lost(summary);
	console_say("%s in %s, %s%s lost", buffer_text(&line),
		    units_duration(summary->duration).text,
		    lost && !summary->losses_exact ? "at least " : "", units_count(lost).text);
}

static void add_what_was_written(struct buffer *line, const struct summary *summary,
				 const struct options *options)
{
	if (options->last)
		buffer_printf(line, "the last %s to ", units_duration(summary->kept).text);
	if (options_rotate(options))
		add_count(line, summary->files, "file");
	else
		buffer_add_text(line, options->output);
	buffer_printf(line, " (%s)", units_size(summary->written).text);
	if (options_rotate(options) && options->keep && options->keep < summary->files)
		buffer_printf(line, " and kept the last %s", units_count(options->keep).text);
}

static void print_next_step(const struct summary *summary, const struct options *options)
{
	if (output_is_stdout(options->output)) {
		console_say("wrote %s to standard output", units_size(summary->written).text);
		return;
	}
	CLEANUP(buffer_deinit) struct buffer next = {0};
	buffer_add_text(&next, "flamerec report");
	if (options->no_samples && options->counted.events.count)
		buffer_add_text(&next, " --view counters");
	else if (!summary->counts.samples && !options->no_sched)
		buffer_add_text(&next, " --off-cpu");
	const char *name = options_rotate(options) ? summary->stem : options->output;
	if (options_rotate(options) || strcmp(name, OPTIONS_DEFAULT_OUTPUT) != 0) {
		buffer_add_text(&next, name[0] == '-' ? " ./" : " ");
		shell_add_word(&next, name);
	}
	if (options_rotate(options))
		buffer_add_text(&next, "-*Z" FILE_SERIES_SUFFIX);
	CLEANUP(buffer_deinit) struct buffer written = {0};
	add_what_was_written(&written, summary, options);
	console_say("wrote %s; next: %s", buffer_text(&written), buffer_text(&next));
}

void summary_print(const struct summary *summary, const struct options *options)
{
	print_warnings(summary, options);
	if (options->quiet)
		return;
	if (summary->signal == SIGTERM || summary->signal == SIGHUP)
		console_say("stopped by %s", summary->signal == SIGHUP ? "SIGHUP" : "SIGTERM");
	print_figures(summary, options);
	print_next_step(summary, options);
}
