#include "report/formats/trace/path_track.h"

#include "event/info.h"
#include "profile/critical_path.h"

struct track_writer {
	struct report *report;
	int (*take)(void *context, const struct path_stay *stay);
	void *context;
	struct buffer name;
};

static void track_writer_deinit(struct track_writer *writer)
{
	buffer_deinit(&writer->name);
}

static int give_stay(struct track_writer *writer, struct path_stay stay)
{
	struct report *report = writer->report;
	const struct profile_thread *thread = &report->profile.threads.items[stay.thread];
	if (stay.start == stay.end || !profile_shows_thread(&report->profile, thread))
		return 0;
	const struct command *command = commands_find(
		&report->processes.commands, &report->recording, stay.thread, stay.end - 1);
	stay.name = thread->comm;
	if (command && command->line) {
		buffer_clear(&writer->name);
		command_add_short(&writer->name, command);
		stay.name =
			string_pool_copy(&report->recording.strings, buffer_text(&writer->name));
	}
	return stay.name && !writer->name.failed ? writer->take(writer->context, &stay) : -ENOMEM;
}

static int give_stays(struct track_writer *writer, struct sorter *slices, struct error *error)
{
	struct path_stay stay = {0};
	TRY(sorter_rewind(slices, error));
	for (const struct slice *slice; (slice = sorter_item(slices));) {
		struct path_mark mark = path_mark_unpack(slice->mark);
		if (slice->thread != stay.thread || slice->start != stay.end) {
			TRY(give_stay(writer, stay));
			stay = (struct path_stay){slice->start, .thread = slice->thread,
						  .hand_off = path_link_name(mark.link),
						  .guessed = mark.guessed};
		}
		stay.end = slice->end;
		stay.has_unexplained_wait |=
			mark.wait == PATH_WAIT_UNEXPLAINED || mark.wait == PATH_WAIT_LOST;
		TRY(sorter_step(slices, error));
	}
	return give_stay(writer, stay);
}

int path_track_run(struct report *report, int (*take)(void *context, const struct path_stay *stay),
		   void *context, struct error *error)
{
	const struct profile_query *query = &report->options->shared.query;
	struct recording *recording = &report->recording;
	bool is_asked = query->weight == WEIGHT_CRITICAL_PATH;
	if (!is_asked &&
	    !(report->walk.every_state && recording->has_switches && recording->threads.count > 1))
		return 0;
	CLEANUP(critical_path_deinit) struct critical_path path = {0};
	int result = critical_path_find(&path, &report->profile, query->path_tid, error);
	if (!is_asked &&
	    (result == -ENODATA || (!result && (path.end != PATH_END_EXIT || !path.hand_offs)))) {
		*error = (struct error){0};
		return 0;
	}
	/* The rest of the trace needs no temporary file, so it goes on without this track. */
	if (!is_asked && result < 0 && result != -ENOMEM) {
		struct error cause = *error;
		*error = (struct error){0};
		return profile_warnings_add(&report->warnings, "the trace has no critical path: %s",
					    cause.message);
	}
	TRY(result);
	if (is_asked)
		TRY(critical_path_warn(&report->warnings, &path, recording, PATH_DOUBT_NOTABLE));
	if (recording_info(recording, INFO_ARGV))
		TRY(commands_read(&report->processes.commands, recording, error));
	CLEANUP(track_writer_deinit)
	struct track_writer writer = {report, take, .context = context};
	return give_stays(&writer, &path.slices, error);
}
