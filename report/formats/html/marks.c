/*
 * What the page's lanes show besides the states of threads: the tree of processes, the critical
 * path and the stalls. The analyses are those of the views `processes`, `path` and `stalls`.
 */
#include "profile/critical_path.h"
#include "report/formats/html/viewer.h"
#include "report/views/command_rows.h"
#include "report/views/parts.h"
#include "report/views/stalls.h"

enum {
	STALLS_MAX = 100,
	LINE_BYTES_MAX = 400, /* of a command line; compilers are given several times as much */
};

/* The path says which process to look at only if it leads to an exit, through several threads. */
static bool may_have_path(const struct recording *recording)
{
	if (!recording->has_switches || recording->threads.count < 2)
		return false;
	vector_for_each(thread, &recording->threads)
		if (thread->creator == RECORDING_NONE && thread->exited)
			return true;
	return false;
}

static int add_path_series(struct viewer *viewer, struct critical_path *path, struct error *error)
{
	CLEANUP(series_set_deinit) struct series_set set = {0};
	TRY(vector_resize(&viewer->path_time_of_lane, viewer->thread_of_lane.count));
	TRY(sorter_rewind(&path->slices, error));
	for (const struct slice *slice; (slice = sorter_item(&path->slices));) {
		uint32_t lane = viewer->lane_of_thread.items[slice->thread];
		if (lane != PROFILE_NONE) {
			viewer->path_time_of_lane.items[lane] += slice->end - slice->start;
			TRY(series_add_span(&set, &viewer->axis, lane + 1, slice->start,
					    slice->end));
		}
		TRY(sorter_step(&path->slices, error));
	}
	return part_add_series(&set, (uint32_t)viewer->thread_of_lane.count, "path",
			       &viewer->parts);
}

static int describe_path(struct viewer *viewer, struct critical_path *path, struct error *error)
{
	CLEANUP(profile_warnings_deinit) struct profile_warnings doubts = {0};
	TRY(critical_path_warn(&doubts, path, &viewer->report->recording, PATH_DOUBT_LARGE));
	TRY(add_path_series(viewer, path, error));
	return value_set(viewer->about, "path",
			 json_pack("{so so}", "duration", value_count(path->duration), "doubts",
				   parts_warnings(&doubts)));
}

static int add_path(struct viewer *viewer, struct error *error)
{
	struct report *report = viewer->report;
	if (report->profile.path)
		return describe_path(viewer, report->profile.path, error);
	if (!may_have_path(&report->recording))
		return 0;
	CLEANUP(critical_path_deinit) struct critical_path path = {0};
	struct error cause = {0};
	int result = critical_path_find(&path, &report->profile, 0, &cause);
	if (result == 0 && path.end == PATH_END_EXIT && path.hand_offs)
		return describe_path(viewer, &path, error);
	if (result == 0 || result == -ENODATA)
		return 0;
	/* The rest of the page needs no temporary file, so it goes on without the path. */
	return result == -ENOMEM
		       ? result
		       : profile_warnings_add(&report->warnings,
					      "the page has no critical path: %s", cause.message);
}

static json_t *whole_line(const struct command *command)
{
	if (!command->line)
		return json_null();
	CLEANUP(buffer_deinit) struct buffer line = {0};
	size_t size = strnlen(command->line, LINE_BYTES_MAX);
	buffer_printf(&line, "%.*s%s", (int)size, command->line,
		      command->line[size] || command->truncated ? " ..." : "");
	return value_from_buffer(&line);
}

static json_t *describe_process(const struct profile *profile, const struct process *process)
{
	const struct process_times *times = &process->times;
	return json_pack("{so so so so so so so so}", "pid", value_count(process->pid), "parent",
			 value_measured(process->parent != PROFILE_NONE, process->parent), "comm",
			 value_text(process->command->comm), "command",
			 command_rows_short(process->command), "line", whole_line(process->command),
			 "start", parts_moment(profile, process->start), "wall",
			 value_measured(times->has_wall, times->wall), "running",
			 value_measured(times->has_running, times->running));
}

/* Lists the processes, each after its parent, and gives each lane's thread its process. */
static int add_processes(struct viewer *viewer, struct error *error)
{
	const struct profile *profile = &viewer->report->profile;
	const struct recording_thread *threads = profile->recording->threads.items;
	bool has_several = false;
	vector_for_each(thread, &profile->recording->threads)
		has_several |= thread->process != threads[0].process;
	json_t *list = value_add_array(viewer->about, "processes");
	if (!list || !has_several)
		return list ? 0 : -ENOMEM;
	CLEANUP(processes_deinit) struct processes processes = {0};
	CLEANUP(id_map_deinit) struct id_map places = {0};
	TRY(processes_find(&processes, profile, NULL, error));
	vector_for_each(process, &processes.all) {
		TRY(id_map_set(&places, process->thread, (uint32_t)json_array_size(list)));
		TRY(value_append(list, describe_process(profile, process)));
	}
	const json_t *lanes = value_at(viewer->about, "threads");
	for (size_t lane = 0; lane < viewer->thread_of_lane.count; lane++) {
		const uint32_t *place =
			id_map_find(&places, threads[viewer->thread_of_lane.items[lane]].process);
		if (place)
			TRY(value_set(json_array_get(lanes, lane), "process", value_count(*place)));
	}
	return 0;
}

static int take_stall(void *context, const struct stall *stall, json_t *row)
{
	struct viewer *viewer = context;
	uint32_t lane = viewer->lane_of_thread.items[stall->thread];
	if (lane == PROFILE_NONE)
		return 0;
	return value_append(value_at(viewer->about, "stalls"),
			    json_pack("{so sO sO sO sO}", "lane", value_count(lane), "start",
				      json_object_get(row, "start_ns"), "duration",
				      json_object_get(row, "duration_ns"), "usual",
				      json_object_get(row, "usual_ns"), "where",
				      json_object_get(row, "where")));
}

static int add_stalls(struct viewer *viewer, struct error *error)
{
	struct report *report = viewer->report;
	uint64_t count = 0;
	TRY(value_add_array(viewer->about, "stalls") ? 0 : -ENOMEM);
	/* A profile of the path, or a filtered copy, lacks waits by which stalls are told. */
	if (report->recording.has_switches && !report->profile.path &&
	    !report->recording.filtered_stack)
		TRY(stalls_list(report, STALLS_MAX, &(struct stall_sink){take_stall, viewer},
				&count, error));
	return value_set(viewer->about, "stallCount", value_count(count));
}

int viewer_add_marks(struct viewer *viewer, struct error *error)
{
	if (!viewer->axis.buckets)
		return 0;
	TRY(add_processes(viewer, error));
	TRY(add_path(viewer, error));
	return add_stalls(viewer, error);
}
